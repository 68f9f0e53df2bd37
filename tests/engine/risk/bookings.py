"""Bookings written briefly."""

from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

from caselink.schemas.events import Booking, Charge

START = datetime(2020, 1, 1, 12, tzinfo=UTC)


def booking(day, age=30, charges=((2, "theft"),), person="P1", booking_id=None, **fields):
    """`day` counts from START."""
    return Booking(
        person_id=person,
        booking_id=booking_id or f"B{day}",
        booked_at=START + timedelta(days=day),
        age=age,
        charges=[Charge(level=level, category=category) for level, category in charges],
        **fields,
    )


@st.composite
def histories(draw):
    """One adult's bookings in time order, sometimes more than a sequence holds."""
    charge = st.tuples(st.integers(1, 3), st.sampled_from(["theft", "drug", "traffic", "never seen"]))
    days = sorted(draw(st.sets(st.integers(0, 2000), min_size=1, max_size=16)))
    age = draw(st.integers(18, 100))
    return [booking(day, age + day // 365, draw(st.lists(charge, min_size=1, max_size=4))) for day in days]
