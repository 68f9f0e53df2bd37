"""The transport on Apache Kafka."""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.protocol.consumer import OffsetSpec

from caselink.schemas.settings import Settings
from caselink.workers.outage import Outage
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Member, Message, Offsets, Reader, Record, Transport
from caselink.workers.transport.kafka_clients import TIMEOUT_SECONDS, KafkaClients, as_records, close_producer
from caselink.workers.transport.kafka_member import KafkaMember
from caselink.workers.transport.kafka_topics import check_topics, create_topics

_IN_FLIGHT = 5_000
_DELIVERY_SECONDS = 120


class KafkaTransport(Transport):
    """Connects when it is first used, and again after an outage."""

    service = "kafka"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clients = KafkaClients(settings)
        self._worker_id = f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}"
        self._created: set[Topic] = set()
        self._admin: KafkaAdminClient | None = None
        self._producer: KafkaProducer | None = None
        self._admin_turn = threading.RLock()
        self._producer_turn = threading.Lock()

    def create(self, topics: Iterable[Topic]) -> None:
        topics = list(topics)
        with self._administering(topics) as admin:
            check_topics(admin, topics, self._settings)

    def send(self, messages: Iterable[Message]) -> int:
        count, remaining = 0, iter(messages)
        while batch := list(islice(remaining, _IN_FLIGHT)):
            self._make_missing({message.topic for message in batch})
            with self._producer_turn, self._clients.reaching():
                producer, self._producer = self._producer or self._clients.producer(), None
                try:
                    self._clients.deliver(producer, batch, _DELIVERY_SECONDS)
                except BaseException:
                    close_producer(producer)
                    raise
                self._producer = producer
            count += len(batch)
        return count

    def reader(
        self, topics: Sequence[Topic], offsets: Offsets | None = None, partitions: Sequence[int] | None = None
    ) -> Reader:
        places = [place for place in self.ends(topics) if partitions is None or place[1] in partitions]
        return _Reader(self, self._clients, topics, {place: (offsets or {}).get(place, 0) for place in places})

    def join(self, group: str, topics: Sequence[Topic], *, shared: bool) -> Member:
        self._make_missing(topics)
        with self._clients.reaching():
            return KafkaMember(self._clients, group, topics, self._worker_id, shared=shared)

    def ends(self, topics: Sequence[Topic]) -> Offsets:
        with self._administering(topics) as admin:
            described = admin.describe_topics([self._clients.name(topic.name) for topic in topics])
            if not all(topic["partitions"] for topic in described):
                raise Outage("kafka", "A topic has no partitions just now.")
            wanted = {
                TopicPartition(topic["name"], partition["partition_index"]): OffsetSpec.LATEST
                for topic in described
                for partition in topic["partitions"]
            }
            found = admin.list_partition_offsets(wanted)
        return {self._clients.place(partition): end.offset for partition, end in found.items()}

    def committed(self, group: str) -> Offsets:
        with self._administering(()) as admin:
            [found] = admin.list_group_offsets(self._clients.name(group)).values()
        return {self._clients.place(partition): committed.offset for partition, committed in found.items()}

    def identity(self, topic: Topic) -> str:
        with self._administering([topic]) as admin:
            return str(admin.describe_topics([self._clients.name(topic.name)])[0]["topic_id"])

    def tidy(self) -> None:
        """The broker does it."""

    def close(self) -> None:
        if self._producer:
            close_producer(self._producer)
        if self._admin:
            self._admin.close()

    def _make_missing(self, topics: Iterable[Topic]) -> None:
        if missing := set(topics) - self._created:
            with self._administering(missing):
                pass

    @contextmanager
    def _administering(self, topics: Iterable[Topic]) -> Iterator[KafkaAdminClient]:
        with self._admin_turn:
            try:
                with self._clients.reaching():
                    self._admin = self._admin or self._clients.admin()
                    if missing := set(topics) - self._created:
                        create_topics(self._admin, list(missing), self._settings)
                        self._created |= missing
                    yield self._admin
            except Outage:
                if self._admin:
                    self._admin.close()
                self._admin = None
                self._created.clear()
                raise


class _Reader(Reader):
    service = "kafka"

    def __init__(self, transport: Transport, clients: KafkaClients, topics: Sequence[Topic], offsets: Offsets) -> None:
        self._transport = transport
        self._clients = clients
        self._topics = {clients.name(topic.name): topic for topic in topics}
        self._offsets = offsets
        self._partitions = {TopicPartition(clients.name(topic), number): (topic, number) for topic, number in offsets}
        with clients.reaching():
            self._consumer = clients.consumer()
            self._consumer.assign(list(self._partitions))
            for partition, place in self._partitions.items():
                self._consumer.seek(partition, offsets[place])

    def read(self, timeout: float = 1.0) -> list[Record]:
        with self._clients.reaching():
            fetched = self._consumer.poll(timeout * 1000)
            for partition, place in self._partitions.items():
                if (position := self._consumer.position(partition, TIMEOUT_SECONDS * 1000)) is None:
                    raise Outage("kafka", f"Kafka did not say where {partition.topic} begins.")
                self._offsets[place] = position
        return [record for place, batch in fetched.items() for record in as_records(self._topics[place.topic], batch)]

    def offsets(self) -> Offsets:
        return dict(self._offsets)

    def ends(self) -> Offsets:
        ends = self._transport.ends(list(self._topics.values()))
        return {place: ends[place] for place in self._offsets}

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)
