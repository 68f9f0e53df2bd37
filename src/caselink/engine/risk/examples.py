"""Questions with known answers: given the bookings up to a day, was a charge recorded in the days after it?"""

from dataclasses import dataclass
from datetime import date

import numpy as np

from caselink.engine.risk.features import Inputs, Queries
from caselink.engine.risk.histories import Histories
from caselink.schemas.errors import CaselinkError

_DAYS_EVER = date.max.toordinal() + 1
_DATES_A_PERSON = 7
_MOST_BOOKING_TIMES_A_PERSON = 60


@dataclass(frozen=True)
class Examples:
    """What a learner is given."""

    inputs: Inputs
    wait: np.ndarray
    """(examples, 4) The time to the next charge of each question's kind, in horizons; infinite if none was seen."""
    seen: np.ndarray
    """(examples,) How much of the horizon the records cover, up to 1."""

    def __len__(self) -> int:
        return len(self.seen)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples({name: values[rows] for name, values in self.inputs.items()}, self.wait[rows], self.seen[rows])


class Records:
    """Histories, and the days that they cover."""

    def __init__(self, histories: Histories) -> None:
        if not histories.bookings:
            raise CaselinkError("There is no booking of an adult of known age. Check that the bookings have an `age`.")
        self.histories = histories
        self.first_day, self.last_day = _covered(histories.day)
        self._person = histories.person
        self._keys = self._person * _DAYS_EVER + histories.day
        self._ages_stated = np.cumsum([0, *(booking.age is not None for booking in histories.bookings)])
        levels = [{charge.level for charge in booking.charges} for booking in histories.bookings]
        self.charged = np.array([(True, 1 in found, 2 in found, 3 in found) for found in levels])
        """(bookings, 4) Which questions each booking answers yes to."""

    def person(self, queries: Queries) -> np.ndarray:
        """(queries,) Whom each is about."""
        people: np.ndarray = self._person[queries.first]
        return people

    def ask(self, person: np.ndarray, day: np.ndarray) -> Queries:
        """Each person on their day, but for those who would have had no prediction then."""
        first = self.histories.bounds[person]
        stop = np.searchsorted(self._keys, person * _DAYS_EVER + day, side="right")
        # Keeping someone whose age only a later booking gives would keep them because they came back.
        known = self._ages_stated[stop] > self._ages_stated[first]
        return Queries.of(self.histories, first[known], stop[known], day[known])

    def on(self, day: int) -> Queries:
        """Everyone on one day, as `predict` asks."""
        everyone = np.arange(len(self.histories.person_ids))
        return self.ask(everyone, np.full(len(everyone), day))

    def at_bookings(self, first_day: int, last_day: int) -> Queries:
        """People on the days of their bookings, as the stream asks."""
        day = self.histories.day
        return self.ask(*np.divmod(np.unique(self._keys[(day >= first_day) & (day <= last_day)]), _DAYS_EVER))

    def sample(self, last_day: int, random: np.random.Generator) -> Queries:
        """Both ways of asking: at bookings, and on evenly spread dates that differ from person to person."""
        people, day, first_day = len(self.histories.person_ids), self.histories.day, self.first_day
        # One id for everyone unidentified would otherwise swamp the examples, at a cost that grows as the square.
        share = _MOST_BOOKING_TIMES_A_PERSON / np.diff(self.histories.bounds)[self._person]
        booked = (day >= first_day) & (day <= last_day) & (random.random(len(day)) < share)
        spread = (random.random((people, 1)) + np.arange(_DATES_A_PERSON)) / _DATES_A_PERSON
        dates = first_day + (spread * (last_day + 1 - first_day)).astype(np.int64)
        return self.ask(
            np.concatenate([self._person[booked], np.repeat(np.arange(people), _DATES_A_PERSON)]),
            np.concatenate([day[booked], dates.ravel()]),
        )

    def wait_days(self, queries: Queries) -> np.ndarray:
        """(queries, 4) The days to the person's next charge of each kind; infinite if none is recorded."""
        total = len(self.charged)
        own_place = np.where(self.charged, np.arange(total)[:, None], total)
        following = np.minimum.accumulate(np.vstack([own_place, [total] * 4])[::-1])[::-1][queries.stop]
        theirs = following < self.histories.bounds[self.person(queries) + 1][:, None]
        return np.where(theirs, self.histories.day[np.minimum(following, total - 1)] - queries.day[:, None], np.inf)

    def outcomes(self, queries: Queries, horizon_days: int) -> np.ndarray:
        """(queries, 4) Whether a charge of each kind was recorded within the horizon."""
        return self.wait_days(queries) <= horizon_days

    def examples(self, queries: Queries, inputs: Inputs, horizon_days: int) -> Examples:
        """Where the horizon runs past the records, the part that they cover is still an answer."""
        seen = np.minimum((self.last_day - queries.day) / horizon_days, 1)
        wait = self.wait_days(queries) / horizon_days
        return Examples(inputs, np.where(wait <= seen[:, None], wait, np.inf), seen)


def _covered(day: np.ndarray) -> tuple[int, int]:
    """The first and last day, but for strays. One mistyped year would pass for decades in which nobody was charged."""
    low, high = np.quantile(day, [0.1, 0.9], method="nearest")
    day = day[(day >= low - 2 * (high - low)) & (day <= high + 2 * (high - low))]  # Placeholders, such as 1900-01-01.
    low, inner_low, inner_high, high = np.quantile(day, [0.01, 0.1, 0.9, 0.99], method="nearest")
    within = day[(day >= low - (inner_low - low) / 2 - 7) & (day <= high + (high - inner_high) / 2 + 7)]
    return int(within.min()), int(within.max())
