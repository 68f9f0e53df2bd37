"""A trained risk model. The worker, `predict` and the console all ask it the same way, and none needs torch."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from caselink.engine.folder import MANIFEST, Manifest, read_folder, write_folder
from caselink.engine.risk import reasons
from caselink.engine.risk.card import write_card
from caselink.engine.risk.features import Features, Queries, Vocabulary
from caselink.engine.risk.histories import Histories, gather, screen
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.predictions import Predictions
from caselink.engine.risk.scoring import Calibration, Committee, Scorer
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Booking
from caselink.schemas.predictions import Probabilities
from caselink.schemas.times import read_time


class Fitted(BaseModel):
    """What training learned besides the graphs."""

    vocabulary: Vocabulary
    calibration: Calibration
    typical: reasons.Typical
    base_rate: Probabilities
    records_end: date


class RiskModel:
    """Safe to share between threads."""

    def __init__(self, manifest: Manifest, files: dict[str, bytes]) -> None:
        self.manifest = manifest
        self.version = manifest.model_version
        self.options = RiskOptions.model_validate(manifest.settings)
        self.fitted = Fitted.model_validate(manifest.fitted)
        self.horizon_days = self.options.horizon_days
        self.base_rate = self.fitted.base_rate
        self.scorer = Scorer(Committee(files), self.fitted.calibration)
        self._files = files
        self._seen = frozenset(manifest.vocabulary)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """The model in a folder."""
        try:
            return cls(*read_folder(Path(folder), "risk"))
        except ValidationError:
            raise CaselinkError(
                f"{Path(folder) / MANIFEST} is damaged. Restore it, or train the model again."
            ) from None

    def save(self, folder: Path | str) -> None:
        """Writes the model and its card."""
        write_folder(Path(folder), self.manifest, self._files, self.card)

    @property
    def card(self) -> str:
        """The model card, in Markdown."""
        return write_card(self.manifest)

    def unseen(self, booking: Booking) -> list[str]:
        """The booking's categories that training never met. Such a charge counts through its level alone."""
        return sorted({charge.category for charge in booking.charges if charge.category.casefold() not in self._seen})

    def predict(
        self, bookings: Iterable[Booking], as_of: date | datetime | None = None, *, zone: tzinfo = UTC
    ) -> Predictions:
        """A prediction for each adult, in order of id, and the same to the bit whoever else is in the batch.

        `as_of` is a whole day in `zone`, or a moment; by default, each person's latest booking.
        """
        until = None if as_of is None else read_time(as_of, zone, end_of_day=True)
        return self._predict(gather(bookings, zone, as_of), until, zone, None)

    def predict_histories(
        self, histories: Iterable[Iterable[Booking]], revisions: Sequence[int | str], *, zone: tzinfo = UTC
    ) -> Predictions:
        """As `predict`, at the latest booking of each history. One person may have several, each of distinct bookings.

        A history's revision goes into its prediction's id, in place of a digest of the content.
        """
        return self._predict(screen(histories, zone), None, zone, revisions)

    def _predict(
        self, histories: Histories, until: datetime | None, zone: tzinfo, revisions: Sequence[int | str] | None
    ) -> Predictions:
        first, stop = histories.bounds[:-1], histories.bounds[1:]
        if until is None:
            moments = [histories.bookings[end - 1].booked_at for end in stop.tolist()]
            day = histories.day[stop - 1]
        else:
            moments = [until] * len(stop)
            day = np.full(len(stop), until.astimezone(zone).toordinal())
        queries = Queries.of(histories, first, stop, day)
        asked, rows = reasons.steps(histories, queries, self.fitted.typical)
        answers = self.scorer(self.features(histories), asked)
        return Predictions(
            histories=histories,
            queries=queries,
            as_of=moments,
            probabilities=answers[rows[:, -1]],
            effects=reasons.effects(answers[rows, 0], self.fitted.typical, self.base_rate.any),
            horizon_days=self.horizon_days,
            model_version=self.version,
            base_rate=self.base_rate,
            revisions=revisions,
        )

    def features(self, histories: Histories) -> Features:
        """Makes this model's inputs."""
        return Features(histories, self.fitted.vocabulary, self.options.architecture)
