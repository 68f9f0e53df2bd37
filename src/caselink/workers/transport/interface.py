"""What the workers need from a log of records."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from caselink.workers.outage import Outage, Service
from caselink.workers.topics import Topic

Offsets = dict[tuple[str, int], int]
"""For each topic's name and partition, the next offset."""

Ends = dict[str, int]
"""For each topic's name, the offset after the last record that a commit wrote to it."""

_STALL_SECONDS = 60


class Message(NamedTuple):
    """A record to write. With no partition, its key chooses one."""

    topic: Topic
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int | None = None
    timestamp: int | None = None


class Record(NamedTuple):
    """A record that was read. `timestamp` is in milliseconds since 1970."""

    topic: Topic
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()

    def header(self, name: str) -> bytes | None:
        """The header's value, which is empty where it has none, or None where the header is absent."""
        for key, value in self.headers:
            if key == name:
                return value or b""
        return None


def reached(offsets: Offsets, ends: Offsets) -> bool:
    """Whether every partition has been read to its end."""
    return all(offsets.get(partition, 0) >= end for partition, end in ends.items())


class Connection(AbstractContextManager, ABC):
    """Something to close, as a `with` block does."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of whatever it holds."""

    def __exit__(self, *_: object) -> None:
        self.close()


class Reader(Connection):
    """Reads committed records, alone rather than in a group. It belongs to one thread."""

    service: Service

    @abstractmethod
    def read(self, timeout: float = 1.0) -> list[Record]:
        """The next records, or none after `timeout` seconds."""

    @abstractmethod
    def offsets(self) -> Offsets:
        """Where to resume. Offsets have gaps, so this can move although no record came."""

    @abstractmethod
    def ends(self) -> Offsets:
        """The present end of each partition being read."""

    def catch_up(self) -> Iterator[list[Record]]:
        """Batches, until all that was written before the call has been read, or its transaction has been aborted."""
        ends, before, moved = self.ends(), self.offsets(), time.monotonic()
        while not reached(before, ends):
            if records := self.read(0.05):
                yield records
            if (now := self.offsets()) != before:
                before, moved = now, time.monotonic()
            elif time.monotonic() - moved > _STALL_SECONDS:
                raise Outage(self.service, f"Nothing could be read for {_STALL_SECONDS} seconds.")


class Poll(NamedTuple):
    """One turn's input."""

    records: list[Record]
    partitions: list[int]
    """Those that this member owns just now."""
    changed: bool
    """Whether state must be restored first, because someone else may have worked on these partitions."""


class Member(Connection):
    """One worker's place in a group that shares a stage. It belongs to one thread."""

    @abstractmethod
    def poll(self, limit: int, timeout: float) -> Poll | None:
        """The next records, or None while it is not settled who owns what."""

    def glance(self, limit: int) -> Poll | None:
        """As `poll`, for records that nobody is waiting for: it never waits, and may leave them for a later call."""
        return self.poll(limit, 0)

    @abstractmethod
    def commit(self, messages: Sequence[Message]) -> Ends:
        """Writes the messages and moves past all that was polled: both or neither. After a failure, join anew."""

    @abstractmethod
    def lag(self) -> int:
        """About how many records are waiting."""


class Transport(Connection):
    """Any thread may call it. Each method creates the topics that it names, and may raise `Outage`."""

    service: Service

    @abstractmethod
    def create(self, topics: Iterable[Topic]) -> None:
        """Makes the topics that are missing."""

    @abstractmethod
    def send(self, messages: Iterable[Message]) -> int:
        """Writes the messages in order, and returns their number once all are safe."""

    @abstractmethod
    def reader(
        self, topics: Sequence[Topic], offsets: Offsets | None = None, partitions: Sequence[int] | None = None
    ) -> Reader:
        """Reads from the offsets, or else from the start."""

    @abstractmethod
    def join(self, group: str, topics: Sequence[Topic], *, shared: bool) -> Member:
        """Joins a group. Unless it is `shared`, one member owns everything, and reads it in order of time."""

    @abstractmethod
    def ends(self, topics: Sequence[Topic]) -> Offsets:
        """The end of each partition, open transactions included."""

    @abstractmethod
    def committed(self, group: str) -> Offsets:
        """How far the group has come."""

    @abstractmethod
    def identity(self, topic: Topic) -> str:
        """Changes when the topic is made anew."""

    @abstractmethod
    def tidy(self) -> None:
        """Destroys records that have expired or been replaced, where no broker does so."""

    def scan(
        self, topic: Topic, partitions: Sequence[int] | None = None, offsets: Offsets | None = None
    ) -> Iterator[Record]:
        """Every record from the offsets, or else from the start, to the present end."""
        with self.reader([topic], offsets, partitions) as reader:
            for records in reader.catch_up():
                yield from records
