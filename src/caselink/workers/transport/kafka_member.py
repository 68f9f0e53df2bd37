"""A member of a Kafka consumer group, whose outputs and offsets commit in one transaction.

The offsets carry the group's generation, so the broker refuses the transaction of a member that has lost its place.
"""

import heapq
import threading
import time
import uuid
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

from kafka import AsyncConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors
from kafka.coordinator.assignors.range import RangePartitionAssignor

from caselink.workers.logs import log
from caselink.workers.topics import ORDER, Topic
from caselink.workers.transport.interface import Ends, Member, Message, Poll, Record
from caselink.workers.transport.kafka_clients import TIMEOUT_SECONDS, KafkaClients, as_records, close_producer

SESSION_SECONDS = 10
"""How long a dead or stalled worker holds its partitions, and its open transaction holds up readers."""

_BATCH_BYTES = 16 * 1024 * 1024  # Keeps a transaction far inside its time limit.
_BUFFERED_RECORDS = 20_000
_MERGE_WAIT_SECONDS = 2
_JOIN_SECONDS = 3
_GLANCE_SECONDS = 0.2


class _OldestTakesAll(RangePartitionAssignor):
    """Ownership moves only when the owner leaves, so a rolling change of model changes it once a worker at most."""

    name = "caselink-oldest"

    def __init__(self, worker_id: str) -> None:
        self._worker_id = worker_id.encode()

    def metadata(self, topics: Any) -> Any:
        subscription = super().metadata(topics)
        subscription.user_data = self._worker_id
        return subscription

    def assign(self, cluster: Any, members: Any) -> Any:
        oldest = min(members, key=lambda member: bytes(member.metadata.user_data))
        assignments = super().assign(cluster, [oldest])
        nothing = type(assignments[oldest.member_id])(self.version, [], b"")
        return {member.member_id: assignments.get(member.member_id, nothing) for member in members}


class _Rebalances(AsyncConsumerRebalanceListener):
    """Runs on the client's own thread, so it only takes note."""

    def __init__(self) -> None:
        self.begun = 0
        self.settled = -1

    async def on_partitions_revoked(self, revoked: object) -> None:
        self.begun += 1

    async def on_partitions_assigned(self, assigned: object) -> None:
        self.begun += 1
        self.settled = self.begun


