"""Bookings to a sealed model."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, date, tzinfo

import numpy as np

from caselink.engine.folder import Manifest, seal
from caselink.engine.risk import groups, quality
from caselink.engine.risk.examples import Records
from caselink.engine.risk.features import Features
from caselink.engine.risk.figures import TrainingFigures
from caselink.engine.risk.fitting import Fit, fit, learn_vocabulary
from caselink.engine.risk.histories import Histories, gather
from caselink.engine.risk.model import Fitted, RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.reasons import Typical
from caselink.schemas.events import Booking
from caselink.schemas.predictions import QUESTIONS, Probabilities
from caselink.schemas.progress import Progress, silent

_DEFAULTS = RiskOptions()


def train_risk(
    bookings: Iterable[Booking], options: RiskOptions = _DEFAULTS, progress: Progress = silent, *, zone: tzinfo = UTC
) -> RiskModel:
    """Learns from everyone booked in one jurisdiction over one period, which ends at the latest booking."""
    return train_on(Records(gather(bookings, zone)), options, progress)


def train_on(records: Records, options: RiskOptions, progress: Progress) -> RiskModel:
    """As `train_risk`, from bookings that are already gathered."""
    histories = records.histories
    vocabulary = learn_vocabulary(records, options.horizon_days)
    features = Features(histories, vocabulary, options.architecture)
    result = fit(records, features, options, progress)

    everyone = records.on(records.last_day - options.horizon_days)
    typical = Typical(age=np.median(everyone.age).round(), since_days=np.median(everyone.since_days(histories)).round())
    typical.probability = round(
        result.final(features, typical.with_latest_booking(histories, everyone))[:, 0].mean(), 6
    )
    base_rate = records.outcomes(everyone, options.horizon_days).mean(axis=0)
    fitted = Fitted(
        vocabulary=vocabulary,
        calibration=result.final.calibration,
        typical=typical,
        base_rate=Probabilities(**_by_question(base_rate)),
        records_end=date.fromordinal(records.last_day),
    )
    manifest = Manifest(
        kind="risk",
        data_fingerprint=_fingerprint(histories),
        settings=options.model_dump(),
        metrics=_figures(records, features, result, options.horizon_days).model_dump(mode="json"),
        vocabulary=sorted({charge.category.casefold() for booking in histories.bookings for charge in booking.charges}),
        fitted=fitted.model_dump(mode="json"),
    )
    return RiskModel(seal(manifest, result.files), result.files)


def _figures(records: Records, features: Features, result: Fit, horizon_days: int) -> TrainingFigures:
    histories, as_of = records.histories, records.last_day - horizon_days
    everyone = records.on(as_of)
    unseen = everyone[result.held_out[records.person(everyone)]]
    probabilities, outcomes = result.trial(features, unseen), records.outcomes(unseen, horizon_days)
    flagged = quality.flag(probabilities[:, 0], outcomes[:, 0])
    last_year = records.at_bookings(records.last_day - 365, records.last_day)
    return TrainingFigures(
        people=len(histories.person_ids),
        bookings=len(histories.bookings),
        first_date=date.fromordinal(records.first_day),
        last_date=date.fromordinal(records.last_day),
        stray_bookings=((histories.day < records.first_day) | (histories.day > records.last_day)).sum(),
        withheld_people=len(histories.withheld),
        held_out_people=len(unseen),
        held_out_as_of=date.fromordinal(as_of),
        quality=quality.measure(probabilities, outcomes),
        gaps={
            attribute: groups.compare(probabilities[:, 0], flagged, outcomes[:, 0], names)
            for attribute, names in groups.attributes(histories, unseen).items()
        },
        mean_at_booking=_by_question(result.final(features, last_year).mean(axis=0)),
    )


def _by_question(values: np.ndarray) -> dict[str, float]:
    return dict(zip(QUESTIONS, values.round(6).tolist(), strict=True))


def _fingerprint(histories: Histories) -> str:
    """Of what training read, and nothing else: the order of the file, race and sex make no difference."""
    digest = hashlib.sha256(histories.bounds.tobytes() + histories.day.tobytes() + histories.age.tobytes())
    for booking in histories.bookings:
        digest.update(repr(sorted((charge.level, charge.category.casefold()) for charge in booking.charges)).encode())
    return digest.hexdigest()
