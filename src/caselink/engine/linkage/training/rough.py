"""Fits the rough score to linked pairs against random ones, so that shortlists suit how far these offenders travel."""

import numpy as np
from scipy import optimize, special

from caselink.engine.linkage.evidence import COLUMN
from caselink.engine.linkage.retrieve import Retriever
from caselink.engine.linkage.training.labels import Labels
from caselink.index.records import Encoded, straight_km
from caselink.index.rough import LOG_DAYS_KNOTS, LOG_KM_KNOTS, NEAR_KM, RoughWeights

_MOST_LINKS, _STRANGERS = 6_000, 40
_PULL = 3.0
_RANDOM_PAIRS = 20_000


def neutral_km(held: Encoded, random: np.random.Generator) -> float:
    """The distance whose evidence is the average over random pairs, and so neither for a link nor against it."""
    placed = np.flatnonzero(held.extras["present"] & ~np.isnan(held.records["x"]))
    if len(placed) < 2:
        return RoughWeights().unknown_km
    one, other = held.records[random.choice(placed, (2, _RANDOM_PAIRS))]
    km = straight_km(one, other) + NEAR_KM
    # The floor stops one shared address from making every unknown place look close.
    return round(float(max(1 / np.mean(1 / km), np.median(km) / 4)), 3)


def fit_rough(retriever: Retriever, usual: RoughWeights, labels: Labels, random: np.random.Generator) -> RoughWeights:
    """A logistic regression on the slope between each two knots, pulled towards `usual` and never upwards.

    Only solved reports count: verdicts are on pairs that the last model chose, and would teach it to look no further.
    """
    solved, links = np.flatnonzero(labels.solved), labels.links[labels.solved[labels.links].all(axis=1)]
    if not len(links):
        return usual
    latest = np.unique(links[::-1, 0], return_index=True)[1]
    rows, earlier = links[::-1][latest][-_MOST_LINKS:].T
    others = np.column_stack(
        [earlier, solved[random.integers(0, solved.searchsorted(rows)[:, None], (len(rows), _STRANGERS))]]
    )
    features, records = retriever.given(rows, others).reshape(others.size, -1), retriever.base.held.records
    quirks = np.bitwise_count(records["quirks"][rows, None] & records["quirks"][others]).sum(axis=2).ravel()
    terms = np.column_stack(
        [
            -(features[:, [COLUMN["log_distance"]]] - LOG_KM_KNOTS[:-1]).clip(0, 1),
            -(features[:, [COLUMN["log_gap"]]] - LOG_DAYS_KNOTS[:-1]).clip(0, 1),
            features[:, COLUMN["style_log_ratio"]],
            quirks,
        ]
    )
    start = np.r_[-np.diff(usual.distance), -np.diff(usual.gap), usual.style, usual.quirk]

    def misfit(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = special.log_softmax((terms @ values).reshape(others.shape), axis=1)
        errors = np.exp(log_chances) - (np.arange(others.shape[1]) == 0)
        pull = _PULL * (values - start)
        return pull @ (values - start) / 2 - log_chances[:, 0].sum(), errors.ravel() @ terms + pull

    best = optimize.minimize(misfit, start, jac=True, bounds=[(0.02, None)] * len(start), tol=1e-6).x.round(3)
    distance, gap = (np.r_[0, -slopes.cumsum()].round(3).tolist() for slopes in np.split(best[:-2], 2))
    return usual.model_copy(
        update={"distance": distance, "gap": gap, "style": best[-2].item(), "quirk": best[-1].item()}
    )
