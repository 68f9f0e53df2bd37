from functools import partial

import numpy as np
import pytest
import torch

from caselink.engine.risk.examples import Examples
from caselink.engine.risk.features import STEPS
from caselink.engine.risk.learners.networks import Recipe, fit_network
from caselink.engine.risk.learners.paper import FeedForward, OneEach, Recurrent
from caselink.engine.risk.learners.quantum import Quantum
from caselink.engine.risk.learners.summary import PERIODS, Hazards
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.quality import auc
from caselink.engine.risk.scoring import Committee, sigmoid

MAKERS = {
    "feed-forward": FeedForward,
    "lstm": partial(Recurrent, both_ways=False, attention=False),
    "bilstm": partial(Recurrent, both_ways=True, attention=False),
    "lstm-attention": partial(Recurrent, both_ways=False, attention=True),
    "bilstm-attention": partial(Recurrent, both_ways=True, attention=True),
    "quantum": Quantum,
}


def fitted(recipe, examples):
    return Committee({"network.onnx": fit_network(recipe, examples, RiskOptions(), lambda share: None)})


@pytest.mark.parametrize("name", MAKERS)
def test_each_question_is_learned_and_the_graph_answers_as_torch_does_at_any_length(name):
    random = np.random.default_rng(0)
    sequence = random.normal(size=(1000, STEPS, 5)).astype(np.float32)
    sequence[:, :, 0] = 1
    lengths = random.choice([1, 3, STEPS], len(sequence), p=[0.7, 0.2, 0.1])
    sequence[np.arange(STEPS) < STEPS - lengths[:, None]] = 0
    outcomes = sequence[:, -1, 1:] > 0  # Each question depends on a feature of its own.
    examples = Examples({"sequence": sequence}, np.where(outcomes, 1, np.inf), np.ones(len(sequence)))
    network = []

    def make():
        network.append(OneEach(partial(MAKERS[name], 5)))
        return network[0]

    committee = fitted(Recipe(make, learning_rate=0.03, passes=2), examples)
    log_odds = committee.log_odds(examples.inputs)
    assert all(auc(log_odds[:, question], outcomes[:, question]) > 0.85 for question in range(4))

    real = sequence[sequence[:, :, 0] > 0]
    scaled = torch.tensor((sequence - real.mean(axis=0)) / np.maximum(real.std(axis=0), 0.5))
    prior = np.log((outcomes.sum(axis=0) + 0.5) / ((~outcomes).sum(axis=0) + 0.5))
    for length in (1, 3, STEPS):
        with torch.no_grad():
            expected = network[0].eval()(scaled[lengths == length, -length:])[0][:, :, 0].numpy() + prior
        assert sigmoid(log_odds[lengths == length]) == pytest.approx(sigmoid(expected), abs=1e-4)
    if name.endswith("attention") or name == "quantum":
        assert committee.feature_weights(examples.inputs).sum(axis=2) == pytest.approx(1, abs=1e-5)


def test_horizons_cut_short_by_the_end_of_the_records_do_not_lower_the_probability():
    random = np.random.default_rng(0)
    seen = np.where(random.random(8000) < 0.3, 1, random.uniform(0.2, 1, 8000))
    wait = np.tile(random.exponential(2, (8000, 1)), 4)
    inputs = {"summary": random.normal(size=(8000, 2)).astype(np.float32)}
    examples = Examples(inputs, np.where(wait <= seen[:, None], wait, np.inf), seen)
    committee = fitted(Recipe(partial(Hazards, 2), learning_rate=0.01, passes=2, periods=PERIODS), examples)
    assert sigmoid(committee.log_odds(inputs)).mean() == pytest.approx(1 - np.exp(-0.5), abs=0.02)
