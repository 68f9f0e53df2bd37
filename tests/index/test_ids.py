import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from caselink.index.ids import ReportIds, spell


@given(st.lists(st.text(min_size=1, max_size=256), unique=True, max_size=30), st.data())
def test_any_ids_are_found_both_ways_until_removed(names, data):
    kept = data.draw(st.integers(0, len(names)))
    ids, arrivals = ReportIds(), 3 * np.arange(len(names))
    ids.add(spell(names), arrivals, 3 * len(names))
    ids.remove(arrivals[kept:])
    assert ids.find(spell(names)).tolist() == [*arrivals[:kept], *[-1] * (len(names) - kept)]
    assert ids.names(arrivals) == [*names[:kept], *[None] * (len(names) - kept)]
    assert ids.names([1, -1, 10**6]) == [None] * 3


def test_ids_that_come_and_go_take_no_more_room_than_those_held():
    names = [f"report {number}" for number in range(50)]
    ids, arrivals = ReportIds(), np.arange(50)
    ids.add(spell(names), arrivals, 50)
    once = ids.text_used
    for turn in range(500):
        row = slice(turn % 50, turn % 50 + 1)
        ids.remove(arrivals[row])
        ids.add(spell(names[row]), arrivals[row], 50)
        assert ids.text_used < 2 * once
    assert ids.names(arrivals) == names and ids.find(spell(names)).tolist() == arrivals.tolist()
