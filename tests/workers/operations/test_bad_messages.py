"""Whatever is sent, it is processed or dead-lettered, and the stream goes on."""

import base64
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka import KafkaProducer

from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas import limits
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.risk.worker import risk_worker
from caselink.workers.transport.interface import Message, reached
from tests.workers.models import linkage_model, risk_model
from tests.workers.operations.running import booking, report, work


def spoilt(event: dict, time_field: str, number_field: str) -> list[tuple[bytes, str]]:
    """Bad messages, each with words that its dead letter must have."""
    good = json.dumps(event).encode()
    return [
        (b"report 17, burglary", "not JSON"),
        (json.dumps(event | {"note": "café"}, ensure_ascii=False).encode("latin-1"), "UTF-8"),
        (good.decode().encode("utf-16"), "UTF-8"),
        (json.dumps(event | {number_field: float("nan")}).encode(), "not JSON"),
        (json.dumps(event | {number_field: "NaN"}).encode(), number_field),
        (json.dumps(event | {time_field: "2023-02-29"}).encode(), time_field),
        (json.dumps(event | {"note": "x" * 10_000_000}).encode(), "over the limit"),
        (good[:-1] + b', "details": ' + b'{"a":' * 20_000 + b"1" + b"}" * 20_001, "depth"),
        (good[:-9], "not JSON"),
        (b"[]", "not a JSON object"),
    ]


def test_with_one_message_in_a_hundred_bad_each_is_a_dead_letter_and_every_good_one_is_processed(served):
    reports, people = list(simulate_reports(990, seed=2)), [f"p{number}" for number in range(990)]
    streams = {
        topics.REPORTS: ([each.to_json() for each in reports], spoilt(report("bad"), "occurred_from", "lat")),
        topics.BOOKINGS: (
            [json.dumps(booking(each)).encode() for each in people],
            spoilt(booking("bad"), "booked_at", "age"),
        ),
    }
    expected = {}
    with Client(served) as client:
        client.transport.create(streams)
        producer = KafkaProducer(bootstrap_servers=served.kafka, max_request_size=11_000_000)
        for topic, (good, bad) in streams.items():
            for number, (value, cause) in enumerate(bad):
                sent = producer.send(served.prefix + topic.name, value).get(60)
                expected[topic.name, sent.offset] = value, cause
                for value in good[99 * number : 99 * (number + 1)]:
                    producer.send(served.prefix + topic.name, value)
        producer.close(60)
        work(served)

        letters = list(client.dead_letters())
        assert sorted((letter.topic, letter.offset) for letter in letters) == sorted(expected)
        for letter in letters:
            value, cause = expected[letter.topic, letter.offset]
            assert cause in f"{letter.field}: {letter.reason}"
            assert base64.b64decode(letter.value_base64) == value[: limits.EVENT_BYTES]
            assert letter.truncated == (len(value) > limits.EVENT_BYTES)
        assert all(client.finding(each.report_id) for each in reports)
        assert sorted(each.person_id for each in client.predictions()) == sorted(people)
        assert client.finding("bad") is client.prediction("bad") is None


names = st.integers(0, 60) | st.sampled_from(["a", "\0", "é" * 256]) | st.text(min_size=1, max_size=4)
times = st.sampled_from(["1800-01-01T00:00:00+23:59", "2200-12-31T23:59:59-23:59", "2024-03-31T01:30:00", "2024-W05"])
times |= st.datetimes(datetime(1799, 1, 1), datetime(2202, 1, 1)).map(datetime.isoformat)
numbers = st.sampled_from([0, -90, 90, 130, 180, 1e8, 5e-324, 17.999, 18]) | st.floats(18, 90)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | names | times,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
flags = {"restore": st.booleans(), "deleted": st.sampled_from([False] * 9 + [True])}
charges = st.fixed_dictionaries({"level": st.integers(1, 3), "category": names})
# Well-formed but extreme events get past parsing, and so reach the models and the state.
EVENTS = {
    topics.REPORTS: st.builds(
        lambda fields, place: fields | place,
        st.fixed_dictionaries(
            {"report_id": names, "occurred_from": times, "behaviours": st.lists(names, max_size=4)},
            optional={"occurred_to": times, "offenders": st.lists(names), "incident_id": names, **flags},
        ),
        st.sampled_from([(), ("lat", "lon"), ("x", "y")]).flatmap(
            lambda axes: st.fixed_dictionaries(dict.fromkeys(axes, numbers))
        ),
    ),
    topics.VERDICTS: st.fixed_dictionaries(
        {"report_id": names, "candidate_id": names, "reason": names, "analyst": names}
        | {"verdict": st.sampled_from(["linked", "unlinked", "unsure"])}
    ),
    topics.BOOKINGS: st.fixed_dictionaries(
        {"person_id": names, "booking_id": names, "booked_at": times, "age": numbers}
        | {"charges": st.lists(charges, min_size=1, max_size=3)},
        optional=flags,
    ),
}


@st.composite
def messages(draw) -> Message:
    topic = draw(st.sampled_from(list(EVENTS)))
    event, damage = draw(EVENTS[topic]), draw(st.sampled_from(["none"] * 6 + ["field", "bytes", "noise"]))
    if damage == "field":
        event[draw(st.sampled_from([*event, "details", "behaviour_names"]))] = draw(anything)
    value = json.dumps(event).encode()
    if damage == "bytes":
        cut = draw(st.integers(0, len(value)))
        value = value[:cut] + draw(st.binary(max_size=3)) + value[cut + 1 :]
    elif damage == "noise":
        value = draw(st.none() | st.binary())
    key = draw(st.none() | st.binary(max_size=4) | names.map(lambda name: str(name).encode()))
    return Message(topic, key, value, draw(st.sampled_from([(), (), [(topics.BACKFILL, b"\xff")]])))


@pytest.fixture
def running(tmp_path):
    place = Settings(data=tmp_path, zone="Europe/London")
    with (
        linkage_worker(linkage_model(), place) as linkage,
        risk_worker(risk_model(), place) as risk,
        Client(place) as client,
    ):
        yield client, (linkage, risk)


@settings(max_examples=20)
@given(st.lists(messages(), min_size=25, max_size=25))
def test_no_bytes_crash_a_worker(running, batch):
    """The same workers take every example, so state builds up. Waiting raises whatever a worker raised."""
    client, workers = running
    client.transport.send(batch)
    for worker in workers:
        worker.wait_until_idle(120)
    transport = client.transport
    committed = transport.committed("caselink.risk-intake") | transport.committed("caselink.linkage-intake")
    assert reached(committed, transport.ends(list(EVENTS)))
