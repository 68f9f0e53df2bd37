"""Simulated crime reports, of any number.

Each offender has a home, a style that tilts which behaviours they show, and a few quirks of their own. Each crime adds
circumstances that say nothing of who did it. Most offenders appear once, and a few many times.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from caselink.schemas.events import Report

_ASPECTS = {
    "Target": "flat, terraced house, detached house, farm, shop, office, garage, school, building site, care home",
    "Approach": "on foot, by car, by van, by bicycle, by moped, over a fence, from an alley, across gardens",
    "Entry": "front door, back door, patio door, ground window, upper window, skylight, cellar, letterbox, unlocked",
    "Method": "pried, lock snapped, lock drilled, glass smashed, glass removed, kicked in, key used, hinges removed",
    "Tool": "crowbar, screwdriver, brick, ladder, bolt cutters, grinder, hook and cane, garden tool, hammer",
    "Ruse": "meter reader, courier, roofer, lost pet, charity collector, asked for water, police officer",
    "Precaution": "gloves, face covered, camera turned, alarm cut, lights broken, door barred, curtains drawn, bleach",
    "Search": "tidy, untidy, bedroom only, every room, loft, safe attacked, drawers tipped, mattress lifted",
    "Taken": "cash, jewellery, watches, car keys, laptop, phone, tools, alcohol, medicines, passports, bicycle, copper",
    "Conduct": "ate food, smoked, left a tool, damaged furniture, used a pillowcase, fed the dog, left taps running",
    "Exit": "same way, front door, back door, window, victim's car, when disturbed",
}
BURGLARY_BEHAVIOURS = [f"{aspect}: {value}" for aspect, values in _ASPECTS.items() for value in values.split(", ")]
"""A small vocabulary that reads well, for demonstrations."""

_END = datetime(2025, 1, 1, tzinfo=UTC)
_CENTRE_LAT, _CENTRE_LON, _KM_A_DEGREE = 53.0, -1.5, 111.2
_REGION_KM = 500
_STYLES, _CIRCUMSTANCES, _QUIRKS = 10, 6, 4
_CHUNK = 4096


def simulate_reports(
    count: int,
    seed: int = 0,
    *,
    behaviours: int | Sequence[str] = 446,
    towns: int | None = None,
    no_place_share: float = 0.0,
    one_address_share: float = 0.0,
) -> Iterator[Report]:
    """Labelled reports in time order, two a day for up to 30 years and more densely beyond that.

    `behaviours` is the vocabulary or its size. `towns` defaults to one for each 500 reports.
    """
    names = [f"b{code:03d}" for code in range(behaviours)] if isinstance(behaviours, int) else list(behaviours)
    random = np.random.default_rng(seed)
    span_days = float(np.clip(count / 2, 365, 30 * 365))
    offender, day = _careers(random, count, span_days)
    lat, lon = _places(random, offender, towns or max(count // 500, 4))
    at_address = random.random(count) < one_address_share
    lat[at_address], lon[at_address] = _CENTRE_LAT, _CENTRE_LON
    placed = random.random(count) >= no_place_share
    habits = _Habits(random, count, len(names))
    start = _END - timedelta(days=span_days)
    for first in range(0, count, _CHUNK):
        rows = slice(first, first + _CHUNK)
        columns = (offender[rows], (day[rows] * 1440).round(), lat[rows], lon[rows], placed[rows])
        crimes = zip(*(column.tolist() for column in columns), habits.show(offender[rows]), strict=True)
        for number, (who, minute, north, east, known, shown) in enumerate(crimes, first):
            yield Report(
                report_id=f"R{number:07d}",
                occurred_from=start + timedelta(minutes=minute),
                lat=north if known else None,
                lon=east if known else None,
                behaviours=[names[code] for code in shown],
                offenders=[f"O{who}"],
                details={
                    "area": f"{'North' if north > _CENTRE_LAT else 'South'} {'east' if east > _CENTRE_LON else 'west'}"
                },
            )


def _careers(random: np.random.Generator, count: int, span_days: float) -> tuple[np.ndarray, np.ndarray]:
    """Each crime's offender and day, in time order."""
    sizes = np.minimum(random.zipf(2.5, count), 25)
    offender = np.repeat(np.arange(count), sizes)[:count]
    pace_days = min(50, span_days / 25) * random.lognormal(0, 0.8, count)
    elapsed = np.cumsum(pace_days[offender] * random.lognormal(0, 1.4, count))
    since_first = elapsed - elapsed[np.searchsorted(offender, offender)]
    # What runs past the end wraps round as someone else's career, which keeps the rate of crime level.
    laps, day = np.divmod(random.uniform(0, span_days, count)[offender] + since_first, span_days)
    offender = np.unique(offender + count * laps, return_inverse=True)[1]
    order = np.argsort(day, kind="stable")
    return offender[order], day[order]


