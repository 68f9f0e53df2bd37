"""What a solved candidate gains from the rest of its series being on the same shortlist."""

from typing import NamedTuple

import numpy as np

from caselink.index.machine import compiled, in_place, inlined
from caselink.index.shortlist import SHORTLIST

_SLOTS = 8 * SHORTLIST  # Mostly empty, so that a name is nearly always in the first place tried.
_SERIES = np.dtype([("name", "u4"), ("size", "i4"), ("best", "f4"), ("second", "f4")], align=True)


class Tally(NamedTuple):
    """What `support` works in."""

    series: np.ndarray
    """A hash table, in which a size of 0 marks a free slot."""
    slots: np.ndarray
    """Each candidate's, or -1."""


@compiled
def room_for_tally() -> Tally:
    """Blank, as `support` leaves it."""
    return Tally(np.zeros(_SLOTS, _SERIES), np.empty(SHORTLIST, np.int64))


@inlined
def _slot(series: np.ndarray, name: np.uint32) -> np.int64:
    slot = np.int64(name >> 1) & (_SLOTS - 1)
    while (series[slot]["size"] != 0) & (series[slot]["name"] != name):
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@in_place
def support(
    extras: np.ndarray, arrivals: np.ndarray, scores: np.ndarray, solved_before: int, tally: Tally, found: np.ndarray
) -> None:
    """Fills `found` (candidates, 2): the best rough score among the rest of a series, and the root of their number."""
    (series, slots), lowest = tally, np.float32(np.inf)
    for score in scores[: len(arrivals)]:
        lowest = score if score < lowest else lowest
    for rank, arrival in enumerate(arrivals):
        name, score, slots[rank] = extras[np.uint64(arrival)]["series"], scores[rank] - lowest, -1
        if name and arrival < solved_before:
            slots[rank] = _slot(series, name)
            one = series[slots[rank]]
            one["name"], one["size"] = name, one["size"] + 1
            one["second"], one["best"] = max(one["second"], min(one["best"], score)), max(one["best"], score)
    for rank, slot in enumerate(slots[: len(arrivals)]):
        if slot >= 0:
            one = series[slot]
            found[rank, 0] = one["second"] if one["best"] == scores[rank] - lowest else one["best"]
            found[rank, 1] = np.sqrt(np.float32(one["size"] - 1))
    for slot in slots[: len(arrivals)]:
        one = series[max(slot, 0)]
        one["size"], one["best"], one["second"] = 0, 0, 0
