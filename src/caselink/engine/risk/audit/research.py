"""Tests the paper's claim that race matters little, by training with race as an input.

Only figures leave this module. Its graphs are never sealed or saved, and serving could not make their inputs.
"""

import numpy as np
from pydantic import BaseModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from caselink.engine.reporting.statistics import Estimate
from caselink.engine.risk.backtest import Backtest
from caselink.engine.risk.examples import Records
from caselink.engine.risk.features import Features, Inputs, Queries, Vocabulary, is_booking
from caselink.engine.risk.figures import Comparison
from caselink.engine.risk.fitting import fit, learn_vocabulary
from caselink.engine.risk.groups import attributes, compare, large_groups
from caselink.engine.risk.options import WEIGHS_FEATURES, Architecture
from caselink.engine.risk.quality import auc, auc_difference, flag


class WithRace(BaseModel):
    """One architecture trained with race, on any charge."""

    auc: float | None
    auc_lost_by_shuffling_race: Estimate
    mean_change_by_shuffling_race: float
    """Of the probability, up or down."""
    race_weight: float | None
    """The attention on the race features together, which is the paper's evidence."""
    even_weight: float | None
    """What that would be if every feature weighed the same."""
    gaps: Comparison


class Research(BaseModel):
    """What race adds as an input, and how much of it the other inputs already carry."""

    models: dict[Architecture, WithRace]
    auc_of_race_from_inputs: dict[str, float | None]


class _FeaturesWithRace(Features):
    def __init__(self, records: Records, vocabulary: Vocabulary, architecture: Architecture, race: np.ndarray) -> None:
        super().__init__(records.histories, vocabulary, architecture)
        self._records, self._race = records, race

    def block(self, queries: Queries) -> Inputs:
        inputs, race = super().block(queries), self._race[self._records.person(queries)]
        if "summary" in inputs:
            inputs["summary"] = np.column_stack([inputs["summary"], race])
        if "sequence" in inputs:
            each_booking = race[:, None] * is_booking(inputs["sequence"])[:, :, None]
            inputs["sequence"] = np.concatenate([inputs["sequence"], each_booking], axis=2)
        return inputs


def research_race(test: Backtest) -> Research | None:
    """On the paper's Bi-LSTM with attention, and on the audited architecture. None without two large groups."""
    names = attributes(test.records.histories, test.queries)["race"]
    if len(races := large_groups(names)) < 2:
        return None
    earlier = test.earlier(test.day)
    vocabulary = learn_vocabulary(earlier, test.options.horizon_days)
    # The logistic baseline reads age and priors whatever it is given.
    own: Architecture = "ensemble" if test.options.architecture == "logistic" else test.options.architecture
    architectures: list[Architecture] = [own] if own == "bilstm-attention" else [own, "bilstm-attention"]
    summary = Features(test.records.histories, vocabulary, "ensemble")(test.queries)["summary"]
    return Research(
        models={name: _with_race(test, earlier, vocabulary, name, names) for name in architectures},
        auc_of_race_from_inputs={race: _recoverable(summary, names == race) for race in races},
    )


def _columns(records: Records, day: int, races: list[str]) -> np.ndarray:
    """(people, races) One-hot, as recorded by `day`: a race first noted at a later booking would give that away."""
    known = records.on(day)
    columns = np.zeros((len(records.histories.person_ids), len(races)), dtype=np.float32)
    columns[records.person(known)] = attributes(records.histories, known)["race"][:, None] == np.array(races, object)
    return columns


def _with_race(
    test: Backtest, earlier: Records, vocabulary: Vocabulary, architecture: Architecture, names: np.ndarray
) -> WithRace:
    races, options = large_groups(names), test.options.model_copy(update={"architecture": architecture})
    taught = _FeaturesWithRace(earlier, vocabulary, architecture, _columns(earlier, test.day, races))
    scorer = fit(earlier, taught, options, lambda stage, *done: test.progress(f"{stage} with race", *done)).final

    race, people = _columns(test.records, test.day, races), test.records.person(test.queries)
    shuffled = race.copy()
    shuffled[people] = race[np.random.default_rng(options.seed).permutation(people)]
    true, untrue = (_FeaturesWithRace(test.records, vocabulary, architecture, columns) for columns in (race, shuffled))
    probabilities, blinded = (scorer(features, test.queries)[:, 0] for features in (true, untrue))
    race_weight = even_weight = None
    if architecture in WEIGHS_FEATURES:
        blocks = [scorer.committee.feature_weights(true(block))[:, 0] for block in test.queries.blocks()]
        weights = np.concatenate(blocks).mean(axis=0, dtype=np.float64)
        race_weight, even_weight = weights[-len(races) :].sum(), len(races) / len(weights)
    outcomes = test.outcomes[:, 0]
    return WithRace(
        auc=auc(probabilities, outcomes),
        auc_lost_by_shuffling_race=auc_difference(probabilities, blinded, outcomes),
        mean_change_by_shuffling_race=np.abs(probabilities - blinded).mean(),
        race_weight=race_weight,
        even_weight=even_weight,
        gaps=compare(probabilities, flag(probabilities, outcomes), outcomes, names),
    )


def _recoverable(summary: np.ndarray, member: np.ndarray) -> float | None:
    """How well a logistic regression on the permitted inputs tells this group from everyone else."""
    regression = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))
    return auc(cross_val_predict(regression, summary, member, cv=3, method="decision_function"), member)
