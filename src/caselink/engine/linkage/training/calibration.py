"""From held-out raw scores to true log-odds, and the score at which to alert."""

import numpy as np
from scipy import optimize, special

from caselink.engine.linkage.rescore import Calibration, Ranking

LEAST_OUTCOMES = 20
"""Calibration needs this many best candidates known to be linked, and as many known not to be."""
_RUNNER_UP_WEIGHT = 0.1
_PULL = 5.0
_USUAL_CROWDS, _CAUTION = 0.95, 1.5


def fit_calibration(
    ranking: Ranking, linked: np.ndarray, known: np.ndarray, solved: np.ndarray, by_report: np.ndarray
) -> Calibration | None:
    """A logistic fit at the real share of links, mostly to each report's best candidate. None with too few labels.

    Crimes tend to be solved a series at a time, so pairs of solved reports are linked far more often than other
    pairs. For `solved` reports the fit therefore also learns how often a linked and an unlinked candidate is known.
    """
    outcomes = linked[known[:, 0], 0]
    if min(outcomes.sum(), (~outcomes).sum()) < LEAST_OUTCOMES:
        return None
    used = (known | solved[:, None]) & (ranking.arrivals >= 0)
    weights = np.outer(by_report, np.where(np.arange(linked.shape[1]) == 0, 1.0, _RUNNER_UP_WEIGHT))[used]
    terms = np.column_stack([ranking.raw[used], -ranking.rivals[used], np.ones(used.sum())])
    linked, known, solved = linked[used], known[used], solved[used.nonzero()[0]]

    def misfit(values: np.ndarray) -> float:
        chance = special.expit(terms @ values[:3])
        if_linked, if_not = np.where(solved, special.expit(values[3:, None]), 1)
        unknown = chance * (1 - if_linked) + (1 - chance) * (1 - if_not)
        likelihood = np.where(known, np.where(linked, chance * if_linked, (1 - chance) * if_not), unknown)
        return float(_PULL * ((values[0] - 1) ** 2 + values[1] ** 2) - weights @ np.log(likelihood + 1e-12))

    # The bounds keep the order of a report's candidates, whatever the labels say.
    bounds = [(0.4, None), (-0.4, None), (None, None), (-9, 9), (-9, 9)]
    share = special.logit(np.clip(known.mean(), 1e-3, 1 - 1e-3))
    best = optimize.minimize(misfit, [1.0, 0.0, 0.0, share, share], bounds=bounds)
    return Calibration(*best.x[:3].round(4).tolist())


def with_crowd_limit(calibration: Calibration | None, ranking: Ranking) -> Calibration:
    """Limits the crowd's score to what nearly all these reports have. Probabilities err low beyond it."""
    crowds, fitted = ranking.crowd[np.isfinite(ranking.crowd)], calibration or Calibration()
    if not len(crowds):
        return fitted
    weight = _CAUTION * (fitted.slope - min(fitted.rivalry, 0)) if calibration else 1.0
    return fitted._replace(
        crowd_limit=round(float(np.quantile(crowds, _USUAL_CROWDS)), 4), crowd_weight=round(weight, 4)
    )


def precision_threshold(top_scores: np.ndarray, precision: float) -> float:
    """The lowest score at which alerts are expected to be right this often.

    It goes by the calibrated probabilities, which are far steadier than a count of the few outcomes near the threshold.
    """
    scores = np.sort(top_scores)[::-1]
    enough = scores[special.expit(scores).cumsum() >= precision * np.arange(1, len(scores) + 1)]
    return float(min(enough.min(initial=np.inf), special.logit(precision)))


def budget_threshold(top_scores: np.ndarray, share: float) -> float:
    """The score that this share of reports' best candidates reach, or fewer where scores tie."""
    scores = np.sort(top_scores)[::-1]
    alerts = max(round(share * len(scores)), 1)
    within = scores[scores > scores[alerts]] if alerts < len(scores) else scores
    return float(within[-1] if len(within) else scores[0])
