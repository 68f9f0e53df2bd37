import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from caselink.index.machine import with_room
from caselink.index.records import RECORD
from caselink.index.shortlist import keep_best


@given(st.lists(st.integers(-60, 20), max_size=300), st.integers(1, 200))
def test_the_best_are_kept_as_a_sort_would_keep_them(values, size):
    scores, best = np.array(values, np.float32), np.empty(size, np.int32)
    keep_best(np.arange(len(values), dtype=np.int32), scores, best)
    expected = sorted(np.argsort(-scores, kind="stable")[:size].tolist())
    assert best.tolist() == expected + [-1] * (size - len(expected))


def test_a_record_is_one_cache_line_and_starts_on_one():
    assert RECORD.itemsize == 64
    assert with_room(np.zeros(0, RECORD), 1000).ctypes.data % 64 == 0
