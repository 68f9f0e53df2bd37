"""Simulated bookings of any size. They show the product working, and say nothing of real people."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np

from caselink.engine.risk.histories import YEAR_DAYS
from caselink.schemas.events import Booking, Charge
from caselink.schemas.progress import Progress, silent

_END = datetime(2026, 1, 1, tzinfo=UTC)
_DAYS = 2557
_MOST_BOOKINGS = 60
# A category's share of charges, the shares of its three levels, and what it multiplies the rate of bookings by.
_CATEGORIES = {
    "traffic": (0.24, (0.12, 0.03, 0.85), 0.8),
    "drug": (0.18, (0.6, 0.4, 0.0), 1.4),
    "theft": (0.15, (0.55, 0.45, 0.0), 1.4),
    "assault": (0.14, (0.45, 0.55, 0.0), 1.0),
    "fraud": (0.09, (0.45, 0.55, 0.0), 0.9),
    "dui": (0.09, (0.1, 0.05, 0.85), 0.4),
    "public_order": (0.07, (0.05, 0.95, 0.0), 1.2),
    "burglary": (0.04, (1.0, 0.0, 0.0), 1.6),
}
# One group is policed more, and so recorded more often for the same conduct: the audit has a gap to find.
_RACES = {"Group A": (0.6, 1.0), "Group B": (0.28, 1.4), "Group C": (0.12, 1.0)}


def simulate_bookings(people: int, seed: int = 0, progress: Progress = silent) -> Iterator[Booking]:
    """Seven years of bookings up to the end of 2025, in time order. A few people are minors, or of unknown age."""
    random = np.random.default_rng(seed)
    names = list(_CATEGORIES)
    shares, level_shares, pace = (np.array(column) for column in zip(*_CATEGORIES.values(), strict=True))
    race_shares, policing = np.array(list(_RACES.values())).T
    race = random.choice(len(_RACES), people, p=race_shares)
    male = random.random(people) < 0.7
    habit = random.choice(len(names), people, p=shares)
    first_day = random.uniform(0, _DAYS, people)
    first_age = np.minimum(16.5 + random.gamma(2, 8, people), 90)
    age_known = random.random(people) > 0.01
    yearly = random.gamma(0.5, 0.5, people) * pace[habit] * policing[race] * np.exp((33 - first_age) / 40)

    # The rate is highest just after a booking (a Weibull wait), and after each one some people stop for good.
    active, latest = np.arange(people), first_day
    persons, days = [active], [latest]
    while len(active) and len(persons) < _MOST_BOOKINGS:
        latest = latest + 1 + random.weibull(0.85, len(active)) * YEAR_DAYS / np.maximum(yearly[active], 1e-6)
        again = (latest < _DAYS) & (random.random(len(active)) > 0.05)
        active, latest = active[again], latest[again]
        persons.append(active)
        days.append(latest)
    order = np.argsort(np.concatenate(days), kind="stable")
    person, day = np.concatenate(persons)[order], np.concatenate(days)[order]

    counts = random.geometric(0.65, len(person))
    owner = np.repeat(person, counts)
    category = np.where(random.random(len(owner)) < 0.6, habit[owner], random.choice(len(names), len(owner), p=shares))
    level = 1 + (random.random((len(owner), 1)) > level_shares.cumsum(axis=1)[category, :2]).sum(axis=1)
    charges = zip(level.tolist(), category.tolist(), strict=True)
    races = list(_RACES)
    for number, (who, when, count) in enumerate(zip(person.tolist(), day.tolist(), counts.tolist(), strict=True)):
        if number % 1000 == 0 or number == len(person) - 1:
            progress("Simulating", number + 1, len(person))
        yield Booking(
            person_id=f"P{who:06d}",
            booking_id=f"B{number:07d}",
            booked_at=_END + timedelta(minutes=int(when * 1440) - _DAYS * 1440),
            age=int(first_age[who] + (when - first_day[who]) / YEAR_DAYS) if age_known[who] else None,
            charges=[Charge(level=grade, category=names[kind]) for grade, kind in islice(charges, count)],
            race=races[race[who]],
            sex="Male" if male[who] else "Female",
        )
