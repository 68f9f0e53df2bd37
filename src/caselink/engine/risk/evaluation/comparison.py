"""Runs the evaluation."""

from collections.abc import Sequence
from datetime import UTC, date, tzinfo

import numpy as np
from pydantic import BaseModel

from caselink.engine.reporting.statistics import CalibrationBin, Estimate, calibration_bins
from caselink.engine.risk.backtest import Backtest
from caselink.engine.risk.evaluation.last_booking import LastBooking, run_protocol
from caselink.engine.risk.evaluation.weights import MOST_PEOPLE, Weights, observed_transitions, weigh
from caselink.engine.risk.figures import Quality
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import ARCHITECTURES, WEIGHS_FEATURES, Architecture, RiskOptions
from caselink.engine.risk.quality import auc_difference, measure
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Booking
from caselink.schemas.predictions import QUESTIONS
from caselink.schemas.progress import Progress, silent


class Result(BaseModel):
    """One model's figures, each by question."""

    quality: dict[str, Quality]
    calibration: dict[str, list[CalibrationBin]]

    @classmethod
    def of(cls, probabilities: np.ndarray, outcomes: np.ndarray) -> "Result":
        """From two (people, 4) arrays."""
        bins = {name: calibration_bins(probabilities[:, q], outcomes[:, q]) for q, name in enumerate(QUESTIONS)}
        return cls(quality=measure(probabilities, outcomes), calibration=bins)


class AtBooking(BaseModel):
    """Predictions as the stream makes them, by a model trained before any of those bookings."""

    first_date: date
    bookings: int
    result: Result


class Evaluation(BaseModel):
    """Everything that `caselink evaluate risk` reports. `architecture` is the one that the others are compared with."""

    model_version: str
    architecture: Architecture
    method: str
    as_of: date
    horizon_days: int
    seed: int
    people: int
    models: dict[Architecture, Result]
    auc_lead: dict[Architecture, dict[str, Estimate]]
    """By question, the AUC of `architecture` minus that of each other model."""
    at_booking: AtBooking | None
    weights: dict[Architecture, Weights]
    observed_transitions: list[list[float | None]]
    last_booking: LastBooking


def evaluate_risk(
    bookings: Sequence[Booking],
    subject: RiskModel | RiskOptions,
    others: Sequence[Architecture] = ARCHITECTURES,
    as_of: date | None = None,
    progress: Progress = silent,
    *,
    zone: tzinfo = UTC,
) -> Evaluation:
    """Measures a model, or one trained with these options, beside other architectures."""
    test = Backtest(bookings, subject, as_of, zone, progress)
    lead = test.options.architecture
    options = {name: test.options.model_copy(update={"architecture": name}) for name in (lead, *others)}
    models = {name: test.model(chosen, test.day) for name, chosen in options.items()}
    answers = {name: m.scorer(m.features(test.records.histories), test.queries) for name, m in models.items()}
    past = np.vstack([np.zeros((1, 3)), test.records.charged[:, 1:].cumsum(axis=0)])
    return Evaluation(
        model_version=(test.saved or models[lead]).version,
        architecture=lead,
        method=test.describe(models[lead]),
        as_of=test.as_of,
        horizon_days=test.options.horizon_days,
        seed=test.options.seed,
        people=len(test.queries),
        models={name: Result.of(probabilities, test.outcomes) for name, probabilities in answers.items()},
        auc_lead={
            name: {
                question: auc_difference(answers[lead][:, q], theirs[:, q], test.outcomes[:, q])
                for q, question in enumerate(QUESTIONS)
            }
            for name, theirs in answers.items()
            if name != lead
        },
        at_booking=_at_booking(test),
        weights={name: _weights(test, model) for name, model in models.items() if name in WEIGHS_FEATURES},
        observed_transitions=observed_transitions(
            past[test.queries.stop] > past[test.queries.first], test.outcomes[:, 1:]
        ),
        last_booking=run_protocol(test, options.get("bilstm-attention", test.options)),
    )


def _at_booking(test: Backtest) -> AtBooking | None:
    """On the half horizon up to the test date. None if too little came before that to train on."""
    before = test.day - test.options.horizon_days // 2
    if not (asked := test.records.at_bookings(before + 1, test.day)):
        return None
    try:
        model = test.model(test.options, before)
    except CaselinkError:
        return None
    probabilities = model.scorer(model.features(test.records.histories), asked)
    result = Result.of(probabilities, test.records.outcomes(asked, model.horizon_days))
    return AtBooking(first_date=date.fromordinal(before + 1), bookings=len(asked), result=result)


def _weights(test: Backtest, model: RiskModel) -> Weights:
    random = np.random.default_rng(test.options.seed)
    rows = random.permutation(len(test.queries))[:MOST_PEOPLE]
    inputs = model.features(test.records.histories)(test.queries[rows])
    names = model.fitted.vocabulary.sequence_features
    return weigh(model.scorer.committee, inputs, test.outcomes[rows, 0], names, random)
