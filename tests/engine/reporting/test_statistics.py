import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from caselink.engine.reporting.statistics import bootstrap, calibration_bins, calibration_error, proportion


@given(st.integers(0, 500), st.integers(0, 500))
def test_a_proportion_has_wilsons_interval(successes, failures):
    estimate = proportion(successes, successes + failures)
    if successes + failures:
        expected = binomtest(successes, successes + failures).proportion_ci(method="wilson")
        assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-6)
        assert estimate.low <= estimate.value <= estimate.high
    else:
        assert (estimate.value, str(estimate)) == (None, "–")


def test_a_bootstrap_of_a_mean_matches_its_standard_error():
    values = np.random.default_rng(0).normal(size=400)
    estimate = bootstrap(lambda rows: values[rows].mean(), len(values))
    assert estimate.value == values.mean()
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_copies_within_a_cluster_do_not_narrow_the_interval():
    values = np.repeat(np.random.default_rng(0).normal(size=50), 9)
    alone = bootstrap(lambda rows: values[rows].mean(), len(values))
    together = bootstrap(lambda rows: values[rows].mean(), len(values), clusters=np.arange(450) // 9)
    assert together.high - together.low == pytest.approx(3 * (alone.high - alone.low), rel=0.2)


def test_calibration_error_is_the_gap_between_promise_and_outcome():
    random = np.random.default_rng(0)
    probabilities = random.uniform(0.2, 1, 50_000)
    assert calibration_error(probabilities, random.random(50_000) < probabilities) < 0.01
    assert calibration_error(probabilities, random.random(50_000) < probabilities - 0.2) == pytest.approx(0.2, abs=0.01)


def test_few_cases_or_none_are_no_fault():
    assert [part.count for part in calibration_bins(np.array([0.1, 0.9]), np.array([False, True]))] == [1, 1]
    assert math.isnan(calibration_error(np.empty(0), np.empty(0)))
    assert bootstrap(np.mean, 0).value is None
