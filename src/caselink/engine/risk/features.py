"""The one definition of every model input, shared by training and serving. Race and sex are not among them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

from caselink.engine.risk.histories import ADULT_YEARS, YEAR_DAYS, Histories
from caselink.engine.risk.options import READS_SEQUENCE, READS_SUMMARY, Architecture
from caselink.schemas.events import Booking

STEPS = 12
"""The bookings in a sequence. Older ones still count in its running totals, and in the summary."""
AGE_AND_PRIORS = 2
"""The summary begins with this many columns: age, and the number of bookings."""

_LEVELS = (1, 2, 3)
_HALF_LIVES_DAYS = np.array([60.0, 365.0, 1095.0])
_LONGEST_LOOK_BACK_DAYS = 1095
_FEWEST_BOOKINGS = 20
_MOST_CATEGORIES = 32
_MOST_KINDS = 48
_BLOCK = 2048

Inputs = dict[str, np.ndarray]
"""`summary` is (queries, columns). `sequence` is (queries, STEPS, features), padded with zeros at the front."""


def is_booking(sequence: np.ndarray) -> np.ndarray:
    """(queries, STEPS) False on padding."""
    return sequence[:, :, 0] > 0


def by_length(inputs: Inputs) -> list[tuple[np.ndarray, Inputs]]:
    """The rows with each number of bookings, and their inputs without padding. Networks never read padding.

    Most people have one booking, so this also spares them most of the work.
    """
    lengths = is_booking(inputs["sequence"]).sum(axis=1)
    parts = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        trimmed = {**inputs, "sequence": inputs["sequence"][:, STEPS - length :]}
        parts.append((rows, {name: values[rows] for name, values in trimmed.items()}))
    return parts


@dataclass(frozen=True)
class Queries:
    """What is asked of a model: these bookings of one person, on this day, at this age. Each array is (queries,)."""

    first: np.ndarray
    stop: np.ndarray
    day: np.ndarray
    age: np.ndarray

    @classmethod
    def of(cls, histories: Histories, first: np.ndarray, stop: np.ndarray, day: np.ndarray) -> Self:
        """With the age on the latest booking, moved on to `day`."""
        return cls(first, stop, day, histories.age[stop - 1] + (day - histories.day[stop - 1]) / YEAR_DAYS)

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: np.ndarray | slice) -> "Queries":
        return Queries(self.first[rows], self.stop[rows], self.day[rows], self.age[rows])

    def since_days(self, histories: Histories) -> np.ndarray:
        """The time since the latest booking."""
        since: np.ndarray = self.day - histories.day[self.stop - 1]
        return since

    def blocks(self) -> Iterator["Queries"]:
        """Pieces small enough for their inputs to stay in the processor's cache."""
        return (self[start : start + _BLOCK] for start in range(0, len(self), _BLOCK))


class Vocabulary(BaseModel):
    """What the inputs' columns stand for, fixed at training."""

    categories: list[str]
    kinds: list[tuple[str, int]]
    """Common pairs of a category and a level."""
    first_day: int
    """When the records begin. Of a booking soon after it, they can't say whether it was the person's first."""
    last_day: int
    """The drift in charge rates is learned up to this day, and never extrapolated."""

    @classmethod
    def learn(cls, bookings: Sequence[Booking], first_day: int, last_day: int) -> Self:
        """A rarer category counts through its level alone."""
        own = [{(charge.category.casefold(), charge.level) for charge in booking.charges} for booking in bookings]
        kinds = Counter(sorted(kind for found in own for kind in found))
        categories = Counter(sorted(category for found in own for category in {name for name, _ in found}))
        return cls(
            categories=sorted(name for name, n in categories.most_common(_MOST_CATEGORIES) if n >= _FEWEST_BOOKINGS),
            kinds=sorted(kind for kind, n in kinds.most_common(_MOST_KINDS) if n >= _FEWEST_BOOKINGS),
            first_day=first_day,
            last_day=last_day,
        )

    @property
    def sequence_features(self) -> list[str]:
        """The names of the sequence's features, in order."""
        return [
            "number of bookings",
            "age",
            "average age",
            "time since the booking",
            "gap before the booking",
            "variance of the gaps",
            *(
                f"level {level} charges {scope}"
                for scope in ("in all", "a year", "on the booking")
                for level in _LEVELS
            ),
            *(f"{category} charges" for category in self.categories),
        ]

    @cached_property
    def _columns(self) -> dict[str | tuple[str, int], int]:
        keys: list[str | tuple[str, int]] = [*self.categories, *self.kinds]
        return {key: len(_LEVELS) + place for place, key in enumerate(keys)}

    def count(self, bookings: Sequence[Booking]) -> np.ndarray:
        """(bookings, columns) The charges on each booking: by level, then by category, then by kind."""
        column = self._columns.get
        spare = len(_LEVELS) + len(self._columns)
        cells: list[int] = []
        for row, booking in enumerate(bookings):
            at = row * (spare + 1)
            for charge in booking.charges:
                name, level = charge.category.casefold(), charge.level
                cells += (at + level - 1, at + column(name, spare), at + column((name, level), spare))
        counts = np.zeros((len(bookings), spare + 1), dtype=np.float32)
        np.add.at(counts.reshape(-1), np.array(cells, dtype=np.intp), np.float32(1))
        return counts[:, :spare]


