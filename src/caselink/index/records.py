"""A report as the index holds it."""

from typing import NamedTuple

import numpy as np

from caselink.index.machine import bytes_apart, dot_bytes, inlined

LATENT_WIDTH = 8
STYLE_WIDTH = 16
STYLE_STEP = 1 / 16
STYLE_LIMIT = 5.0
"""The most that style can say, in log-odds. Real styles have heavier tails than the model of them."""
RARE_KEYS = 2
MINUTES_A_DAY = 1440

# All that the first, rough comparison reads, in one cache line.
RECORD = np.dtype(
    [
        ("x", "f4"),  # Kilometres from the model's centre; NaN where the place is unknown.
        ("y", "f4"),
        ("z", "f4"),
        ("minute", "i4"),  # The middle of the time window, counted from the earliest date allowed.
        ("window_minutes", "i4"),
        ("style_bias", "f4"),  # This report's own part of the style likelihood ratio; 0 with no behaviours.
        ("style", "i1", STYLE_WIDTH),  # In steps of STYLE_STEP.
        ("quirks", "u8", 2),  # A bit for each of the few behaviours that the style least predicted.
        ("incident", "u8"),  # A hash, or 0.
    ],
    align=True,
)

# What only shortlisted reports are asked for.
EXTRA = np.dtype(
    [
        ("first_behaviour", "i8"),
        ("latent", "i1", LATENT_WIDTH),
        ("series", "u4"),  # A hash of the solved series, or 0.
        ("surprise", "f4"),  # Summed over the behaviours.
        ("behaviour_count", "u2"),
        ("rare", "u2", RARE_KEYS),  # The most surprising behaviours, plus one; 0 pads.
        ("present", "?"),
    ],
    align=True,
)


class Encoded(NamedTuple):
    """Reports as arrays. A report's behaviours are a slice of the last two, given by its `extras`."""

    records: np.ndarray
    extras: np.ndarray
    behaviours: np.ndarray
    """Positions in the vocabulary, uint16."""
    surprises: np.ndarray
    """How little the report's style predicted each behaviour, as a uint8 level from 1."""

    @classmethod
    def blank(cls, reports: int = 0, behaviours: int = 0) -> "Encoded":
        return cls(
            np.zeros(reports, RECORD), np.zeros(reports, EXTRA), np.zeros(behaviours, "u2"), np.zeros(behaviours, "u1")
        )

    def rows(self, chosen: slice | np.ndarray) -> "Encoded":
        """Some of the reports."""
        return Encoded(self.records[chosen], self.extras[chosen], self.behaviours, self.surprises)

    def spans(self) -> list[slice]:
        """Where each report's behaviours and surprises lie."""
        extents = self.extras[["first_behaviour", "behaviour_count"]].tolist()
        return [slice(start, start + count) for start, count in extents]


def straight_km(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The straight lines between two arrays of records; NaN where a place is unknown."""
    lengths: np.ndarray = np.sqrt(sum((ones[axis] - others[axis]) ** 2 for axis in "xyz"))
    return lengths


@inlined
def squared_km(one: np.void, other: np.void) -> np.float32:
    """The squared straight line between two records; NaN where a place is unknown."""
    east, north, up = one["x"] - other["x"], one["y"] - other["y"], one["z"] - other["z"]
    return east * east + north * north + up * up


@inlined
def likely_gap_days(one: np.void, other: np.void) -> np.float32:
    """About how long passed between two crimes. Overlapping windows don't mean the same moment."""
    middles = np.float32(abs(one["minute"] - other["minute"]))
    blur = np.float32(one["window_minutes"] + other["window_minutes"]) * np.float32(1 / 6)
    return (middles if middles > blur else blur) * np.float32(1 / MINUTES_A_DAY)


@inlined
def style_product(one: np.void, other: np.void) -> np.int32:
    """The dot product of two styles, in their steps."""
    return np.int32(dot_bytes(one["style"], other["style"]))


@inlined
def style_log_ratio(one: np.void, other: np.void, product: np.int32) -> np.float32:
    """How much likelier two styles are from one offender than from two. No behaviours is no evidence."""
    ratio = np.float32(product) * np.float32(STYLE_STEP**2) + one["style_bias"] + other["style_bias"]
    ratio = ratio if ratio < STYLE_LIMIT else np.float32(STYLE_LIMIT)
    return ratio if one["style_bias"] * other["style_bias"] != 0 else np.float32(0)


@inlined
def latent_distance(one: np.void, other: np.void) -> np.float32:
    """The paper's hybrid distance between two extras, Euclidean plus Manhattan, in the latent's steps."""
    squares, sizes = bytes_apart(one["latent"], other["latent"])
    return np.float32(np.sqrt(np.float32(squares)) + sizes)
