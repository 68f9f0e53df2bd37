"""The risk worker, on the embedded transport and on real Kafka and Redis."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
import redis
from kafka import KafkaAdminClient

from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Booking
from caselink.workers import topics
from caselink.workers.backends import open_store, open_transport
from caselink.workers.risk.formats import CHANGES, HISTORIES
from caselink.workers.risk.intake import Intake
from caselink.workers.risk.people import People
from caselink.workers.risk.worker import risk_worker
from caselink.workers.transport.interface import Message
from tests.services import wait_until


def booking(person="p1", number=1, level=2, **fields) -> dict:
    charges = [{"level": level, "category": "theft", "code": "code-77"}]
    when = f"2024-{number:02}-05T10:00:00Z"
    return {"person_id": person, "booking_id": f"b{number}", "booked_at": when, "age": 30, "charges": charges} | fields


def send(settings, *events: dict | Message, **fields) -> None:
    with open_transport(settings) as transport:
        transport.send(
            each if isinstance(each, Message) else Message(topics.BOOKINGS, None, json.dumps(each).encode(), **fields)
            for each in events
        )


def work(model, settings, *events: dict | Message, **fields) -> None:
    """Each call is a new worker, so each also tests that state is restored."""
    send(settings, *events, **fields)
    with risk_worker(model, settings) as worker:
        worker.wait_until_idle(120)


def read(settings, topic=topics.PREDICTIONS) -> list[dict]:
    with open_transport(settings) as transport:
        return [json.loads(record.value) for record in transport.scan(topic) if record.value]


def stored(settings, person="p1") -> dict | None:
    with open_store(settings) as store:
        return json.loads(store.get(f"person:{person}") or "null")


def expected(model, *events: dict) -> dict:
    [prediction] = model.predict(map(Booking.model_validate, events))
    return prediction.probability.model_dump()


def test_each_booking_gets_the_prediction_that_the_model_gives_for_the_history_so_far(risk_model, either):
    first, late, third = booking(number=3), booking(number=1, level=1), booking(number=7)
    corrected = booking(number=1, level=3)
    work(risk_model, either, first, late, first)
    work(risk_model, either, late, third, corrected)
    predictions = read(either)
    histories = [first], [first, late], [first, late, third], [first, corrected, third]
    assert [each["probability"] for each in predictions] == [expected(risk_model, *history) for history in histories]
    assert [each["as_of"][:7] for each in predictions] == ["2024-03", "2024-03", "2024-07", "2024-07"]
    assert len({each["prediction_id"] for each in predictions}) == 4
    assert stored(either) == predictions[-1]


def test_the_output_is_the_same_however_bookings_fall_into_batches(risk_model, embedded, tmp_path, monkeypatch):
    events = [booking(f"p{n % 5}", 1 + n % 7, 1 + n % 3) for n in range(45)]
    events[20:20] = [{"person_id": "p2", "deleted": True}, {"person_id": "p3", "booking_id": "b4", "deleted": True}]
    work(risk_model, embedded, *events)
    one_by_one = embedded.model_copy(update={"data": tmp_path / "other"})
    monkeypatch.setattr(Intake, "batch", 1)
    monkeypatch.setattr(People, "batch", 1)
    work(risk_model, one_by_one, *events)
    whole, singly = ({each["prediction_id"]: each for each in read(run)} for run in (embedded, one_by_one))
    assert whole == singly and len(whole) > 30


def test_the_later_timestamp_wins_whichever_version_arrives_first(risk_model, embedded):
    now_ms = int(time.time() * 1000)
    send(embedded, booking(level=1), timestamp=now_ms)
    work(risk_model, embedded, booking(level=3), timestamp=now_ms - 5000)
    assert [each["probability"] for each in read(embedded)] == [expected(risk_model, booking(level=1))]


def test_an_expunged_booking_leaves_the_prediction(risk_model, embedded):
    expungement = {"person_id": "p1", "booking_id": "b2", "deleted": True}
    work(risk_model, embedded, booking(number=1), booking(number=2, level=1), expungement)
    assert stored(embedded)["probability"] == expected(risk_model, booking(number=1))
    assert stored(embedded) == read(embedded)[-1]


def test_an_erased_person_stays_erased_when_an_old_export_is_published_again(risk_model, either):
    work(risk_model, either, booking(), Message(topics.BOOKINGS, b"p1", None), booking(), booking(number=2))
    assert stored(either) is None
    letters = read(either, topics.DEAD_LETTERS)
    assert [(each["topic"], each["offset"], each["value_base64"]) for each in letters] == [
        ("bookings", 2, None),
        ("bookings", 3, None),
    ]
    today = booking(number=3, booked_at=datetime.now(UTC).isoformat())
    work(risk_model, either, today)
    assert stored(either)["probability"] == expected(risk_model, today)
    assert len({each["prediction_id"] for each in read(either)}) == 2


def test_nobody_under_age_keeps_a_prediction(risk_model, embedded):
    work(risk_model, embedded, booking(), booking(age=16), booking("p2", age=None))
    assert (stored(embedded), stored(embedded, "p2"), len(read(embedded))) == (None, None, 1)


def test_race_sex_and_charge_codes_go_no_further_than_the_input(risk_model, embedded):
    work(risk_model, embedded, booking(race="race-5", sex="sex-6"))
    kept = json.dumps([read(embedded, topic) for topic in (CHANGES, HISTORIES, topics.PREDICTIONS)])
    assert "theft" in kept and not any(content in kept for content in ("race-5", "sex-6", "code-77"))


def test_backfill_reaches_the_store_but_not_subscribers(risk_model, embedded):
    history = booking(number=1), booking(number=2)
    work(risk_model, embedded, *history, headers=[(topics.BACKFILL, b"true")])
    assert (read(embedded), stored(embedded)["probability"]) == ([], expected(risk_model, *history))
    work(risk_model, embedded, booking(number=3))
    assert [each["probability"] for each in read(embedded)] == [expected(risk_model, *history, booking(number=3))]


def test_a_new_model_and_the_old_one_again_refresh_the_store_and_repeat_nothing(risk_model, other_risk_model, embedded):
    work(risk_model, embedded, booking())
    before = stored(embedded)
    work(other_risk_model, embedded)
    assert stored(embedded)["model_version"] == other_risk_model.version
    assert stored(embedded)["probability"] == expected(other_risk_model, booking())
    work(risk_model, embedded)
    assert [stored(embedded)] == [before] == read(embedded)


def test_retention_erases_bookings_as_they_age_and_refuses_those_already_too_old(risk_model, embedded):
    def aged(person: str, number: int, days: int) -> dict:
        return booking(person, number, booked_at=(datetime.now(UTC) - timedelta(days=days)).isoformat())

    recent = aged("p1", 2, 5)
    work(risk_model, embedded, aged("p1", 1, 400), recent, aged("p2", 1, 400))
    work(risk_model, embedded.model_copy(update={"retention_days": 100}), aged("p3", 1, 400))
    assert stored(embedded)["probability"] == expected(risk_model, recent)
    assert (stored(embedded, "p2"), stored(embedded, "p3"), len(read(embedded))) == (None, None, 3)
    assert [(each["field"], each["value_base64"]) for each in read(embedded, topics.DEAD_LETTERS)] == [
        ("booked_at", None)
    ]
    with open_transport(embedded) as transport:
        assert {record.key: record.value for record in transport.scan(HISTORIES)}[b"p2"] is None


def test_a_running_worker_erases_a_booking_when_its_time_comes(risk_model, embedded):
    settings = embedded.model_copy(update={"retention_days": 100})
    with risk_worker(risk_model, settings) as worker:
        worker.wait_until_idle(120)
        send(settings, booking(booked_at=(datetime.now(UTC) - timedelta(days=50)).isoformat()))
        wait_until(lambda: stored(settings), "the prediction")
        settings.retention_days = 49  # The same as 51 days passing.
        wait_until(lambda: not stored(settings), "its expiry")


def test_two_workers_divide_the_people_and_fill_an_emptied_redis_with_the_same_expiry(risk_model, served, redis_server):
    client = redis.Redis(port=redis_server.port, host="127.0.0.1")
    keys = [f"{served.prefix}caselink:person:p{number}" for number in range(900)]
    send(served, *(booking(f"p{number}") for number in range(900)), {"person_id": "p0", "deleted": True})
    with risk_worker(risk_model, served) as worker, risk_worker(risk_model, served) as second:
        second.wait_until_idle(120)
        worker.wait_until_idle(120)
        before, expiry = client.mget(keys), client.pexpiretime(keys[1])
        assert before[0] is None and all(before[1:])
        assert expiry / 1000 - time.time() == pytest.approx(risk_model.horizon_days * 86_400, abs=600)
        for empty in (client.flushall, redis_server.restart):
            empty()
            wait_until(lambda: client.mget(keys) == before, "Redis to be filled again")
        assert client.pexpiretime(keys[1]) == expiry
    assert len(read(served)) == 900


def test_a_worker_refuses_topics_that_have_been_given_more_partitions(risk_model, served):
    work(risk_model, served, booking())
    admin = KafkaAdminClient(bootstrap_servers=served.kafka)
    admin.create_partitions({served.prefix + topic.name: 5 for topic in (CHANGES, HISTORIES)})
    admin.close()
    with open_transport(served) as transport:
        wait_until(lambda: len(transport.ends([CHANGES, HISTORIES])) == 10, "the new partitions")
    with pytest.raises(CaselinkError, match="number of partitions"):
        work(risk_model, served)
