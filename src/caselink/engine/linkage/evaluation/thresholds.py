"""Precision against alert volume. An alert is right if its best candidate is linked."""

import numpy as np
from pydantic import BaseModel

from caselink.engine.reporting.statistics import Estimate, proportion

LINKED, UNLINKED, UNKNOWN = 1, 0, -1
"""What the labels say of a pair."""

_ALERTED_SHARES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1.0)


class AlertLevel(BaseModel):
    """What one threshold gives."""

    threshold: float
    chosen: bool
    """Whether this is the model's own threshold."""
    alerts: int
    alerts_per_day: float
    alerts_per_100_reports: float
    judged: int
    """The alerts that the labels show to be right or wrong."""
    precision: Estimate
    """Of those."""
    recall: Estimate
    """Right alerts, as a share of the reports that have an earlier link."""


def alert_levels(scores: np.ndarray, outcomes: np.ndarray, links: int, days: float, chosen: float) -> list[AlertLevel]:
    """Levels from strict to lax, given each report's best candidate and how many reports have an earlier link."""
    quantiles = np.quantile(scores, 1 - np.array(_ALERTED_SHARES), method="higher")
    levels = []
    for threshold in sorted({chosen, *quantiles[np.isfinite(quantiles)].tolist()}, reverse=True):
        alerted = outcomes[scores >= threshold]
        right, judged = int((alerted == LINKED).sum()), int((alerted != UNKNOWN).sum())
        level = AlertLevel(
            threshold=threshold,
            chosen=threshold == chosen,
            alerts=len(alerted),
            alerts_per_day=len(alerted) / max(days, 1),
            alerts_per_100_reports=100 * len(alerted) / len(scores),
            judged=judged,
            precision=proportion(right, judged),
            recall=proportion(right, links),
        )
        levels.append(level)
    return levels
