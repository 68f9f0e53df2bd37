import pytest
from hypothesis import given
from hypothesis import strategies as st

from caselink.schemas.errors import CaselinkError, EventError
from caselink.workers.risk.changes import BUNDLE_CHANGES, Change, bundle, unbundle
from caselink.workers.risk.formats import CHANGES
from caselink.workers.risk.history import History
from caselink.workers.transport.interface import Record

ERASURE_DAY = 1000.0
KAFKA_RECORD_BYTES = 1_000_000


def booking(sent: int, booking_id="b1", text="first", booked_at=10.0, restore=False, person_id="p1") -> Change:
    return Change(person_id, booking_id, text, booked_at, [sent, 0, 0], restore, False, sent)


def erasure(sent: int, booking_id: str | None = None) -> Change:
    return Change("p1", booking_id, None, ERASURE_DAY, [sent, 0, 0], False, False, sent)


def after(*changes: Change) -> tuple[dict[str, str], list[bool | None]]:
    """What is held, and for each change whether it altered that (None: refused). Saved and loaded at every step."""
    history, outcomes = History(), []
    for change in changes:
        try:
            outcomes.append(history.apply(change))
        except EventError:
            outcomes.append(None)
        history = History.from_record(history.to_record())
    return {name: held.text for name, held in history.held.items()}, outcomes


def test_a_repeat_changes_nothing_but_still_outranks_an_older_correction():
    assert after(booking(1), booking(3), booking(2, text="stale")) == ({"b1": "first"}, [True, False, False])


def test_an_erased_booking_stays_erased_until_it_is_restored_and_can_then_be_corrected():
    changes = booking(1), erasure(2, "b1"), booking(3), booking(4, restore=True), booking(5, text="corrected")
    assert after(*changes) == ({"b1": "corrected"}, [True, True, None, True, True])


def test_an_erased_persons_old_bookings_are_refused_and_their_later_ones_are_new_data():
    never_seen, later = booking(3, "b2"), booking(4, "b3", booked_at=ERASURE_DAY + 5)
    assert after(booking(1), erasure(2), never_seen, later) == ({"b3": "first"}, [True, True, None, True])


def test_a_booking_from_the_day_of_the_erasure_does_not_come_back_as_new_data():
    same_day = booking(1, booked_at=ERASURE_DAY + 5)
    assert after(same_day, erasure(2), same_day._replace(stamp=[3, 0, 0])) == ({}, [True, True, None])


def test_an_erasure_leaves_nothing_of_the_bookings():
    history = History()
    history.apply(booking(1, "booking-7", text="burglary", booked_at=123.5))
    history.apply(erasure(2))
    assert not any(content in history.to_record() for content in (b"booking-7", b"burglary", b"123.5"))


ids = st.sampled_from(["b1", "b2"])
steps = st.one_of(
    st.builds(booking, st.just(0), ids, st.sampled_from(["first", "second"])),
    st.builds(erasure, st.just(0), st.none() | ids),
)


@given(st.lists(steps, min_size=1, max_size=8), st.randoms())
def test_any_order_of_arrival_leaves_the_last_version_of_whatever_was_never_erased(sent, random):
    sent = [change._replace(stamp=[at, 0, 0]) for at, change in enumerate(sent)]
    erased = {change.booking_id for change in sent if change.booking is None}
    expected = {} if None in erased else {c.booking_id: c.booking for c in sent if c.booking_id not in erased}
    random.shuffle(sent)
    assert after(*sent)[0] == expected


@pytest.mark.parametrize("person", [None, "b1"])
def test_a_restored_booking_outlives_an_earlier_erasure_that_arrives_late_but_not_a_later_one(person):
    assert after(booking(3, restore=True), erasure(2, person), booking(1))[0] == {"b1": "first"}
    assert after(erasure(4, person), booking(3, restore=True))[0] == {}


def test_a_full_history_refuses_more_still_fits_a_kafka_record_and_can_still_be_erased():
    history = History()
    with pytest.raises(EventError, match="the limit"):
        for number in range(2000):
            name = "\\" * 250 + str(number)
            history.apply(booking(number, name, text=name.replace("\\", "\\\\")))
    assert len(history.to_record()) < KAFKA_RECORD_BYTES
    assert history.apply(erasure(5000, next(iter(history.held))))
    assert history.apply(erasure(5001))


def test_expiry_drops_old_bookings_without_making_the_prediction_younger():
    history = History()
    history.apply(booking(50, "old", booked_at=1.0))
    history.apply(booking(60, "new", booked_at=9.0))
    assert (history.expire(5.0), list(history.held), history.changed_us) == (1, ["new"], 61)
    assert (history.expire(10.0), history.to_record()) == (1, None)


def test_a_newer_format_is_refused():
    with pytest.raises(CaselinkError, match="Upgrade caselink"):
        History.from_record(b'{"format": 2}')


@given(st.lists(st.tuples(st.sampled_from(["p1", "p2"]), st.sampled_from([1, 1, 1, 250_000])), max_size=120))
def test_bundles_are_bounded_and_keep_each_persons_order(shapes):
    changes = [booking(at, text='"' * size, person_id=person) for at, (person, size) in enumerate(shapes)]
    messages = list(bundle(changes))
    bundles = [unbundle(Record(CHANGES, 0, 0, 0, message.key, message.value, ())) for message in messages]
    assert all(len(message.value) < KAFKA_RECORD_BYTES for message in messages)
    assert all(len(each) <= BUNDLE_CHANGES for each in bundles)
    by_person = sorted((change for each in bundles for change in each), key=lambda change: change.person_id)
    assert by_person == sorted(changes, key=lambda change: change.person_id)
