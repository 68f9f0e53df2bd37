from datetime import UTC

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.engine.risk.examples import Records
from caselink.engine.risk.histories import gather
from tests.engine.risk.bookings import START, booking, histories

DAY = START.toordinal()


def records(bookings):
    return Records(gather(bookings, UTC))


@settings(max_examples=50)
@given(histories(), st.integers(0, 2000), st.integers(7, 800))
def test_outcomes_match_a_plain_search(history, after, horizon):
    day = (history[0].booked_at - START).days + after
    found = records([*history, booking(day + 1, charges=[(1, "drug")], person="Z")])
    within = [one for one in history if day < (one.booked_at - START).days <= day + horizon]
    levels = {charge.level for one in within for charge in one.charges}
    assert found.outcomes(found.on(DAY + day), horizon).tolist() == [[bool(levels), *(n in levels for n in (1, 2, 3))]]


def test_the_horizon_excludes_the_day_itself_and_includes_its_last():
    found = records([booking(0), booking(0, booking_id="again"), booking(30)])
    assert [found.outcomes(found.on(DAY), horizon)[0, 0] for horizon in (29, 30)] == [False, True]


def test_an_unfinished_horizon_is_marked_as_partly_seen():
    found = records([booking(0), booking(50), booking(100, person="P2")])
    examples = found.examples(found.at_bookings(DAY, DAY + 50), {}, horizon_days=100)
    assert examples.seen.tolist() == [1, 0.5]
    assert examples.wait[:, 0].tolist() == [0.5, np.inf]


def test_nobody_is_asked_about_because_a_later_booking_gave_their_age():
    found = records([booking(0, None), booking(50, 30)])
    assert (len(found.on(DAY + 49)), len(found.on(DAY + 50))) == (0, 1)


def test_stray_dates_do_not_lengthen_the_records():
    ordinary = [booking(day, person=f"P{day}") for day in range(1000)]
    placeholders = [booking(-40_000, person=f"old{number}") for number in range(50)]
    found = records([*ordinary, *placeholders, booking(1365, person="mistyped")])
    assert (found.first_day, found.last_day) == (DAY, DAY + 999)


def test_one_id_with_thousands_of_bookings_does_not_swamp_the_examples():
    found = records([booking(day) for day in range(3000)])
    assert len(found.sample(DAY + 3000, np.random.default_rng(0))) < 120
