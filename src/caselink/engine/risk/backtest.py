"""A test out of time: models learn from the bookings up to a date, and the horizon after it marks them."""

from collections.abc import Sequence
from datetime import date, tzinfo

from caselink.engine.risk.examples import Records
from caselink.engine.risk.fitting import check_enough
from caselink.engine.risk.histories import gather
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.training import train_on
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Booking
from caselink.schemas.progress import Progress


class Backtest:
    """`subject` is a trained model, or the options of one. By default `as_of` is one horizon before the records end."""

    def __init__(
        self,
        bookings: Sequence[Booking],
        subject: RiskModel | RiskOptions,
        as_of: date | None,
        zone: tzinfo,
        progress: Progress,
    ) -> None:
        self.saved = subject if isinstance(subject, RiskModel) else None
        self.options = subject.options if isinstance(subject, RiskModel) else subject
        self.progress = progress
        self.records = Records(gather(bookings, zone))
        self._bookings, self._zone = bookings, zone
        horizon_days, end = self.options.horizon_days, date.fromordinal(self.records.last_day)
        self.day = self.records.last_day - horizon_days if as_of is None else as_of.toordinal()
        self.as_of = date.fromordinal(self.day)
        if self.day + horizon_days > self.records.last_day:
            raise CaselinkError(
                f"The bookings end on {end}, so what happened in the {horizon_days:,} days after {self.as_of} isn't "
                f"known. Give an --as-of of {date.fromordinal(self.records.last_day - horizon_days)} or earlier."
            )
        self.queries = self.records.on(self.day)
        if not self.queries:
            raise CaselinkError(
                f"No adult was booked by {self.as_of}, and the bookings end on {end}. A test needs bookings before its "
                f"date and {horizon_days:,} days after it. Give a longer history, or a later --as-of."
            )
        self.outcomes = self.records.outcomes(self.queries, horizon_days)

    def earlier(self, day: int) -> Records:
        """What a model may learn from if it is to be tested after `day`."""
        until = date.fromordinal(day)
        try:
            records = Records(gather(self._bookings, self._zone, until))
            check_enough(records, self.options.horizon_days)
        except CaselinkError as error:
            raise CaselinkError(f"A test out of time trains on the bookings up to {until} alone. {error}") from None
        return records

    def model(self, options: RiskOptions, day: int) -> RiskModel:
        """A model that knows nothing after `day`: the saved one if that holds of it, and otherwise a new one."""
        if self.saved and self.saved.options == options and self.saved.fitted.records_end.toordinal() <= day:
            return self.saved
        until = date.fromordinal(day)
        return train_on(self.earlier(day), options, lambda stage, *done: self.progress(f"{stage} to {until}", *done))

    def describe(self, model: RiskModel) -> str:
        """What was tested, and on what."""
        if model is self.saved:
            subject = f"Model {model.version}, whose training ended on {model.fitted.records_end},"
        elif self.saved:
            subject = f"Model {self.saved.version} has seen the test period, so one with its settings was trained on"
            subject += " the bookings up to the test date. It"
        else:
            subject = "Each model was trained on the bookings up to the test date. It"
        return (
            f"{subject} predicted for the {len(self.queries):,} adults booked by {self.as_of}, and was marked against "
            f"the {model.horizon_days:,} days after."
        )
