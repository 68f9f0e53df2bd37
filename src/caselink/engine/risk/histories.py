"""Bookings to arrays. Every protective rule about what a model may read is applied here, once."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import Literal

import numpy as np

from caselink.schemas.events import Booking
from caselink.schemas.times import read_time

ADULT_YEARS = 18
YEAR_DAYS = 365.25

Withheld = Literal["minor", "unknown_age"]


@dataclass(frozen=True)
class Histories:
    """The adult bookings of the people who may have a prediction, each person's in time order."""

    person_ids: list[str]
    rows: list[int]
    """Where each person's history was among those screened."""
    bookings: list[Booking]
    bounds: np.ndarray
    """(people + 1,) Person `i` has the bookings from `bounds[i]` up to `bounds[i + 1]`."""
    day: np.ndarray
    """(bookings,) Ordinal dates. Time is counted in whole days, so any moment of one day gives one prediction."""
    age: np.ndarray
    """(bookings,) Years."""
    withheld: dict[str, Withheld]

    @property
    def person(self) -> np.ndarray:
        """(bookings,) Whose booking each is."""
        return np.repeat(np.arange(len(self.person_ids)), np.diff(self.bounds))


def gather(bookings: Iterable[Booking], zone: tzinfo, as_of: date | datetime | None = None) -> Histories:
    """Each person's history up to a day or a moment, by id. Of their bookings with one id, the later given stands."""
    people: dict[str, dict[str, Booking]] = {}
    for booking in bookings:
        people.setdefault(booking.person_id, {})[booking.booking_id] = booking
    histories = (people[person_id].values() for person_id in sorted(people))
    if as_of is None:
        return screen(histories, zone)
    until = read_time(as_of if isinstance(as_of, datetime) else datetime.combine(as_of, time.max), zone)
    return screen(([booking for booking in own if booking.booked_at <= until] for own in histories), zone)


def screen(histories: Iterable[Iterable[Booking]], zone: tzinfo) -> Histories:
    """The histories without minors, people of unknown age or juvenile bookings."""
    person_ids: list[str] = []
    rows: list[int] = []
    kept: list[Booking] = []
    ages: list[float] = []
    bounds = [0]
    withheld: dict[str, Withheld] = {}
    for row, history in enumerate(histories):
        own = list(history)
        if len(own) > 1:
            own.sort(key=lambda booking: (booking.booked_at.timestamp(), booking.booking_id))
        aged = [(booking.age, booking.booked_at) for booking in own if booking.age is not None]
        if not aged or aged[-1][0] < ADULT_YEARS:
            if own:
                withheld[own[0].person_id] = "minor" if aged else "unknown_age"
            continue
        for booking in own:
            age = booking.age if booking.age is not None else _least_age(*aged[-1], booking.booked_at)
            if age >= ADULT_YEARS:
                kept.append(booking)
                ages.append(age)
        person_ids.append(own[0].person_id)
        rows.append(row)
        bounds.append(len(kept))

    day = np.array([booking.booked_at.astimezone(zone).toordinal() for booking in kept], dtype=np.int64)
    return Histories(person_ids, rows, kept, np.array(bounds), day, np.array(ages, dtype=np.float64), withheld)


def _least_age(age: float, stated_at: datetime, moment: datetime) -> float:
    """The least that the person can be at `moment`, so a booking that may be a juvenile one counts as one."""
    return age + (moment.timestamp() - stated_at.timestamp()) / (86_400 * YEAR_DAYS)
