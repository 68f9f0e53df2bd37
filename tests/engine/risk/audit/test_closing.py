import numpy as np
import pytest

from caselink.engine.risk.audit.closing import close_gap
from caselink.engine.risk.groups import compare
from caselink.engine.risk.quality import flag
from caselink.engine.risk.scoring import sigmoid


@pytest.mark.parametrize("rate", ["false_positive_rate", "false_negative_rate"])
def test_closing_a_gap_between_calibrated_groups_costs_their_calibration(rate):
    random = np.random.default_rng(0)
    names = np.array(["A", "B"] * 5000, dtype=object)
    probabilities = sigmoid(random.normal(-1.5, 1, len(names)) + (names == "B"))
    outcomes = random.random(len(names)) < probabilities
    before = compare(probabilities, flag(probabilities, outcomes), outcomes, names).groups
    after = close_gap(probabilities, outcomes, names, rate).groups
    assert np.ptp([getattr(group, rate).value for group in before]) > 0.1
    assert np.ptp([getattr(group, rate).value for group in after]) < 0.005
    assert max(group.calibration_error for group in before) < 0.025
    assert after[0].predicted_minus_observed.low > 0.03 and after[1].predicted_minus_observed.high < -0.03
