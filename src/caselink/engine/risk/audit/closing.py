"""What closing a gap in error rates would cost. Where base rates differ, equal errors and calibration conflict."""

from typing import Literal

import numpy as np

from caselink.engine.risk.figures import SMALLEST_DENOMINATOR, Comparison
from caselink.engine.risk.groups import compare, large_groups
from caselink.engine.risk.quality import flag
from caselink.engine.risk.scoring import sigmoid

Rate = Literal["false_positive_rate", "false_negative_rate"]


def close_gap(probabilities: np.ndarray, outcomes: np.ndarray, names: np.ndarray, rate: Rate) -> Comparison:
    """The groups after each one's log-odds are shifted until its `rate` is everyone's, at the same threshold.

    The shifts are fitted on the very people measured, so the gap closes as it never quite would in use.
    """
    flagged = flag(probabilities, outcomes)
    among = outcomes if rate == "false_negative_rate" else ~outcomes
    if not flagged.any() or not among.any():
        return compare(probabilities, flagged, outcomes, names)
    log_odds = np.log(probabilities / (1 - probabilities))
    threshold, unflagged_share = log_odds[flagged].min(), 1 - flagged[among].mean()
    for name in large_groups(names):
        own = names == name
        if (own & among).sum() >= SMALLEST_DENOMINATOR:
            log_odds[own] += threshold - np.quantile(log_odds[own & among], unflagged_share)
    return compare(sigmoid(log_odds), log_odds >= threshold, outcomes, names)
