"""A sorted list of (key, arrival) pairs that takes insertions anywhere at nearly constant cost.

The pairs lie in leaves of fixed size, and a directory lists the leaves in order. What a scan returns depends only on
the pairs held, never on the order in which they came.
"""

from typing import NamedTuple

import numpy as np

from caselink.index.machine import Whole, in_place, inlined, make_gap, prefetch, with_room

LEAF = 256
_HALVES = (128, 64, 32, 16, 8, 4, 2, 1, 1)  # The steps of a search in a leaf, which can end just past a full one.
_ARRIVALS_A_LINE = 16
_SOUGHT_AT_ONCE = 32
_NO_ARRIVAL = np.iinfo(np.int32).max

# `key` and `arrival` are the leaf's first pair. `earliest` is at most its least arrival.
_ENTRY = np.dtype([("key", "i8"), ("arrival", "i4"), ("leaf", "i4")])
_LEAF_STATE = np.dtype([("size", "i4"), ("earliest", "i4")])


class Tree(NamedTuple):
    """The arrays of a sorted list. Directory entries past those in use name leaves that were emptied."""

    directory: np.ndarray
    leaves: np.ndarray
    keys: np.ndarray
    arrivals: np.ndarray
    counts: np.ndarray
    """Leaves in use, and leaves ever used."""


class SortedKeys:
    """Owns a tree and its memory."""

    def __init__(self, tree: Tree | None = None) -> None:
        self.tree = tree or Tree(
            np.zeros(1, _ENTRY),
            np.zeros(1, _LEAF_STATE),
            np.zeros((1, LEAF), np.int64),
            np.zeros((1, LEAF), np.int32),
            np.ones(2, np.int64),
        )

    def insert(self, keys: np.ndarray, arrivals: np.ndarray) -> None:
        """Adds pairs. A negative key is passed over."""
        done, places = 0, np.empty((_SOUGHT_AT_ONCE, 2), np.int64)
        while (done := _insert(self.tree, keys, arrivals, done, places)) < len(keys):
            *arrays, counts = self.tree
            self.tree = Tree._make([*(with_room(array, len(array) + 1) for array in arrays), counts])

    def remove(self, keys: np.ndarray, arrivals: np.ndarray) -> None:
        """Removes pairs that were inserted, and leaves no trace of them."""
        _remove(self.tree, keys, arrivals)

    def used(self) -> Tree:
        """The tree without its spare room."""
        *arrays, counts = self.tree
        return Tree._make([*(array[: counts[1]] for array in arrays), counts])


@inlined
def _slot_step(tree: Tree, slot: Whole, half: int, key: Whole, arrival: Whole) -> int:
    entry = tree.directory[np.uint64(slot + half)]
    return int(half * ((entry["key"] < key) | ((entry["key"] == key) & (entry["arrival"] <= arrival))))


@inlined
def _position_step(tree: Tree, leaf: Whole, position: Whole, half: int, key: Whole, arrival: Whole) -> int:
    row, column = np.uint64(leaf), np.uint64(position + half - 1)
    found = tree.keys[row, column]
    before = found < key
    if found == key:  # Seldom, so the arrivals need not be fetched.
        before = tree.arrivals[row, column] < arrival
    return int(half * (before & (position + half <= tree.leaves[row]["size"])))


@inlined
def _position(tree: Tree, leaf: Whole, key: Whole, arrival: Whole) -> int:
    position = 0
    for half in _HALVES:
        position += _position_step(tree, leaf, position, half, key, arrival)
    return position


@in_place
def seek(tree: Tree, key: Whole, arrival: Whole) -> tuple[int, int]:
    """The directory slot, and the position in its leaf, of the first pair that is not less than this one."""
    slot, span = 0, tree.counts[0]
    while span > 1:
        slot, span = slot + _slot_step(tree, slot, span >> 1, key, arrival), span - (span >> 1)
    return slot, _position(tree, tree.directory[slot]["leaf"], key, arrival)


