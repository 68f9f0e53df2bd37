"""From a couple of thousand retrieved reports to the few worth rescoring, by a rough score."""

from typing import NamedTuple

import numpy as np

from caselink.index.channels import LEVELS, Among, gather, room_for_searches
from caselink.index.latent import BLOCK
from caselink.index.machine import compiled, in_place, inlined, prefetch
from caselink.index.records import Encoded, latent_distance
from caselink.index.rough import Rough, rough_score
from caselink.index.sorted_keys import Tree

SHORTLIST = 128
_SCORE_LEVELS = 1024
_LOOKAHEAD = 48


class Shortlists(NamedTuple):
    """The best SHORTLIST come first, in no particular order, so that a longer list can be scored as the usual one."""

    arrivals: np.ndarray
    """(reports, size); -1 pads."""
    crowding: np.ndarray
    """(reports, LEVELS + 1): see `channels.gather`."""


@in_place
def _distinct(pool: np.ndarray, seen: np.ndarray) -> int:
    """Moves the first copy of each arrival to the front. `seen` has a bit an arrival, all clear before and after."""
    count = 0
    for arrival in pool:
        word, bit = np.uint64(arrival >> 3), np.uint8(1 << (arrival & 7))
        pool[np.uint64(count)] = arrival
        count += (seen[word] & bit) == 0
        seen[word] |= bit
    for arrival in pool[:count]:
        seen[np.uint64(arrival >> 3)] = 0
    return count


@in_place
def _score(rough: Rough, record: np.void, extra: np.void, held: Encoded, pool: np.ndarray, scores: np.ndarray) -> int:
    """Scores the pool, drops reports of the same incident, and returns how many are left."""
    count, last, records = 0, len(pool) - 1, held.records
    for arrival in pool[:_LOOKAHEAD]:
        prefetch(records, arrival)
    for position, arrival in enumerate(pool):
        prefetch(records, pool[np.uint64(min(position + _LOOKAHEAD, last))])
        other = records[np.uint64(arrival)]
        pool[np.uint64(count)], scores[np.uint64(count)] = arrival, rough_score(rough, record, other)
        count += (record["incident"] == 0) | (record["incident"] != other["incident"])
    for position in range(count if rough.latent_alone else 0):
        scores[position] = -latent_distance(extra, held.extras[pool[position]])
    return count


@inlined
def _in_order(score: np.float32) -> np.int32:
    """An integer that sorts as the score does. Unlike floats, integers may be compared many at a time."""
    bits = np.float32(score).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inlined
def _at_least(levels: np.ndarray, cut: int) -> np.int32:
    count = np.int32(0)
    for index in range(len(levels)):
        count = np.int32(count + (levels[index] >= np.int16(cut)))
    return count


@compiled
def keep_best(pool: np.ndarray, scores: np.ndarray, best: np.ndarray) -> None:
    """Fills `best` without sorting: halving finds the cut between levels, and the first retrieved win ties at it."""
    least, most = _in_order(np.float32(np.inf)), _in_order(np.float32(-np.inf))
    for index in range(len(scores)):
        least, most = min(least, _in_order(scores[index])), max(most, _in_order(scores[index]))
    lowest = np.int32(_in_order(np.int32(least).view(np.float32))).view(np.float32)
    highest = np.int32(_in_order(np.int32(most).view(np.float32))).view(np.float32)
    scale = np.float32(_SCORE_LEVELS - 1) / (highest - lowest + np.float32(1e-3))
    levels = np.empty(len(scores), np.int16)
    for index in range(len(scores)):
        levels[index] = np.int32((scores[index] - lowest) * scale)
    cut, half = 0, _SCORE_LEVELS // 2
    while half:
        cut, half = cut + half * int(_at_least(levels, cut + half) >= len(best)), half // 2
    room, kept = len(best) - _at_least(levels, cut + 1), 0
    for position in range(len(levels)):
        level = int(levels[position])
        if level == cut and room:
            level, room = level + 1, room - 1
        if kept == len(best):
            break
        best[np.uint64(kept)] = pool[position]
        kept += level > cut
    for position in range(kept, len(best)):
        best[position] = -1


@in_place
def _without(pool: np.ndarray, scores: np.ndarray, taken: np.ndarray) -> int:
    """Closes the pool up over the arrivals `taken` from it, which are in its order. Returns how many are left."""
    count = 0
    for position, arrival in enumerate(pool):
        if position - count == len(taken) or arrival != taken[position - count]:
            pool[count], scores[count] = arrival, scores[position]
            count += 1
    return count


@compiled
def shortlist(
    held: Encoded,
    tree: Tree,
    seen: np.ndarray,
    reports: Encoded,
    first: int,
    stops: np.ndarray,
    latest_minutes: np.ndarray,
    alike: np.ndarray,
    depths: np.ndarray,
    newest: int,
    rough: Rough,
    pool: np.ndarray,
    size: int,
) -> Shortlists:
    """The best `size` for each report among arrivals in [first, stop).

    They come from the sorted list, the latent index (`alike`), and the `newest` arrivals, which take in the block that
    the latent index doesn't see yet.
    """
    lists = Shortlists(np.empty((len(stops), size), np.int32), np.empty((len(stops), LEVELS + 1), np.float32))
    scores, searches = np.empty(len(pool), np.float32), room_for_searches()
    for index, record in enumerate(reports.records):
        stop, extra = stops[index], reports.extras[index]
        among = Among(first, stop, latest_minutes[(stop - 1) // BLOCK] if stop else 0)
        count = gather(tree, record, extra, among, depths, searches, pool, lists.crowding[index])
        for arrival in alike[index]:
            pool[count] = arrival
            count += arrival >= first and extra["behaviour_count"] > 0
        for arrival in range(max(first, stop - max(newest, stop % BLOCK)), stop):
            pool[count] = arrival
            count += held.extras[arrival]["present"]
        count = _score(rough, record, extra, held, pool[: _distinct(pool[:count], seen)], scores)
        usual, more = lists.arrivals[index, :SHORTLIST], lists.arrivals[index, SHORTLIST:]
        keep_best(pool[:count], scores[:count], usual)
        if len(more):
            count = _without(pool[:count], scores, usual)
            keep_best(pool[:count], scores[:count], more)
    return lists
