import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from caselink.engine.linkage.rescore import Calibration, rank
from caselink.engine.linkage.training.calibration import budget_threshold, fit_calibration, precision_threshold

scores = st.lists(st.floats(-12, 12), min_size=1, max_size=60).map(np.array)


def test_a_known_calibration_is_recovered_and_too_few_outcomes_give_none():
    random, truth = np.random.default_rng(0), Calibration(0.7, 0.3, -0.5)
    arrivals = np.tile(np.arange(10, dtype=np.int32), (20_000, 1))
    ranking = rank(arrivals, random.normal(-3, 2.5, arrivals.shape).astype(np.float32), 10)
    linked, known = random.random(arrivals.shape) < expit(ranking.scores(truth)), np.ones(arrivals.shape, bool)
    assert fit_calibration(ranking, linked, known, known[:, 0], np.ones(len(known))) == pytest.approx(truth, abs=0.06)
    known[30:] = False
    assert fit_calibration(ranking, linked, known, known[:, 0], np.ones(len(known))) is None


@given(scores, st.floats(0.05, 0.99))
def test_alerts_are_expected_to_reach_the_precision(top, precision):
    alerts = top[top > precision_threshold(top, precision)]
    assert expit(alerts).sum() >= precision * len(alerts) - 1e-9


@given(scores, st.floats(0.01, 2))
def test_the_budget_is_exceeded_only_by_a_tie_for_first(top, share):
    threshold = budget_threshold(top, share)
    assert 0 < (top >= threshold).sum() <= max(round(share * len(top)), (top == top.max()).sum())


@pytest.mark.parametrize("linked_are_solved", [0.3, 1.0])
def test_unsolved_candidates_do_not_bias_it(linked_are_solved):
    random, truth = np.random.default_rng(0), Calibration(1.0, 0.0, -0.5)
    arrivals = np.tile(np.arange(3, dtype=np.int32), (30_000, 1))
    ranking = rank(arrivals, random.normal(-3, 3, arrivals.shape).astype(np.float32), 3)
    linked = random.random(arrivals.shape) < expit(ranking.scores(truth))
    known = random.random(arrivals.shape) < np.where(linked, linked_are_solved, 0.3)
    fitted = fit_calibration(ranking, linked & known, known, np.ones(len(known), bool), np.ones(len(known)))
    assert fitted == pytest.approx(truth, abs=0.15)
