"""The people of one partition, held as their changelog records and opened only while a batch needs them."""

import heapq
from collections.abc import Iterator

from caselink.workers.risk.history import History
from caselink.workers.stores.rebuild import Rebuild

# Retention and rebuilding take this many people a turn, so that new bookings never wait long.
SLICE_PEOPLE = 250


class Partition:
    """`open` a history, change it, and `close_batch` gives the records to commit."""

    def __init__(self, rebuild: Rebuild, by_age: bool) -> None:
        self._rebuild = rebuild
        self._records: dict[str, bytes] = {}
        self._open: dict[str, History] = {}
        self._unwritten: list[str] | None = None
        # A heap of each person's oldest booking time. Entries that have gone stale are harmless.
        self._ages: list[tuple[float, str]] | None = [] if by_age else None

    def __len__(self) -> int:
        return len(self._records)

    def load(self, person_id: str, record: bytes | None) -> None:
        """Takes one record of the changelog."""
        self._keep(person_id, record, History.from_record(record) if record and self._ages is not None else None)

    def open(self, person_id: str) -> History:
        """The person's history, to change."""
        if person_id not in self._open:
            self._open[person_id] = self._read(person_id)
        return self._open[person_id]

    def close_batch(self) -> list[tuple[bytes, bytes | None]]:
        """The key and value of each history that has changed."""
        changed = []
        for person_id, history in self._open.items():
            if (record := history.to_record()) != self._records.get(person_id):
                self._keep(person_id, record, history)
                changed.append((person_id.encode(), record))
        self._open.clear()
        return changed

    def aged(self, before: float) -> Iterator[str]:
        """A slice of the people who may have a booking older than `before`."""
        for _ in range(SLICE_PEOPLE):
            if self.has_aged(before) and self._ages:
                yield heapq.heappop(self._ages)[1]

    def has_aged(self, before: float) -> bool:
        return bool(self._ages and self._ages[0][0] < before)

    def to_rewrite(self) -> Iterator[tuple[str, History]]:
        """A slice of the people whom the score store has lost, or holds from another model."""
        if self._unwritten == []:  # The last slice was written on the turn before.
            self._rebuild.finish()
            self._unwritten = None
        if self._rebuild.due():
            self._unwritten = list(self._records)
        for _ in range(SLICE_PEOPLE):
            if self._unwritten:
                person_id = self._unwritten.pop()
                yield person_id, self._open.get(person_id) or self._read(person_id)

    @property
    def rebuilding(self) -> bool:
        return self._unwritten is not None

    def _read(self, person_id: str) -> History:
        record = self._records.get(person_id)
        return History.from_record(record) if record else History()

    def _keep(self, person_id: str, record: bytes | None, history: History | None) -> None:
        if record is None:
            self._records.pop(person_id, None)
            return
        if self._ages is not None and history:
            oldest = history.oldest()
            if oldest is not None and oldest != self._read(person_id).oldest():
                heapq.heappush(self._ages, (oldest, person_id))
        # A copy, because orjson's bytes keep the whole of a far larger buffer.
        self._records[person_id] = bytes(memoryview(record))
