import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.index.sorted_keys import LEAF, SortedKeys, scan, seek, seek_many


def scanned(keys, key, step, low, high, among, most):
    found = np.empty(most, np.int32)
    count, _ = scan(keys.tree, *seek(keys.tree, key, 0), step, low, high, among.start, among.stop, found)
    return found[:count].tolist()


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([1, 7, 10_000]), st.booleans(), st.sampled_from([0, 0.3, 0.97, 1]))
def test_scans_agree_with_a_sorted_list_whatever_came_and_went(seed, distinct, in_order, removed):
    random = np.random.default_rng(seed)
    values = random.integers(0, distinct, 8 * LEAF)
    values = np.sort(values) if in_order else values
    arrivals, keys = np.arange(len(values)), SortedKeys()
    keys.insert(values, arrivals)
    gone = random.permutation(arrivals)[: int(removed * len(values))]
    keys.remove(values[gone], gone)
    back = gone[::5].copy()
    keys.insert(values[back], back)
    held = sorted((int(values[arrival]), int(arrival)) for arrival in {*arrivals} - {*gone} | {*back})

    sought, places = random.integers(0, distinct, 20), np.empty((20, 2), np.int64)
    seek_many(keys.tree, sought, LEAF, places)
    assert places.tolist() == [list(seek(keys.tree, key, LEAF)) for key in sought]

    for _ in range(10):
        low, key, high = sorted(random.integers(0, distinct, 3).tolist())
        first, stop = sorted(random.integers(len(values) + 1, size=2).tolist())
        among, most = range(first * int(random.integers(2)), stop), int(random.integers(random.choice([9, 3 * LEAF])))
        after = [arrival for value, arrival in held if key <= value <= high and arrival in among]
        before = [arrival for value, arrival in reversed(held) if low <= value < key and arrival in among]
        assert scanned(keys, key, 1, low, high, among, most) == after[:most]
        assert scanned(keys, key, -1, low, high, among, most) == before[:most]


def test_removed_keys_leave_no_trace():
    values, arrivals, keys = np.arange(1, 5 * LEAF) * 1_000_003, np.arange(1, 5 * LEAF), SortedKeys()
    keys.insert(values, arrivals)
    keys.remove(values[LEAF:], arrivals[LEAF:])
    assert {*keys.tree.keys.ravel(), *keys.tree.directory["key"]} == {0, *values[:LEAF]}


def test_keys_in_time_order_fill_their_leaves():
    keys = SortedKeys()
    keys.insert(np.arange(100 * LEAF), np.arange(100 * LEAF))
    assert keys.tree.counts[1] <= 110
