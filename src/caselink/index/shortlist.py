"""From a couple of thousand retrieved reports to the few worth rescoring, by a rough score."""

from typing import NamedTuple

import numpy as np

from caselink.index.channels import LEVELS, Among, gather
from caselink.index.latent import BLOCK
from caselink.index.machine import compiled, in_place, prefetch
from caselink.index.records import Encoded, latent_distance
from caselink.index.rough import Rough, rough_score
from caselink.index.sorted_keys import Tree

SHORTLIST = 128
_BINS = 1024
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


@compiled
def keep_best(pool: np.ndarray, scores: np.ndarray, best: np.ndarray) -> None:
    """Fills `best` without sorting: a histogram finds the cut, and the first retrieved win ties at it."""
    lowest, highest = np.float32(np.inf), np.float32(-np.inf)
    for score in scores:
        lowest, highest = score if score < lowest else lowest, score if score > highest else highest
    scale = np.float32(_BINS - 1) / (highest - lowest + np.float32(1e-3))
    counts = np.zeros(_BINS, np.int32)
    for score in scores:
        counts[np.uint32((score - lowest) * scale)] += 1
    cut, room = _BINS - 1, len(best)
    while cut and counts[cut] < room:
        cut, room = cut - 1, room - counts[cut]
    kept = 0
    for position, score in enumerate(scores):
        level = int((score - lowest) * scale)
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
    scores = np.empty(len(pool), np.float32)
    for index, record in enumerate(reports.records):
        stop, extra = stops[index], reports.extras[index]
        among = Among(first, stop, latest_minutes[(stop - 1) // BLOCK] if stop else 0)
        count = gather(tree, record, extra, among, depths, pool, lists.crowding[index])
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
