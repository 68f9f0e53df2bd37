import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from caselink.engine.reporting.statistics import bootstrap
from caselink.engine.risk.quality import auc_difference, measure


def test_figures_match_a_worked_example():
    probabilities = np.tile([[0.9], [0.6], [0.45], [0.1]], 4)
    outcomes = np.array([[1, 0, 1, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 0, 0, 1]], dtype=bool)
    found = measure(probabilities, outcomes)
    assert (found["any"].auc, found["any"].precision, found["any"].recall) == (0.75, 2 / 3, 1)
    assert found["any"].brier == pytest.approx(0.170625)
    assert (found["level_1"].auc, found["level_2"].f1, found["level_3"].auc) == (None, 0.8, None)


def test_the_interval_of_a_difference_matches_the_bootstrap():
    random = np.random.default_rng(0)
    outcomes = random.random(600) < 0.3
    ours = (outcomes + random.normal(size=600)).round(1)
    theirs = ours + random.normal(size=600)
    resampled = bootstrap(
        lambda rows: roc_auc_score(outcomes[rows], ours[rows]) - roc_auc_score(outcomes[rows], theirs[rows]),
        600,
        rounds=300,
    )
    found = auc_difference(ours, theirs, outcomes)
    assert found.value == pytest.approx(resampled.value)
    assert (found.low, found.high) == pytest.approx((resampled.low, resampled.high), abs=0.008)