@in_place
def seek_many(tree: Tree, keys: np.ndarray, arrival: Whole, places: np.ndarray) -> None:
    """`seek` for each key, into `places` (keys, 2). The searches go in step, so that their waits for memory overlap."""
    for index in range(len(keys)):
        places[index, 0] = places[index, 1] = 0
    span = tree.counts[0]
    while span > 1:
        for index, key in enumerate(keys):
            places[index, 0] += _slot_step(tree, places[index, 0], span >> 1, key, arrival)
        span -= span >> 1
    for half in _HALVES:
        for index, key in enumerate(keys):
            leaf = tree.directory[np.uint64(places[index, 0])]["leaf"]
            places[index, 1] += _position_step(tree, leaf, places[index, 1], half, key, arrival)


@inlined
def fetch_before(tree: Tree, slot: int, position: int, count: int) -> None:
    """Starts fetching what a scan backwards from here will read first."""
    for _ in range(2 if slot else 1):
        leaf = tree.directory[slot]["leaf"]
        arrivals = tree.arrivals[leaf]
        prefetch(tree.keys[leaf], max(position - count, 0))
        for line in range(max(position - count, 0) & -_ARRIVALS_A_LINE, position, _ARRIVALS_A_LINE):
            prefetch(arrivals, line)
        if (count := count - position) <= 0 or not slot:
            return
        slot -= 1
        position = tree.leaves[tree.directory[slot]["leaf"]]["size"]


@inlined
def _copy(arrivals: np.ndarray, position: int, step: int, first: Whole, stop: int, found: np.ndarray) -> bool:
    """Fills `found` in one sweep of vector instructions, and says whether all were in [first, stop)."""
    least, most = np.int32(_NO_ARRIVAL), np.int32(0)
    for index in range(len(found)):
        arrival = found[index] = arrivals[np.uint64(position + index if step > 0 else position - index)]
        least, most = min(least, arrival), max(most, arrival)
    return bool(first <= least and most < stop)


@inlined
def _outside(key: Whole, low: Whole, high: Whole) -> bool:
    return bool((key < low) | (key > high))


@inlined
def _within(keys: np.ndarray, position: int, step: int, run: int, low: Whole, high: Whole) -> int:
    """How many of the next `run` keys are in [low, high]."""
    if _outside(keys[position], low, high):
        return 0
    if not _outside(keys[position + step * (run - 1)], low, high):
        return run
    count = 1
    while not _outside(keys[np.uint64(position + step * count)], low, high):
        count += 1
    return count