class Features:
    """Makes the inputs that one architecture reads, for any queries on one set of histories."""

    def __init__(self, histories: Histories, vocabulary: Vocabulary, architecture: Architecture) -> None:
        self.histories = histories
        self._vocabulary = vocabulary
        self._architecture = architecture
        self._counts = vocabulary.count(histories.bookings)

    def __call__(self, queries: Queries) -> Inputs:
        blocks = [self.block(block) for block in queries.blocks()]
        return (
            blocks[0] if len(blocks) == 1 else {name: np.concatenate([b[name] for b in blocks]) for name in blocks[0]}
        )

    def block(self, queries: Queries) -> Inputs:
        """The inputs of queries few enough to work on at once."""
        rows = _Rows(self.histories.day, self._counts, queries)
        inputs = {}
        if self._architecture in READS_SUMMARY:
            inputs["summary"] = _summary(rows, queries, self._vocabulary)
        if self._architecture in READS_SEQUENCE:
            inputs["sequence"] = _sequence(rows, queries, self._vocabulary)
        return inputs


class _Rows:
    """A row for each booking of each query. No value depends on another query's rows, so batching changes no bit."""

    def __init__(self, day: np.ndarray, counts: np.ndarray, queries: Queries) -> None:
        self.bookings = queries.stop - queries.first
        self.latest = self.bookings.cumsum() - 1
        self.earliest = self.latest - self.bookings + 1
        self.query = np.repeat(np.arange(len(queries)), self.bookings)
        self.place = np.arange(len(self.query)) - self.earliest[self.query]
        booking = queries.first[self.query] + self.place
        self.counts = counts[booking]
        self.ago_days = queries.day[self.query] - day[booking]
        self.gap_days = (day[booking] - day[booking - 1]) * (self.place > 0)

    def total(self, values: np.ndarray) -> np.ndarray:
        """(queries, columns) Sums over each query's rows."""
        totals: np.ndarray = values[self.latest]
        several = self.bookings > 1
        if several.any():  # Most people have one booking, and reduceat costs by the query.
            sizes = self.bookings[several]
            totals[several] = np.add.reduceat(values[several[self.query]], sizes.cumsum() - sizes)
        return totals

    def running(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) Sums of whole numbers over each query's rows so far."""
        whole = values.astype(np.int64)
        sums = whole.cumsum(axis=0)
        running: np.ndarray = sums - (sums - whole)[self.earliest[self.query]]
        return running


def _spread(gaps: np.ndarray, sum_days: np.ndarray, sum_squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of the gaps between bookings, in days."""
    gaps = np.maximum(gaps, 1)
    mean = sum_days / gaps
    return mean, np.sqrt(np.maximum(sum_squares / gaps - mean * mean, 0))


def _summary(rows: _Rows, queries: Queries, vocabulary: Vocabulary) -> np.ndarray:
    present = np.minimum(rows.counts, 1)
    any_and_levels = np.column_stack([np.ones(len(present)), present[:, :3]])
    fading = np.exp2(-rows.ago_days[:, None] / _HALF_LIVES_DAYS)
    recent = (fading[:, :, None] * any_and_levels[:, None, :]).reshape(len(present), -1)
    sums = rows.total(np.column_stack([rows.gap_days**2, rows.counts[:, :3], recent]))
    since_latest, since_earliest = rows.ago_days[rows.latest], rows.ago_days[rows.earliest]
    mean_gap, gap_deviation = _spread(rows.bookings - 1, since_earliest - since_latest, sums[:, 0])
    latest = rows.counts[rows.latest, : 3 + len(vocabulary.categories)]
    look_back = np.minimum(queries.day - since_earliest - vocabulary.first_day, _LONGEST_LOOK_BACK_DAYS)

    skewed = [
        rows.bookings,
        sums[:, 1:4].sum(axis=1),
        np.maximum(queries.age - since_earliest / YEAR_DAYS - ADULT_YEARS + 1, 0),
        np.column_stack([since_latest, since_earliest, rows.gap_days[rows.latest], mean_gap, gap_deviation]) / 30,
        np.maximum(look_back, 0) / 180,
        sums[:, 1:],
        rows.total(present),
        latest,
    ]
    columns = [
        queries.age,
        np.log1p(np.concatenate([part.reshape(len(queries), -1) for part in skewed], axis=1, dtype=np.float32)),
        since_latest / YEAR_DAYS,
        (np.minimum(queries.day, vocabulary.last_day) - vocabulary.first_day) / (2 * YEAR_DAYS),
        rows.bookings == 1,
        latest[:, :3].sum(axis=1) == 1,
        present[rows.latest],
    ]
    return np.concatenate([part.reshape(len(queries), -1) for part in columns], axis=1, dtype=np.float32)


def _sequence(rows: _Rows, queries: Queries, vocabulary: Vocabulary) -> np.ndarray:
    running = rows.running(np.column_stack([rows.ago_days, rows.gap_days, rows.gap_days**2, rows.counts[:, :3]]))
    _, gap_deviation = _spread(rows.place, running[:, 1], running[:, 2])
    years_known = 1 + (rows.ago_days + running[:, 1]) / YEAR_DAYS
    steps = np.column_stack(
        [
            np.log1p(rows.place + 1.0),  # Never zero, which tells a booking from padding.
            queries.age[rows.query] - rows.ago_days / YEAR_DAYS,
            queries.age[rows.query] - running[:, 0] / (rows.place + 1) / YEAR_DAYS,
            np.log1p(np.column_stack([rows.ago_days, rows.gap_days, gap_deviation]) / 30),
            np.log1p(running[:, 3:]),
            np.log1p(running[:, 3:] / years_known[:, None]),
            np.log1p(rows.counts[:, : 3 + len(vocabulary.categories)]),
        ]
    )
    step = STEPS - rows.bookings[rows.query] + rows.place
    sequence = np.zeros((len(queries), STEPS, steps.shape[1]), dtype=np.float32)
    sequence[rows.query[step >= 0], step[step >= 0]] = steps[step >= 0]
    return sequence
