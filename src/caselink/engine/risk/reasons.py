"""Why a prediction is what it is.

The model is asked about a typical person with only this person's latest booking. Their time since it, their age and
their earlier bookings are then put in, one after another. Each reason is one of those steps, so the reasons come from
the model that is served, whatever its architecture, and they add up to the prediction.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import BaseModel

from caselink.engine.risk.features import Queries
from caselink.engine.risk.histories import YEAR_DAYS, Histories
from caselink.engine.risk.scoring import PARTS
from caselink.schemas.events import Booking
from caselink.schemas.predictions import Factor

_FACTORS: tuple[Factor, ...] = ("latest_charges", "time_since", "age", "earlier_bookings")
_KINDS_NAMED = 3
_RECENT_DAYS = 730


class Typical(BaseModel):
    """The person whom reasons compare with."""

    age: float
    since_days: int
    probability: float = 0.0
    """Of any charge, averaged over the latest bookings that such a person might have."""

    def with_latest_booking(self, histories: Histories, queries: Queries) -> Queries:
        """This person, given the latest booking of each query."""
        latest = queries.stop - 1
        return Queries(latest, queries.stop, histories.day[latest] + self.since_days, np.full(len(latest), self.age))


def steps(histories: Histories, queries: Queries, typical: Typical) -> tuple[Queries, np.ndarray]:
    """Everything to ask the model, and (queries, 4) which row of it answers each step. The last step is the person."""
    start = typical.with_latest_booking(histories, queries)
    several = np.flatnonzero(queries.first < start.first)  # For the rest, the third step is the person already.
    asked = Queries(
        np.concatenate([start.first, start.first, start.first, queries.first[several]]),
        np.concatenate([queries.stop, queries.stop, queries.stop, queries.stop[several]]),
        np.concatenate([start.day, queries.day, queries.day, queries.day[several]]),
        np.concatenate([start.age, start.age, queries.age, queries.age[several]]),
    )
    rows = np.arange(len(queries))[:, None] + len(queries) * np.array([0, 1, 2, 2])
    rows[several, 3] = 3 * len(queries) + np.arange(len(several))
    return asked, rows


def effects(path: np.ndarray, typical: Typical, base_rate: float) -> np.ndarray:
    """(queries, 4) Each factor's share of the way from the base rate, given the probability after each step."""
    changes = path.copy()
    changes[:, 1:] -= path[:, :-1]
    changes[:, 0] -= typical.probability
    changes[:, 3] += typical.probability - base_rate  # What having no earlier booking does.
    rounded: np.ndarray = np.rint(changes * PARTS) / PARTS + 0.0  # Adding zero turns −0.0 into 0.0.
    return rounded


def worded(histories: Histories, queries: Queries, effect: np.ndarray) -> Iterator[list[dict[str, Any]]]:
    """Each query's reasons, largest first, as the fields of `Reason`."""
    order = np.argsort(-np.abs(effect), axis=1, kind="stable").tolist()
    booked = histories.day.tolist()
    facts = queries.first.tolist(), queries.stop.tolist(), queries.day.tolist(), queries.age.tolist()
    for first, stop, day, age, sizes, ranks in zip(*facts, effect.tolist(), order, strict=True):
        texts = (
            _charges(histories.bookings[stop - 1]),
            _since(day - booked[stop - 1]),
            f"Aged {int(age)}",
            _earlier(booked[first : stop - 1], day),
        )
        yield [{"factor": _FACTORS[rank], "text": texts[rank], "effect": sizes[rank]} for rank in ranks]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _charges(booking: Booking) -> str:
    kinds: dict[tuple[int, str], int] = {}
    for charge in booking.charges:
        kind = charge.level, charge.category.casefold()
        kinds[kind] = kinds.get(kind, 0) + 1
    named = sorted(kinds.items())[:_KINDS_NAMED]
    parts = [_count(number, f"level {level} {name.replace('_', ' ')} charge") for (level, name), number in named]
    if len(kinds) > _KINDS_NAMED:
        parts.append(f"{len(booking.charges) - sum(number for _, number in named)} more")
    return f"Latest booking: {', '.join(parts)}"


def _since(days: int) -> str:
    if days == 0:
        return "Booked that same day"
    if days < 61:
        return f"Last booked {_count(days, 'day')} earlier"
    months = round(12 * days / YEAR_DAYS)
    return f"Last booked {months} months earlier" if months < 24 else f"Last booked {months // 12} years earlier"


def _earlier(booked: list[int], day: int) -> str:
    if not booked:
        return "No earlier adult booking on record"
    recent = sum(day - earlier <= _RECENT_DAYS for earlier in booked)
    return f"{_count(len(booked), 'earlier booking')}, {recent or 'none'} in the past two years"
