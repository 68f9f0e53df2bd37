"""Kafka's Java console clients and librdkafka, keyed or not, with every codec, on topics of several partitions."""

import json
import subprocess
from itertools import product

import confluent_kafka
from confluent_kafka.admin import AdminClient, NewTopic

from caselink.engine.linkage.simulation import simulate_reports
from caselink.workers import topics
from caselink.workers.client import Client
from scripts.servers.programs import java
from tests.services import CONSOLE_CONSUMER, CONSOLE_PRODUCER
from tests.workers.operations.running import booking, work

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
Events = list[tuple[str, bytes]]


def by_java(servers: str, topic: str, events: Events, codec: str, keyed: bool) -> None:
    options = ["--bootstrap-server", servers, "--topic", topic, "--compression-codec", codec]
    options += ["--reader-property", f"parse.key={str(keyed).lower()}"]
    lines = b"".join((f"{key}\t".encode() if keyed else b"") + value + b"\n" for key, value in events)
    subprocess.run(java(CONSOLE_PRODUCER, *options), input=lines, check=True, timeout=120)


def by_librdkafka(servers: str, topic: str, events: Events, codec: str, keyed: bool) -> None:
    producer = confluent_kafka.Producer({"bootstrap.servers": servers, "compression.type": codec})
    for key, value in events:
        producer.produce(topic, value, key if keyed else None)
    assert producer.flush(60) == 0


def codecs_on_disk(kafka, topic: str) -> set[str]:
    """From the attributes of each record batch in the broker's files."""
    found = set()
    for segment in kafka.data.glob(f"{topic}-*/*.log"):
        content, start = segment.read_bytes(), 0
        while start < len(content):
            found.add(CODECS[content[start + 22] & 7])
            start += 12 + int.from_bytes(content[start + 8 : start + 12])
    return found


def test_every_client_key_and_codec_is_understood_and_the_results_can_be_read_back(served, kafka):
    inputs = [served.prefix + topic.name for topic in (topics.REPORTS, topics.BOOKINGS)]
    admin = AdminClient({"bootstrap.servers": served.kafka})
    for creation in admin.create_topics([NewTopic(name, 3) for name in inputs]).values():
        creation.result(60)
    reports, people = list(simulate_reports(400, seed=7)), [f"p{number}" for number in range(5)]
    ways = list(product([by_java, by_librdkafka], CODECS, [True, False]))
    for number, (produce, codec, keyed) in enumerate(ways):
        # Each way books the same people once more, though the clients put one key on different partitions.
        bookings = [booking(name, booking_id=f"b{number}", booked_at=f"2024-05-{number + 1:02}") for name in people]
        produce(
            served.kafka, inputs[1], [(each["person_id"], json.dumps(each).encode()) for each in bookings], codec, keyed
        )
        # Both workers read through the same code, so two more JVMs are enough for reports.
        produce = produce if codec == "zstd" else by_librdkafka
        share = reports[20 * number : 20 * (number + 1)]
        produce(served.kafka, inputs[0], [(each.report_id, each.to_json()) for each in share], codec, keyed)
    assert all(codecs_on_disk(kafka, name) == set(CODECS) for name in inputs)
    work(served)

    with Client(served) as client:
        assert list(client.dead_letters()) == [] and all(client.finding(each.report_id) for each in reports)
        assert {client.prediction(name).as_of.day for name in people} == {len(ways)}
        ours = {each.alert_id for each in client.alerts()} | {each.prediction_id for each in client.predictions()}
    assert len(ours) > len(people) * len(ways)

    def ids(values: list[bytes]) -> list[str]:
        return sorted(each.get("alert_id") or each["prediction_id"] for each in map(json.loads, values))

    outputs = [served.prefix + topic.name for topic in (topics.ALERTS, topics.PREDICTIONS)]
    options = ["--bootstrap-server", served.kafka, "--include", "|".join(outputs), "--from-beginning"]
    options += ["--isolation-level", "read_committed", "--max-messages", str(len(ours))]
    printed = subprocess.run(java(CONSOLE_CONSUMER, *options), capture_output=True, check=True, timeout=120).stdout
    assert ids(printed.splitlines()) == sorted(ours)

    consumer = confluent_kafka.Consumer(
        {"bootstrap.servers": served.kafka, "group.id": f"{served.prefix}reader", "auto.offset.reset": "earliest"}
    )
    consumer.subscribe(outputs)
    assert ids([message.value() for message in consumer.consume(len(ours), 120)]) == sorted(ours)
    consumer.close()