@in_place
def scan(
    tree: Tree,
    slot: int,
    position: int,
    step: int,
    low: Whole,
    high: Whole,
    first: Whole,
    stop: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Fills `found` with arrivals in [first, stop), going one way from a `seek` while the keys stay in [low, high].

    Returns how many it found, and the key of the last if it found any.
    """
    count, last_leaf, last_position, wanted = 0, 0, 0, len(found)
    while True:
        leaf = tree.directory[slot]["leaf"]
        keys, arrivals = tree.keys[leaf], tree.arrivals[leaf]
        # Most leaves lie within the range, and then their keys need not be read.
        if step < 0:
            ends = slot == 0 or tree.directory[slot]["key"] < low
            left, position = position, position - 1
        else:
            ends = slot + 1 == tree.counts[0] or tree.directory[slot + 1]["key"] > high
            left = tree.leaves[leaf]["size"] - position
        left *= tree.leaves[leaf]["earliest"] < stop
        run = min(left, wanted - count)
        within = _within(keys, position, step, run, low, high) if ends and run else run
        if within < run:
            left = run = within
        if run and _copy(arrivals, position, step, first, stop, found[count : count + run]):
            count, last_leaf, last_position, left = count + run, leaf, position + step * (run - 1), 0
        while left and count < wanted and not (ends and _outside(keys[np.uint64(position)], low, high)):
            if first <= arrivals[np.uint64(position)] < stop:
                found[np.uint64(count)] = arrivals[np.uint64(position)]
                count, last_leaf, last_position = count + 1, leaf, position
            position, left = position + step, left - 1
        slot += step
        if ends or count == wanted:
            return count, tree.keys[last_leaf, last_position]
        position = 0 if step > 0 else tree.leaves[tree.directory[slot]["leaf"]]["size"]


@inlined
def _note_first_pair(tree: Tree, slot: int) -> None:
    entry = tree.directory[slot]
    entry["key"], entry["arrival"] = tree.keys[entry["leaf"], 0], tree.arrivals[entry["leaf"], 0]


@inlined
def _split(tree: Tree, slot: int, kept: int) -> None:
    used = tree.counts[0]
    if used == tree.counts[1]:
        tree.directory[used]["leaf"] = used
        tree.counts[1] += 1
    old, new = tree.directory[slot]["leaf"], tree.directory[used]["leaf"]
    make_gap(tree.directory, slot + 1, used)
    tree.directory[slot + 1]["leaf"] = new
    tree.counts[0] += 1
    tree.leaves[old]["size"], tree.leaves[new]["size"] = kept, LEAF - kept
    tree.leaves[new]["earliest"] = _NO_ARRIVAL
    for position in range(kept, LEAF):
        arrival = tree.arrivals[old, position]
        tree.keys[new, position - kept], tree.arrivals[new, position - kept] = tree.keys[old, position], arrival
        tree.keys[old, position] = tree.arrivals[old, position] = 0
        tree.leaves[new]["earliest"] = min(tree.leaves[new]["earliest"], arrival)
    _note_first_pair(tree, slot + 1)


@inlined
def _belongs(tree: Tree, leaf: Whole, position: Whole, key: Whole) -> bool:
    keys = tree.keys[leaf]
    return bool(0 < position < tree.leaves[leaf]["size"] and keys[position - 1] < key < keys[position])


@in_place
def _insert(tree: Tree, keys: np.ndarray, arrivals: np.ndarray, start: int, places: np.ndarray) -> int:
    """Returns how far it got before it ran out of leaves."""
    for pair in range(start, len(keys)):
        key, arrival = keys[pair], np.int64(arrivals[pair])
        turn = (pair - start) % _SOUGHT_AT_ONCE
        if turn == 0:
            seek_many(tree, keys[pair : pair + len(places)], arrival, places)
        if key < 0:
            continue
        slot, position = places[turn, 0], places[turn, 1]
        if not _belongs(tree, tree.directory[slot]["leaf"], position, key):  # An insertion since has moved its place.
            slot, position = seek(tree, key, arrival)
        if tree.leaves[tree.directory[slot]["leaf"]]["size"] == LEAF:
            if tree.counts[0] == len(tree.directory):
                return pair
            # Most pairs come in time order, so a cut at the new pair leaves a full leaf behind.
            kept = min(max(position, LEAF // 2), LEAF - LEAF // 16)
            _split(tree, slot, kept)
            if position > kept:
                slot, position = slot + 1, position - kept
        leaf = tree.directory[slot]["leaf"]
        state, leaf_keys, leaf_arrivals = tree.leaves[leaf], tree.keys[leaf], tree.arrivals[leaf]
        make_gap(leaf_keys, position, state["size"])
        make_gap(leaf_arrivals, position, state["size"])
        leaf_keys[position], leaf_arrivals[position] = key, arrival
        state["size"] += 1
        state["earliest"] = min(state["earliest"], arrival)
        _note_first_pair(tree, slot)
    return len(keys)


@in_place
def _remove(tree: Tree, keys: np.ndarray, arrivals: np.ndarray) -> None:
    for pair in range(len(keys)):
        if keys[pair] < 0:
            continue
        slot, position = seek(tree, keys[pair], np.int64(arrivals[pair]))
        leaf = tree.directory[slot]["leaf"]
        size = tree.leaves[leaf]["size"] = tree.leaves[leaf]["size"] - 1
        for later in range(position, size):
            tree.keys[leaf, later], tree.arrivals[leaf, later] = (
                tree.keys[leaf, later + 1],
                tree.arrivals[leaf, later + 1],
            )
        tree.keys[leaf, size] = tree.arrivals[leaf, size] = 0
        _note_first_pair(tree, slot)
        if size == 0 and tree.counts[0] > 1:
            tree.counts[0] -= 1
            for later in range(slot, tree.counts[0]):
                tree.directory[later] = tree.directory[later + 1]
            tree.directory[tree.counts[0]]["leaf"] = leaf
            _note_first_pair(tree, tree.counts[0])
