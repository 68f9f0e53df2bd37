"""The transport in one SQLite file. A topic has one partition, and a group one active member."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from itertools import islice

import orjson

from caselink.schemas.settings import Settings
from caselink.workers.database import Database, lock, private_folder
from caselink.workers.topics import RETENTION_SHARE, TICK, Topic
from caselink.workers.transport.interface import Ends, Member, Message, Offsets, Poll, Reader, Record, Transport

_SCHEMA = """
CREATE TABLE identity AS SELECT hex(randomblob(16)) AS identity;
CREATE TABLE topics (topic TEXT PRIMARY KEY, kind TEXT NOT NULL, next INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE records (
    topic TEXT NOT NULL, offset INTEGER NOT NULL, timestamp INTEGER NOT NULL,
    key BLOB, value BLOB, headers BLOB, compacted INTEGER NOT NULL
);
CREATE UNIQUE INDEX by_offset ON records (topic, offset);
CREATE UNIQUE INDEX by_key ON records (topic, key) WHERE compacted;
CREATE INDEX by_age ON records (topic, timestamp) WHERE NOT compacted OR value IS NULL;
CREATE TABLE groups (name TEXT, topic TEXT, next INTEGER NOT NULL, PRIMARY KEY (name, topic)) WITHOUT ROWID
"""
_BATCH = 2_000
_POLL_SECONDS = 0.025

# Wakes this process's readers at once. Another process's writes are noticed by looking again.
_written = threading.Condition()


class EmbeddedTransport(Transport):
    """Safe for several processes on one machine."""

    service = "sqlite"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = Database(settings.data / f"{settings.prefix}events.sqlite", _SCHEMA)

    def create(self, topics: Iterable[Topic]) -> None:
        """A topic comes into being with its first record."""

    def send(self, messages: Iterable[Message]) -> int:
        count, remaining = 0, iter(messages)
        while batch := list(islice(remaining, _BATCH)):
            _write(self._database, batch)
            count += len(batch)
        return count

    def reader(
        self, topics: Sequence[Topic], offsets: Offsets | None = None, partitions: Sequence[int] | None = None
    ) -> Reader:
        return _Reader(self._database, topics if partitions is None or 0 in partitions else (), offsets or {})

    def join(self, group: str, topics: Sequence[Topic], *, shared: bool) -> Member:
        return _Member(self._database, self._settings, group, topics)

    def ends(self, topics: Sequence[Topic]) -> Offsets:
        return _ends(self._database, topics)

    def committed(self, group: str) -> Offsets:
        return _committed(self._database, group)

    def identity(self, topic: Topic) -> str:
        return str(self._database.query("SELECT identity FROM identity")[0][0])

    def tidy(self) -> None:
        now = time.time()
        expired = now - self._settings.erasure_seconds * RETENTION_SHARE
        with self._database.transaction() as database:
            for topic, kind, end in database.execute("SELECT topic, kind, next FROM topics").fetchall():
                if kind not in ("output", "compacted"):  # What a worker has yet to read never expires.
                    [(end,)] = database.execute("SELECT coalesce(min(next), 0) FROM groups WHERE topic = ?", [topic])
                database.execute(
                    "DELETE FROM records INDEXED BY by_age"
                    " WHERE topic = ? AND timestamp < ? AND offset < ? AND (NOT compacted OR value IS NULL)",
                    (topic, 1000 * (now if kind == "capped" else expired), end),
                )
        self._database.wipe_log()

    def close(self) -> None:
        self._database.close()


class _Reader(Reader):
    service = "sqlite"

    def __init__(self, database: Database, topics: Sequence[Topic], offsets: Offsets) -> None:
        self._database = database
        self._topics = topics
        self._offsets = {(topic.name, 0): offsets.get((topic.name, 0), 0) for topic in topics}

    def read(self, timeout: float = 1.0, limit: int = _BATCH) -> list[Record]:
        deadline = time.monotonic() + timeout
        while True:
            ends = self.ends()
            records = [record for topic in self._topics for record in self._next(topic, ends[topic.name, 0], limit)]
            if records or (left := deadline - time.monotonic()) <= 0:
                return records
            with _written:
                _written.wait(min(left, _POLL_SECONDS))

    def _next(self, topic: Topic, end: int, limit: int) -> list[Record]:
        if (start := self._offsets[topic.name, 0]) >= end:
            return []
        rows = self._database.query(
            "SELECT offset, timestamp, key, value, headers FROM records"
            " WHERE topic = ? AND offset >= ? ORDER BY offset LIMIT ?",
            *(topic.name, start, limit),
        )
        after = rows[-1][0] + 1 if rows else start
        self._offsets[topic.name, 0] = after if len(rows) == limit else max(after, end)
        return [
            Record(topic, 0, offset, timestamp, key, value, _unpack(headers) if headers else ())
            for offset, timestamp, key, value, headers in rows
            if key != TICK
        ]

    def offsets(self) -> Offsets:
        return dict(self._offsets)

    def ends(self) -> Offsets:
        return _ends(self._database, self._topics)

    def close(self) -> None:
        """The connection is the transport's."""


class _Member(Member):
    def __init__(self, database: Database, settings: Settings, group: str, topics: Sequence[Topic]) -> None:
        self._database = database
        self._group = group
        self._topics = topics
        self._lock_file = private_folder(settings.data / "locks") / f"{settings.prefix}{group}"
        self._lock: sqlite3.Connection | None = None
        self._reader = _Reader(database, (), {})
        self._committed: Offsets = {}

    def poll(self, limit: int, timeout: float) -> Poll:
        if self._lock:
            return Poll(self._reader.read(timeout, limit), [0], changed=False)
        self._lock = lock(self._lock_file, timeout)
        if not self._lock:
            return Poll([], [], changed=False)
        self._reader = _Reader(self._database, self._topics, _committed(self._database, self._group))
        self._committed = self._reader.offsets()
        return Poll([], [0], changed=True)

    def commit(self, messages: Sequence[Message]) -> Ends:
        offsets = self._reader.offsets()
        if not messages and offsets == self._committed:
            return {}
        progress = [(self._group, topic, offset) for (topic, _), offset in offsets.items()]
        ends, self._committed = _write(self._database, messages, progress), offsets
        return ends

    def lag(self) -> int:
        return sum(self._reader.ends().values()) - sum(self._reader.offsets().values())

    def close(self) -> None:
        if self._lock:
            self._lock.close()


def _write(database: Database, messages: Sequence[Message], progress: Sequence[tuple[str, str, int]] = ()) -> Ends:
    now = int(time.time() * 1000)
    with database.transaction() as connection:
        ends = dict(connection.execute("SELECT topic, next FROM topics"))
        rows = []
        for topic, key, value, headers, _, timestamp in messages:
            offset = ends.get(topic.name, 0)
            ends[topic.name] = offset + 1
            packed = orjson.dumps([(name, content.hex()) for name, content in headers]) if headers else None
            when = now if timestamp is None else timestamp
            rows.append((topic.name, offset, when, key, value, packed, topic.kind == "compacted"))
        connection.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        written = [(topic.name, topic.kind, ends[topic.name]) for topic in {message.topic for message in messages}]
        connection.executemany("REPLACE INTO topics VALUES (?, ?, ?)", written)
        connection.executemany("REPLACE INTO groups VALUES (?, ?, ?)", progress)
    with _written:
        _written.notify_all()
    return {name: end for name, _, end in written}


def _unpack(headers: bytes) -> list[tuple[str, bytes]]:
    return [(name, bytes.fromhex(content)) for name, content in orjson.loads(headers)]


def _ends(database: Database, topics: Sequence[Topic]) -> Offsets:
    ends = dict(database.query("SELECT topic, next FROM topics"))
    return {(topic.name, 0): ends.get(topic.name, 0) for topic in topics}


def _committed(database: Database, group: str) -> Offsets:
    rows = database.query("SELECT topic, next FROM groups WHERE name = ?", group)
    return {(topic, 0): offset for topic, offset in rows}
