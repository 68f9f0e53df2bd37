import numpy as np
import pytest

from caselink.engine.risk.evaluation.weights import observed_transitions, weigh
from caselink.engine.risk.features import STEPS


class Misleading:
    """Relies on the last feature alone, and attends to the others."""

    def log_odds(self, inputs):
        return np.tile(inputs["sequence"][:, -1, 3:], 4)

    def feature_weights(self, inputs):
        return np.tile([0.2, 0.5, 0.3, 0], (len(inputs["sequence"]), 4, 1))


def test_permutation_exposes_weights_that_mislead():
    random = np.random.default_rng(0)
    sequence = np.zeros((2000, STEPS, 4))
    sequence[:, -1] = 1 + random.random((2000, 4))
    features = ["bookings", "level 1 charges in all", "level 2 charges in all", "age"]
    found = weigh(Misleading(), {"sequence": sequence}, sequence[:, -1, 3] > 1.5, features, random)
    assert found.permutation_importance == pytest.approx([0, 0, 0, 0.5], abs=0.05)
    assert found.rank_correlation < 0
    assert [row[0] for row in found.transitions] == pytest.approx([0.625, 0.375, 0])


def test_correlation_is_the_most_severe_past_level_given_the_new_one():
    past = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 1]], dtype=bool)
    new = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0]], dtype=bool)
    assert observed_transitions(past, new) == [[0.5, 0, None], [0.5, 0, None], [0, 1, None]]
