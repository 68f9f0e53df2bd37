import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caselink.engine.risk.scoring import Calibration, coherent, fit_slope, sigmoid


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_any_lies_between_the_likeliest_level_and_the_sum(raw):
    overall, *levels = coherent(np.array([raw]))[0].tolist()
    assert max(levels) <= overall <= min(sum(levels), sum(reversed(levels)), 1)
    assert levels == pytest.approx(raw[1:], abs=1.1e-6)


def test_calibration_undoes_overconfidence_and_a_bias_at_bookings():
    random = np.random.default_rng(0)
    true = np.tile(random.normal(-1, 1, (40_000, 1)), 4)
    since_days = np.where(random.random(len(true)) < 0.3, 0, 400)
    outcomes = np.tile(random.random((len(true), 1)), 4) < sigmoid(true)
    assert fit_slope(2 * true, outcomes) == pytest.approx([0.5] * 4, abs=0.03)
    given = 2 * true + 1 - (since_days == 0)[:, None]
    calibration = Calibration.fit(np.full(4, 0.5), given, since_days, outcomes)
    assert np.abs(calibration(given, since_days) - sigmoid(true)).max() < 0.02
