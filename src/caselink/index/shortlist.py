"""From a couple of thousand retrieved reports to the few worth rescoring, by a rough score."""

from typing import NamedTuple

import numpy as np

from caselink.index.channels import LEVELS, Among, gather, room_for_searches
from caselink.index.latent import BLOCK
from caselink.index.machine import at_least, compiled, count_bits, in_place, inlined
from caselink.index.records import Encoded, latent_distance
from caselink.index.rough import Rough, room_for_scores, rough_scores
from caselink.index.sorted_keys import Tree

SHORTLIST = 128
_SCORE_LEVELS = 1024
_AT_ONCE = 64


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
def _of_other_incidents(incident: np.uint64, records: np.ndarray, pool: np.ndarray, scores: np.ndarray) -> int:
    """Closes the pool up over the reports of one incident, and returns how many are left."""
    count = 0
    for position, arrival in enumerate(pool):
        pool[np.uint64(count)], scores[np.uint64(count)] = arrival, scores[position]
        count += records[np.uint64(arrival)]["incident"] != incident
    return count


@inlined
def _in_order(score: np.float32) -> np.int32:
    """An integer that sorts as the score does. Unlike floats, integers may be compared many at a time."""
    bits = np.float32(score).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inlined
def _reaching(levels: np.ndarray, cut: int) -> int:
    count = 0
    for start in range(0, len(levels), _AT_ONCE):
        count += count_bits(at_least(levels, start, cut))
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
    levels = np.full(-(-len(scores) // _AT_ONCE) * _AT_ONCE, -1, np.int16)
    for index in range(len(scores)):
        levels[index] = np.int32((scores[index] - lowest) * scale)
    cut, half = 0, _SCORE_LEVELS // 2
    while half:
        cut, half = cut + half * (_reaching(levels, cut + half) >= len(best)), half // 2
    ties, kept = len(best) - _reaching(levels, cut + 1), 0
    for start in range(0, len(levels), _AT_ONCE):
        bits = at_least(levels, start, cut)
        while bits:
            lower = bits - np.uint64(1)
            position, bits = start + count_bits(lower & ~bits), bits & lower
            ties -= levels[position] == cut
            if levels[position] > cut or ties >= 0:
                best[kept], kept = pool[position], kept + 1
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
    scores, searches, room = np.empty(len(pool), np.float32), room_for_searches(), room_for_scores()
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
        count = _distinct(pool[:count], seen)
        rough_scores(rough, record, held.records, pool[:count], room, scores)
        for position in range(count if rough.latent_alone else 0):
            scores[position] = -latent_distance(extra, held.extras[pool[position]])
        if record["incident"]:
            count = _of_other_incidents(record["incident"], held.records, pool[:count], scores)
        usual, more = lists.arrivals[index, :SHORTLIST], lists.arrivals[index, SHORTLIST:]
        keep_best(pool[:count], scores[:count], usual)
        if len(more):
            count = _without(pool[:count], scores, usual)
            keep_best(pool[:count], scores[:count], more)
    return lists
