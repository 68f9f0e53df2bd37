"""Fits the head and its calibration to whatever labels there are, and measures them on held-out reports."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from caselink.engine.linkage.evidence import COLUMN
from caselink.engine.linkage.rescore import RIVALS, Calibration, rank
from caselink.engine.linkage.retrieve import Retriever
from caselink.engine.linkage.training.calibration import fit_calibration
from caselink.engine.linkage.training.head import FOLDS, Mean, Rule, fit_fusion
from caselink.engine.linkage.training.labels import Labels
from caselink.engine.linkage.training.replay import Pairs, replay
from caselink.schemas.progress import Progress

LEAST_LINKS = 10
"""With fewer links among the shortlists, the head stays the fixed rule."""
# Each feature that is held to its range in training, and the share of pairs left outside at each end.
_BOUNDED = {"log_distance": 0.0, "log_distance_fine": 0.0} | dict.fromkeys(
    ("log_crimes_in_street", "log_crimes_in_town", "latent_distance", "surprise"), 0.001
)
_MOST_REPORTS = 24_000
_ENOUGH_TO_CALIBRATE = 1_500
_HIDDEN_PLACE_SHARE = 0.05
_UP_TO_DATE_SHARE = 0.3


class Scorer(NamedTuple):
    """A head, and what is known of how well it does."""

    head: torch.nn.Module
    calibration: Calibration | None = None
    top_scores: np.ndarray = np.zeros(0)
    """Of held-out reports whose best candidate's outcome is known."""
    top_linked: np.ndarray = np.zeros(0, bool)
    ranks: dict[str, Any] | None = None
    bounds: Mapping[str, tuple[float, float]] = {}


def unseen_stretch(labels: Labels) -> int:
    """The first row of the last fold, or the end of the history if there are too few links to learn from."""
    rows = np.flatnonzero(labels.labelled)[-_MOST_REPORTS:]
    if len(labels.links) < LEAST_LINKS:
        return len(labels.labelled)
    return int(rows[len(rows) * (FOLDS - 1) // FOLDS])


def fit_scorer(retriever: Retriever, labels: Labels, random: np.random.Generator, progress: Progress) -> Scorer:
    """Call it under `seeded`."""
    rows = np.flatnonzero(labels.labelled)[-_MOST_REPORTS:]
    # Some reports come again without their place, so that the head learns what to make of that.
    again = rows[random.random(len(rows)) < _HIDDEN_PLACE_SHARE]
    hidden, folds = np.arange(len(rows) + len(again)) >= len(rows), np.arange(len(rows)) * FOLDS // len(rows)
    rows, folds = np.r_[rows, again], np.r_[folds, folds[np.searchsorted(rows, again)]]
    # In service the latest crimes are not solved yet, so most reports are shown labels only up to some way back.
    behind = np.maximum(random.random(len(rows)) - _UP_TO_DATE_SHARE, 0)
    pairs = replay(retriever, rows, (rows * (1 - behind)).astype(np.int64), hidden, progress)
    linked = labels.linked(rows[:, None], pairs.arrivals)
    if linked[~hidden].any(axis=1).sum() < LEAST_LINKS:
        return Scorer(Rule())
    bounds = _hold_to_range(pairs)
    fusion = fit_fusion(pairs.features, labels.known(rows[:, None], pairs.arrivals), linked, folds, progress)

    later = np.flatnonzero((folds > 0) & ~hidden)  # The first stretch has too little before it to be typical.
    with torch.no_grad():
        chunks = np.array_split(later, len(later) // 512 + 1)
        raw = [fusion(torch.from_numpy(pairs.features[chunk]))[range(len(chunk)), :, folds[chunk]] for chunk in chunks]
    ranking = rank(pairs.arrivals[later], torch.cat(raw).numpy(), RIVALS)
    rows = rows[later, None]
    linked, known = labels.linked(rows, ranking.arrivals), labels.known(rows, ranking.arrivals)
    # The last stretch is the most like what is to come. Earlier ones fill in where it is short.
    last = folds[later] == FOLDS - 1
    weights = np.where(last, 1.0, np.clip((_ENOUGH_TO_CALIBRATE - last.sum()) / max((~last).sum(), 1), 0, 1))
    known &= weights[:, None] > 0
    calibration = fit_calibration(ranking, linked, known, labels.solved[rows[:, 0]], weights)
    queries = np.isin(rows[:, 0], labels.links[:, 0]) & (weights > 0)
    ranks = {"queries": int(queries.sum())} | {
        f"hit@{top}": round(float(linked[queries, :top].any(axis=1).mean()), 4) for top in (1, RIVALS) if queries.any()
    }
    top_scores = ranking.scores(calibration or Calibration())[known[:, 0], 0]
    return Scorer(Mean(fusion), calibration, top_scores, linked[known[:, 0], 0], ranks, bounds)


def _hold_to_range(pairs: Pairs) -> dict[str, tuple[float, float]]:
    """Clips the features whose effect the head can't be trusted to extend beyond what it has seen."""
    bounds = {}
    for name, tail in _BOUNDED.items():
        values = pairs.features[..., COLUMN[name]]
        lowest, highest = np.quantile(values[pairs.arrivals >= 0], [tail, 1 - tail]).round(4).tolist()
        values.clip(lowest, highest, out=values)
        bounds[name] = lowest, highest
    return bounds
