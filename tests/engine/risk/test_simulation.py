from caselink.engine.risk.simulation import simulate_bookings
from caselink.schemas.parsing import parse_booking


def test_bookings_are_valid_distinct_in_time_order_and_seeded(simulated):
    assert [parse_booking(one.to_json()) for one in simulated] == simulated == list(simulate_bookings(1200))
    assert simulated == sorted(simulated, key=lambda one: one.booked_at)
    assert len({one.booking_id for one in simulated}) == len(simulated)
    assert len({one.person_id for one in simulated}) == 1200
    assert list(simulate_bookings(1)) != list(simulate_bookings(1, seed=1))
