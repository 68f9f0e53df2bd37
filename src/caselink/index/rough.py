"""The rough score that picks a shortlist. It reads one cache line of each report, and takes no logarithm."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from caselink.index.machine import compiled, copy_start, count_bits, in_place, inlined, one_at_a_time, prefetch
from caselink.index.records import RECORD, likely_gap_days, squared_km, style_log_ratio, style_product

NEAR_KM = 0.1
"""Added to distances before their logarithm: addresses are no more exact than this."""
SOON_DAYS = 0.5

# The score is a straight line in log distance, and in log gap, between these points, and level beyond them.
LOG_KM_KNOTS = np.log(NEAR_KM) + np.arange(12)
LOG_DAYS_KNOTS = np.log(SOON_DAYS) + np.arange(12)

_DROPPED_BITS = 21  # A float32's first 11 bits index a table, in steps of a quarter of a doubling.
_LOOKAHEAD = 128

_SKETCH = np.dtype([*RECORD.descr[:6], ("product", "i4"), ("quirks", "i4")], align=True)
"""The start of a record, then what its style and its quirks have in common with another's."""
SKETCHES = 128


class Rough(NamedTuple):
    """`RoughWeights` as the compiled search reads them."""

    by_squared_km: np.ndarray
    by_gap_days: np.ndarray
    style: np.float32
    quirk: np.float32
    latent_alone: bool
    unknown_km: float


class RoughWeights(BaseModel):
    """The defaults serve a model that had no labels."""

    distance: list[float] = (-1.5 * LOG_KM_KNOTS).round(4).tolist()
    gap: list[float] = (-0.8 * LOG_DAYS_KNOTS).round(4).tolist()
    style: float = 0.7
    quirk: float = 0.7
    latent_alone: bool = False
    """Go by the latent distance instead, as the paper does."""
    unknown_km: float = 10.0
    """The distance that says nothing either way, used where a place is unknown."""

    def tables(self) -> Rough:
        middles = (np.arange(2 ** (32 - _DROPPED_BITS), dtype=np.uint32) * 2 + 1) << (_DROPPED_BITS - 1)
        with np.errstate(invalid="ignore"):
            values = np.abs(middles.view(np.float32).astype(np.float64))
        km = np.where(np.isnan(values), self.unknown_km, np.sqrt(values))
        by_km = np.interp(np.log(km + NEAR_KM), LOG_KM_KNOTS, self.distance).astype(np.float32)
        by_days = np.interp(np.log(values + SOON_DAYS), LOG_DAYS_KNOTS, self.gap).astype(np.float32)
        return Rough(by_km, by_days, np.float32(self.style), np.float32(self.quirk), self.latent_alone, self.unknown_km)


@inlined
def _slot(value: np.float32) -> np.uint32:
    return np.uint32(np.float32(value).view(np.uint32) >> np.uint32(_DROPPED_BITS))


class Room(NamedTuple):
    """What `rough_scores` works in."""

    sketches: np.ndarray
    km_slots: np.ndarray
    days_slots: np.ndarray


@compiled
def room_for_scores() -> Room:
    """Small enough to stay in the nearest cache."""
    return Room(np.empty(SKETCHES, _SKETCH), np.empty(SKETCHES, np.uint32), np.empty(SKETCHES, np.uint32))


@in_place
def rough_scores(
    rough: Rough, one: np.void, records: np.ndarray, arrivals: np.ndarray, room: Room, scores: np.ndarray
) -> None:
    """Fills `scores` from place, time, style and shared quirks, each taken alone.

    The scattered records are first copied side by side, so that the sums can be done many at a time. The last
    SKETCHES of them are left in `room`.
    """
    sketches, km_slots, days_slots = room
    last, first_quirks, second_quirks = len(arrivals) - 1, one["quirks"][0], one["quirks"][1]
    for arrival in arrivals[:_LOOKAHEAD]:
        prefetch(records, arrival)
    for start in range(0, len(arrivals), len(sketches)):
        some = scores[start : min(start + len(sketches), len(arrivals))]
        for index in range(len(some)):
            prefetch(records, arrivals[np.uint64(min(start + index + _LOOKAHEAD, last))])
            other, sketch = records[np.uint64(arrivals[np.uint64(start + index)])], sketches[index]
            copy_start(sketch, other)
            sketch["product"] = style_product(one, other)
            sketch["quirks"] = count_bits(first_quirks & other["quirks"][0]) + count_bits(
                second_quirks & other["quirks"][1]
            )
        for index in range(len(some)):
            sketch = sketches[index]
            style = style_log_ratio(one, sketch, sketch["product"])
            some[index] = rough.style * style + rough.quirk * np.float32(sketch["quirks"])
            km_slots[index], days_slots[index] = _slot(squared_km(one, sketch)), _slot(likely_gap_days(one, sketch))
        for index in range(len(some)):
            one_at_a_time()
            some[index] += rough.by_squared_km[km_slots[index]] + rough.by_gap_days[days_slots[index]]