class KafkaMember(Member):
    """Buffers each partition, so that a backlog on several is taken in order of time."""

    def __init__(
        self, clients: KafkaClients, group: str, topics: Sequence[Topic], worker_id: str, *, shared: bool
    ) -> None:
        self._clients = clients
        self._shared = shared
        self._topics = {clients.name(topic.name): topic for topic in topics}
        self._rebalances = _Rebalances()
        self._adopted = -1
        self._generation: Any = None
        self._buffers: dict[TopicPartition, deque[Record]] = {}
        self._positions: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, tuple[int, str] | None] | None = None
        self._fetched_at = 0.0
        with ExitStack() as stack:
            self._producer = clients.producer(
                transactional_id=f"{clients.name(group)}-{worker_id}", transaction_timeout_ms=SESSION_SECONDS * 1000
            )
            stack.callback(close_producer, self._producer)
            self._producer.init_transactions()  # Also aborts whatever this worker's last member left open.
            self._consumer = clients.consumer(
                group_id=clients.name(group),
                partition_assignment_strategy=[RangePartitionAssignor() if shared else _OldestTakesAll(worker_id)],
                session_timeout_ms=SESSION_SECONDS * 1000,
                heartbeat_interval_ms=1000,
                max_poll_interval_ms=30 * 60 * 1000,  # Restoring state happens between two polls.
                metadata_max_age_ms=30_000,  # Notices new partitions.
            )
            stack.callback(self._consumer.close, timeout_ms=2000)
            self._consumer.subscribe(list(self._topics), listener=self._rebalances)
            # Without fresh metadata the first assignment is made before the partitions are known.
            self._consumer.bootstrap(TIMEOUT_SECONDS * 1000, refresh=True)
            self._closing = stack.pop_all()

    def poll(self, limit: int, timeout: float) -> Poll | None:
        with self._clients.reaching():
            started = time.monotonic()
            buffered = sum(map(len, self._buffers.values()))
            if not self._settled():
                self._finish_joining()
            elif buffered < limit or started - self._fetched_at > 1:
                self._fetch(0 if buffered else timeout)
            while self._settled() and self._starved() and time.monotonic() - started < _MERGE_WAIT_SECONDS:
                self._fetch(0.05)
            if self._settled():
                return Poll(self._take(limit), self._numbers(), changed=False)
            if (rebalance := self._rebalances.settled) != self._rebalances.begun:
                return None
            changed = self._adopt()
            self._adopted = rebalance
            return Poll([], self._numbers(), changed)

    def glance(self, limit: int) -> Poll | None:
        if not self._settled() or time.monotonic() - self._fetched_at > _GLANCE_SECONDS:
            return self.poll(limit, 0)
        with self._clients.reaching():
            return Poll(self._take(limit), self._numbers(), changed=False)

    def commit(self, messages: Sequence[Message]) -> Ends:
        assert self._committed is not None
        offsets = {
            place: buffer[0].offset if buffer else self._positions[place] for place, buffer in self._buffers.items()
        }
        if not messages and all(offsets[place] == (last or (0,))[0] for place, last in self._committed.items()):
            return {}
        mark = uuid.uuid4().hex  # Shows, after a rebalance, whether anyone else has committed since.
        outcome: Future[Ends] = Future()

        def transact() -> None:
            try:
                self._producer.begin_transaction()
                ends = self._clients.deliver(self._producer, messages, TIMEOUT_SECONDS)
                marked = {place: OffsetAndMetadata(offset, mark) for place, offset in offsets.items()}
                self._producer.send_offsets_to_transaction(marked, self._generation)
                self._producer.commit_transaction()
                outcome.set_result(ends)
            except Exception as error:
                outcome.set_exception(error)

        # The client's transaction calls have no time limit of their own.
        threading.Thread(target=transact, name="transaction", daemon=True).start()
        with self._clients.reaching():
            ends = outcome.result(TIMEOUT_SECONDS)
        self._committed = {place: (offset, mark) for place, offset in offsets.items()}
        return ends

    def lag(self) -> int:
        return sum(len(buffer) + self._unfetched(place) for place, buffer in self._buffers.items())

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._closing.close()

    def _settled(self) -> bool:
        return self._adopted == self._rebalances.begun

    def _finish_joining(self) -> None:
        """The client's own poll can abandon a join that outlasts its timeout, and then never join again."""
        if self._rebalances.settled != self._rebalances.begun:
            self._consumer._coordinator.request_rejoin()
            self._consumer._coordinator.ensure_active_group(timeout_ms=_JOIN_SECONDS * 1000)

    def _numbers(self) -> list[int]:
        return sorted({place.partition for place in self._buffers})

    def _adopt(self) -> bool:
        """Starts from the committed offsets of a new assignment, and says whether they are news to this member."""
        self._generation = self._consumer.group_metadata()
        self._buffers = {place: deque() for place in self._consumer.assignment()}
        before, self._committed = self._committed, {}
        starts = self._consumer.beginning_offsets(list(self._buffers)) if self._buffers else {}
        for place in self._buffers:
            # The broker answers only once the last owner's transaction has ended, one way or the other.
            found = self._consumer.committed(place, metadata=True, timeout_ms=TIMEOUT_SECONDS * 1000)
            self._committed[place] = (found.offset, found.metadata) if found else None
            self._positions[place] = found.offset if found else 0
            if (missed := starts[place] - self._positions[place]) > 0:
                log.error("records expired before any worker read them", topic=place.topic, at_most=missed)
            self._consumer.seek(place, self._positions[place])
        return self._committed != before

    def _fetch(self, timeout: float) -> None:
        fetched = self._consumer.poll(timeout * 1000)
        self._fetched_at = time.monotonic()
        if not self._settled():
            return
        for place, buffer in self._buffers.items():
            buffer.extend(as_records(self._topics[place.topic], fetched.get(place, ())))
            if (position := self._consumer.position(place, TIMEOUT_SECONDS * 1000)) is None:
                raise TimeoutError(f"no position in {place.topic}")
            self._positions[place] = position
            if len(buffer) > _BUFFERED_RECORDS:
                self._consumer.pause(place)

    def _unfetched(self, place: TopicPartition) -> int:
        try:
            end = self._consumer.highwater(place)
        except errors.IllegalStateError:  # It has just been taken away.
            return 0
        return 0 if end is None else max(0, int(end) - self._positions[place])

    def _merges(self) -> bool:
        return not self._shared and len(self._buffers) > len(self._topics)

    def _starved(self) -> bool:
        """Whether a record that is still with the broker could be older than those in hand."""
        if not self._merges() or not any(self._buffers.values()):
            return False
        empty = [place for place, buffer in self._buffers.items() if not buffer]
        return any(self._unfetched(place) or self._consumer.highwater(place) is None for place in empty)

    def _take(self, limit: int) -> list[Record]:
        """The oldest records in hand, stopping where a partition runs dry that has more to come."""
        merges = self._merges()

        def turn(record: Record) -> tuple[int, bytes]:
            return record.timestamp, (merges and record.header(ORDER)) or b""

        heads = [(turn(buffer[0]), place) for place, buffer in self._buffers.items() if buffer]
        heapq.heapify(heads)
        taken: list[Record] = []
        size = 0
        while heads and len(taken) < limit and size < _BATCH_BYTES:
            place = heads[0][1]
            buffer = self._buffers[place]
            taken.append(buffer.popleft())
            size += len(taken[-1].value or b"")
            if buffer:
                heapq.heapreplace(heads, (turn(buffer[0]), place))
            elif merges and self._unfetched(place):
                break
            else:
                heapq.heappop(heads)
        for place in self._consumer.paused():
            if len(self._buffers[place]) <= _BUFFERED_RECORDS // 2:
                self._consumer.resume(place)
        return taken
