"""What a model's attention says that it uses, against what it does use."""

import numpy as np
from pydantic import BaseModel
from scipy.stats import spearmanr

from caselink.engine.risk.features import Inputs, is_booking
from caselink.engine.risk.quality import auc
from caselink.engine.risk.scoring import Committee

MOST_PEOPLE = 8000
_SAMPLES = 20
_LEVELS = (1, 2, 3)


class Weights(BaseModel):
    """One model's feature weights for any charge. Each list is in the order of `features`."""

    features: list[str]
    mean: list[float]
    samples: list[list[float]]
    """The weights for a few people drawn at random, as the paper shows them."""
    permutation_importance: list[float] | None
    """The AUC lost when the feature is shuffled between bookings."""
    rank_correlation: float | None
    """Spearman's, between `mean` and `permutation_importance`."""
    transitions: list[list[float]]
    """[past level][predicted level] That past level's share of the weight on features of any level."""


def weigh(
    committee: Committee, inputs: Inputs, outcomes: np.ndarray, features: list[str], random: np.random.Generator
) -> Weights:
    """For a model that weighs its features. `outcomes` is (people,), for any charge."""
    weights = committee.feature_weights(inputs).astype(np.float64)
    mean = weights[:, 0].mean(axis=0)
    importance = _importance(committee, inputs["sequence"], outcomes, random)
    varied = importance is not None and len(set(importance)) > 1
    of_level = np.array([[name.startswith(f"level {level} charges ") for level in _LEVELS] for name in features])
    shares = weights[:, 1:] @ of_level
    return Weights(
        features=features,
        mean=mean.tolist(),
        samples=weights[random.permutation(len(weights))[:_SAMPLES], 0].tolist(),
        permutation_importance=importance,
        rank_correlation=spearmanr(mean, importance).statistic if varied else None,
        transitions=(shares / shares.sum(axis=2, keepdims=True)).mean(axis=0).T.tolist(),
    )


def _importance(
    committee: Committee, sequence: np.ndarray, outcomes: np.ndarray, random: np.random.Generator
) -> list[float] | None:
    if (whole := auc(committee.log_odds({"sequence": sequence})[:, 0], outcomes)) is None:
        return None
    real, shuffled, losses = is_booking(sequence), sequence.copy(), []
    for feature in range(sequence.shape[2]):
        shuffled[real, feature] = random.permutation(sequence[real, feature])
        losses.append(whole - (auc(committee.log_odds({"sequence": shuffled})[:, 0], outcomes) or 0))
        shuffled[real, feature] = sequence[real, feature]
    return losses


def observed_transitions(past: np.ndarray, outcomes: np.ndarray) -> list[list[float | None]]:
    """The paper's "correlation": [past level][new level] of those charged at the new level, the share whose most
    severe past charge was of that level. `past` and `outcomes` are (people, 3)."""
    most_severe = past.argmax(axis=1)
    return [
        [float((most_severe[charged] == level).mean()) if charged.any() else None for charged in outcomes.T]
        for level in range(len(_LEVELS))
    ]
