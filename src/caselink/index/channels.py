"""Retrieval by place, time and rare behaviour: slices of one sorted list.

A report is filed, in time order, under everywhere, under its grid cell at each of five sizes, and under its most
surprising behaviours. A search takes a fixed number from each list on both sides of its own time. So it reaches far
back nearby and a short way back far off, which is how a link's odds fall, and its cost doesn't grow with the case base.
"""

from typing import NamedTuple

import numpy as np

from caselink.index.machine import Whole, compiled, in_place, inlined, mix
from caselink.index.records import MINUTES_A_DAY, RARE_KEYS
from caselink.index.sorted_keys import Tree, fetch_before, scan, seek_many

CELL_KM = (0.2, 1.0, 5.0, 25.0, 125.0)
LEVELS = len(CELL_KM)
# A channel's position in `depths`, after the grid levels.
TIME, RARE = LEVELS, LEVELS + 1
LISTS_SEARCHED = (*[4] * LEVELS, 1, RARE_KEYS)
_LISTS = sum(LISTS_SEARCHED)
KEYS_A_REPORT = LEVELS + 1 + RARE_KEYS

_TIME_BITS = 24
_LAST_TICK = (1 << _TIME_BITS) - 1
_TICK_MINUTES = 15


class Among(NamedTuple):
    """The arrivals that a search may return: those in [first, stop)."""

    first: int
    stop: int
    latest_minute: int
    """None of them happened after this, which saves reading through the reports that came later."""


@inlined
def _key(channel: int, column: Whole, row: Whole, record: np.void) -> np.int64:
    name = mix(mix(mix(channel + 1) + np.uint64(column)) + np.uint64(row)) >> np.uint64(_TIME_BITS + 1)
    return np.int64(name) << _TIME_BITS | record["minute"] // _TICK_MINUTES


@inlined
def _cell(position_km: float, level: int, shift: float) -> np.int64:
    return np.int64(np.floor(position_km / CELL_KM[level] + shift))


@compiled
def filing_keys(records: np.ndarray, extras: np.ndarray) -> np.ndarray:
    """KEYS_A_REPORT keys for each report, in one flat array; -1 where it has no place or too few behaviours."""
    keys = np.empty(len(records) * KEYS_A_REPORT, np.int64)
    for index, record in enumerate(records):
        own = keys[index * KEYS_A_REPORT :]
        for level in range(LEVELS):
            own[level] = -1
            if not np.isnan(record["x"]):
                own[level] = _key(level, _cell(record["x"], level, 0), _cell(record["y"], level, 0), record)
        own[TIME] = _key(TIME, 0, 0, record)
        for rank in range(RARE_KEYS):
            behaviour = extras[index]["rare"][rank]
            own[RARE + rank] = _key(RARE, behaviour, 0, record) if behaviour else -1
    return keys


@in_place
def _around(
    tree: Tree, key: Whole, place: np.ndarray, record: np.void, among: Among, depth: int, found: np.ndarray
) -> tuple[int, float]:
    """Up to `depth` arrivals on each side of a key in its own list, and their rate a day: negative if it ran out."""
    first, stop, latest_minute = among
    low, high = key & ~_LAST_TICK, max(int(key), int(key & ~_LAST_TICK | latest_minute // _TICK_MINUTES))
    slot, position = place[0], place[1]
    count, ticks, cut_short = 0, 0, False
    for step in range(-1, 2, 2):
        taken, last_key = scan(tree, slot, position, step, low, high, first, stop, found[count : count + depth])
        if taken:
            count, ticks, cut_short = count + taken, ticks + abs(last_key - key), cut_short or taken == depth
    days = (max(ticks * _TICK_MINUTES, record["window_minutes"]) + _TICK_MINUTES) / MINUTES_A_DAY
    return count, count / days if cut_short else -count / days


class Searches(NamedTuple):
    """Room for the lists that one report searches."""

    channels: np.ndarray
    keys: np.ndarray
    places: np.ndarray


@compiled
def room_for_searches() -> Searches:
    """What `gather` works in."""
    return Searches(np.empty(_LISTS, np.int64), np.empty(_LISTS, np.int64), np.empty((_LISTS, 2), np.int64))


@inlined
def _plan(record: np.void, extra: np.void, searches: Searches) -> int:
    """Notes each list to search, the time channel first, and returns how many there are."""
    searches.channels[0], searches.keys[0], lists = TIME, _key(TIME, 0, 0, record), 1
    for level in range(0 if np.isnan(record["x"]) else LEVELS):
        for corner in range(4):
            column, row = _cell(record["x"], level, corner % 2 - 0.5), _cell(record["y"], level, corner // 2 - 0.5)
            searches.channels[lists], searches.keys[lists], lists = level, _key(level, column, row, record), lists + 1
    for behaviour in extra["rare"]:
        if behaviour:
            searches.channels[lists], searches.keys[lists], lists = RARE, _key(RARE, behaviour, 0, record), lists + 1
    return lists


@in_place
def gather(
    tree: Tree,
    record: np.void,
    extra: np.void,
    among: Among,
    depths: np.ndarray,
    searches: Searches,
    found: np.ndarray,
    crowding: np.ndarray,
) -> int:
    """Fills `found` with arrivals, repeats included, and returns how many.

    `crowding` (LEVELS + 1,) gets the crimes a day in the four cells nearest the report at each size, then everywhere.
    """
    lists, (channels, keys, places) = _plan(record, extra, searches), searches
    seek_many(tree, keys[:lists], among.stop, places)
    for index in range(1, lists):
        fetch_before(tree, places[index, 0], places[index, 1], depths[channels[index]])
    count, overall = _around(tree, keys[0], places[0], record, among, depths[TIME], found)
    overall, one_report = abs(overall) if count else 1.0, 1 / max(among.stop - among.first, 1)
    crowding[TIME] = overall
    for level in range(LEVELS):
        crowding[level] = overall * one_report
    for index in range(1, lists):
        channel = channels[index]
        taken, rate = _around(tree, keys[index], places[index], record, among, depths[channel], found[count:])
        count += taken
        if channel < LEVELS:  # A list that was read to its end gives an exact count; a longer one gives a rate.
            crowding[channel] += max(overall * taken * one_report, rate)
    return count