def _places(random: np.random.Generator, offender: np.ndarray, towns: int) -> tuple[np.ndarray, np.ndarray]:
    """Most crimes are near the offender's home; one in ten is in any town."""
    count = len(offender)
    centres = random.uniform(-_REGION_KM / 2, _REGION_KM / 2, (towns, 2))
    sizes = 1 / np.arange(1, towns + 1) ** 0.7

    def somewhere() -> np.ndarray:
        return centres[random.choice(towns, count, p=sizes / sizes.sum())] + random.normal(0, 7, (count, 2))

    range_km = random.lognormal(1.0, 1.1, count)[offender, None]
    near_home = somewhere()[offender] + range_km * random.normal(size=(count, 2))
    east, north = np.where(random.random((count, 1)) < 0.1, somewhere(), near_home).clip(-2000, 2000).T
    lon = _CENTRE_LON + east / (_KM_A_DEGREE * np.cos(np.radians(_CENTRE_LAT)))
    return (_CENTRE_LAT + north / _KM_A_DEGREE).round(5), lon.round(5)


class _Habits:
    """Who shows which behaviours. A report has about a twelfth of a small vocabulary, and about 40 of a large one."""

    def __init__(self, random: np.random.Generator, offenders: int, vocabulary: int) -> None:
        self._random = random
        share = min(0.085, 38 / max(vocabulary, 1))
        self._usual = (np.log(share) - 0.9 + random.normal(0, 1.1, vocabulary)).astype(np.float32)
        factors = _STYLES + _CIRCUMSTANCES
        loadings = random.normal(0, 0.6, (factors, vocabulary)) * (random.random((factors, vocabulary)) < 0.25)
        self._loadings = loadings.astype(np.float32)
        self._styles = random.standard_normal((offenders, _STYLES), np.float32)
        self._consistency = random.beta(4, 2, offenders).astype(np.float32)
        self._quirks = random.integers(0, max(vocabulary, 1), (offenders, _QUIRKS if vocabulary else 0), np.int32)

    def show(self, offender: np.ndarray) -> list[list[int]]:
        """The behaviours in one crime of each of these offenders."""
        random, kept = self._random, self._consistency[offender, None]
        factors = random.standard_normal((len(offender), len(self._loadings)), np.float32)
        factors[:, :_STYLES] = np.sqrt(kept) * self._styles[offender] + np.sqrt(1 - kept) * factors[:, :_STYLES]
        odds_against = np.exp(-self._usual - factors @ self._loadings)
        shown = random.random(odds_against.shape, np.float32) * (1 + odds_against) < 1
        quirks = self._quirks[offender]
        crime, quirk = np.nonzero(random.random(quirks.shape) < 0.8 * kept)
        shown[crime, quirks[crime, quirk]] = True
        codes, ends = np.nonzero(shown)[1].tolist(), shown.sum(axis=1).cumsum().tolist()
        return [codes[start:end] for start, end in zip([0, *ends], ends, strict=False)]
