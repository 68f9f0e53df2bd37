"""The rough score that picks a shortlist. It reads one cache line of each report, and takes no logarithm."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from caselink.index.machine import count_bits, inlined
from caselink.index.records import likely_gap_days, squared_km, style_log_ratio

NEAR_KM = 0.1
"""Added to distances before their logarithm: addresses are no more exact than this."""
SOON_DAYS = 0.5

# The score is a straight line in log distance, and in log gap, between these points, and level beyond them.
LOG_KM_KNOTS = np.log(NEAR_KM) + np.arange(12)
LOG_DAYS_KNOTS = np.log(SOON_DAYS) + np.arange(12)

_DROPPED_BITS = 21  # A float32's first 11 bits index a table, in steps of a quarter of a doubling.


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


@inlined
def rough_score(rough: Rough, one: np.void, other: np.void) -> np.float32:
    """Place, time, style and shared quirks, each taken alone."""
    quirks = count_bits(one["quirks"][0] & other["quirks"][0]) + count_bits(one["quirks"][1] & other["quirks"][1])
    behaviour = rough.style * style_log_ratio(one, other) + rough.quirk * np.float32(np.int32(quirks))
    return behaviour + (
        rough.by_squared_km[_slot(squared_km(one, other))] + rough.by_gap_days[_slot(likely_gap_days(one, other))]
    )
