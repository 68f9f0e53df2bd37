"""A sorted list of (key, arrival) pairs that takes insertions anywhere at nearly constant cost.

The pairs lie in leaves of fixed size, and a directory lists the leaves in order. What a scan returns depends only on
the pairs held, never on the order in which they came.
"""

from typing import NamedTuple

import numpy as np

from caselink.index.machine import Whole, in_place, inlined, prefetch, with_room

LEAF = 256
_ARRIVALS_A_LINE = 16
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
        done = 0
        while (done := _insert(self.tree, keys, arrivals, done)) < len(keys):
            *arrays, counts = self.tree
            self.tree = Tree._make([*(with_room(array, len(array) + 1) for array in arrays), counts])

    def remove(self, keys: np.ndarray, arrivals: np.ndarray) -> None:
        """Removes pairs that were inserted, and leaves no trace of them."""
        _remove(self.tree, keys, arrivals)

    def used(self) -> Tree:
        """The tree without its spare room."""
        *arrays, counts = self.tree
        return Tree._make([*(array[: counts[1]] for array in arrays), counts])


@in_place
def seek(tree: Tree, key: Whole, arrival: Whole) -> tuple[int, int]:
    """The directory slot, and the position in its leaf, of the first pair that is not less than this one."""
    slot, span = 0, tree.counts[0]
    while span > 1:
        half = span >> 1
        entry = tree.directory[slot + half]
        slot += half * ((entry["key"] < key) | ((entry["key"] == key) & (entry["arrival"] <= arrival)))
        span -= half
    leaf = tree.directory[slot]["leaf"]
    position, span = 0, tree.leaves[leaf]["size"] + 1
    while span > 1:
        half = span >> 1
        found = tree.keys[leaf, position + half - 1]
        position += half * ((found < key) | ((found == key) & (tree.arrivals[leaf, position + half - 1] < arrival)))
        span -= half
    return slot, position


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
    position -= step < 0
    while True:
        leaf = tree.directory[slot]["leaf"]
        keys, arrivals, size = tree.keys[leaf], tree.arrivals[leaf], tree.leaves[leaf]["size"]
        if 0 <= slot + step < tree.counts[0] and wanted - count > LEAF // 4:
            ahead = tree.arrivals[tree.directory[slot + step]["leaf"]]
            for line in range(0, LEAF, _ARRIVALS_A_LINE):
                prefetch(ahead, line)
        if tree.leaves[leaf]["earliest"] < stop and 0 <= position < size:
            # Most leaves lie within the range, and then their keys need not be fetched.
            inside = low <= keys[position if step > 0 else 0] and keys[size - 1 if step > 0 else position] <= high
            while 0 <= position < size:
                if count == wanted or not (inside or low <= keys[np.uint64(position)] <= high):
                    return count, tree.keys[last_leaf, last_position]
                arrival = arrivals[np.uint64(position)]
                if first <= arrival < stop:
                    found[np.uint64(count)] = arrival
                    count, last_leaf, last_position = count + 1, leaf, position
                position += step
        if tree.directory[slot]["key"] < low if step < 0 else tree.directory[slot]["key"] > high:
            return count, tree.keys[last_leaf, last_position]
        slot += step
        if slot < 0 or slot == tree.counts[0]:
            return count, tree.keys[last_leaf, last_position]
        position = 0 if step > 0 else tree.leaves[tree.directory[slot]["leaf"]]["size"] - 1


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
    for later in range(used, slot + 1, -1):
        tree.directory[later] = tree.directory[later - 1]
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


@in_place
def _insert(tree: Tree, keys: np.ndarray, arrivals: np.ndarray, start: int) -> int:
    """Returns how far it got before it ran out of leaves."""
    for pair in range(start, len(keys)):
        key, arrival = keys[pair], np.int64(arrivals[pair])
        if key < 0:
            continue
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
        for later in range(state["size"], position, -1):
            target, source = np.uint64(later), np.uint64(later - 1)
            leaf_keys[target], leaf_arrivals[target] = leaf_keys[source], leaf_arrivals[source]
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
