"""From held-out raw scores to true log-odds, and the score at which to alert."""

import numpy as np
from scipy import optimize, special

from caselink.engine.linkage.rescore import Calibration, Ranking

LEAST_OUTCOMES = 20
"""Calibration needs this many best candidates known to be linked, and as many known not to be."""
_RUNNER_UP_WEIGHT = 0.1
_USUAL = np.array([1.0, 0.0, 0.0])


def fit_calibration(
    ranking: Ranking, linked: np.ndarray, known: np.ndarray, by_report: np.ndarray
) -> Calibration | None:
    """A logistic fit at the real share of links, mostly to each report's best candidate. None with too few labels."""
    outcomes = linked[known[:, 0], 0]
    if min(outcomes.sum(), (~outcomes).sum()) < LEAST_OUTCOMES:
        return None
    weights = np.outer(by_report, np.where(np.arange(linked.shape[1]) == 0, 1.0, _RUNNER_UP_WEIGHT))[known]
    terms, truth = np.column_stack([ranking.raw[known], -ranking.rivals[known], np.ones(known.sum())]), linked[known]

    def misfit(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, pull = terms @ values, (values - _USUAL) * [10, 10, 0]
        loss = weights @ (np.logaddexp(0, log_odds) - truth * log_odds) + pull @ (values - _USUAL) / 2
        return loss, terms.T @ (weights * (special.expit(log_odds) - truth)) + pull

    # The bounds keep the order of a report's candidates, whatever the labels say.
    best = optimize.minimize(misfit, _USUAL, jac=True, bounds=[(0.4, None), (-0.4, None), (None, None)])
    return Calibration(*best.x.round(5).tolist())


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
