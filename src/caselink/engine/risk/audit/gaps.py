"""Runs the audit."""

from collections.abc import Sequence
from datetime import UTC, date, tzinfo
from typing import get_args

import numpy as np
from pydantic import BaseModel

from caselink.engine.reporting.statistics import CalibrationBin, calibration_bins
from caselink.engine.risk.audit.closing import Rate, close_gap
from caselink.engine.risk.audit.research import Research, research_race
from caselink.engine.risk.backtest import Backtest
from caselink.engine.risk.figures import SMALLEST_DENOMINATOR, Comparison
from caselink.engine.risk.groups import attributes, compare, large_groups
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import Architecture, RiskOptions
from caselink.engine.risk.quality import auc, flag
from caselink.schemas.events import Booking
from caselink.schemas.predictions import QUESTIONS
from caselink.schemas.progress import Progress, silent

_FEWEST_FOR_A_CURVE = 10 * SMALLEST_DENOMINATOR


class Attribute(BaseModel):
    """Race, sex or age band."""

    gaps: dict[str, Comparison]
    """By question."""
    calibration: dict[str, list[CalibrationBin]]
    """By group, for any charge."""
    closed: dict[Rate, Comparison]
    """For any charge, after making that rate equal."""


class Audit(BaseModel):
    """Everything that `caselink audit risk` reports."""

    model_version: str
    architecture: Architecture
    method: str
    as_of: date
    horizon_days: int
    people: int
    auc: float | None
    attributes: dict[str, Attribute]
    research: Research | None


def audit_risk(
    bookings: Sequence[Booking],
    subject: RiskModel | RiskOptions,
    as_of: date | None = None,
    progress: Progress = silent,
    *,
    zone: tzinfo = UTC,
) -> Audit:
    """Compares groups out of time, for a model or for one trained with these options."""
    test = Backtest(bookings, subject, as_of, zone, progress)
    model = test.model(test.options, test.day)
    probabilities = model.scorer(model.features(test.records.histories), test.queries)
    found = attributes(test.records.histories, test.queries)
    return Audit(
        model_version=(test.saved or model).version,
        architecture=test.options.architecture,
        method=test.describe(model),
        as_of=test.as_of,
        horizon_days=model.horizon_days,
        people=len(test.queries),
        auc=auc(probabilities[:, 0], test.outcomes[:, 0]),
        attributes={name: _attribute(probabilities, test.outcomes, names) for name, names in found.items()},
        research=research_race(test),
    )


def _attribute(probabilities: np.ndarray, outcomes: np.ndarray, names: np.ndarray) -> Attribute:
    questions = zip(QUESTIONS, probabilities.T, outcomes.T, strict=True)
    members = {name: names == name for name in large_groups(names)}
    return Attribute(
        gaps={question: compare(p, flag(p, charged), charged, names) for question, p, charged in questions},
        calibration={
            name: calibration_bins(probabilities[own, 0], outcomes[own, 0])
            for name, own in members.items()
            if own.sum() >= _FEWEST_FOR_A_CURVE
        },
        closed={rate: close_gap(probabilities[:, 0], outcomes[:, 0], names, rate) for rate in get_args(Rate)},
    )
