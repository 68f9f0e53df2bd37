"""What publishing has announced so far, restored from its changelog. A snapshot spares reading most of that."""

import io
import time
from typing import Any, BinaryIO

import orjson

from caselink.engine.series.book import SeriesBook
from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers.interpreter import without_collection
from caselink.workers.linkage import alerting
from caselink.workers.linkage.jobs import Job
from caselink.workers.linkage.ledger import decode, encode
from caselink.workers.linkage.snapshots import SnapshotFile, read_part, write_part
from caselink.workers.topics import LINKAGE_STATE, RETENTION_SHARE
from caselink.workers.transport.interface import Message, Transport

_PROGRESS_KEY = b"progress"
_BOOK_KEY = b"book:"
_PLACE = (LINKAGE_STATE.name, 0)


class Published:
    """The open alerts, the series, the jobs that arrived before their turn, and how far publishing has committed."""

    def __init__(self, transport: Transport, settings: Settings) -> None:
        self.alerts, self.book, self.waiting = alerting.OpenAlerts(), SeriesBook(), dict[int, Job]()
        self.sequence = 0
        self.latest_series: list[str] = []
        """Those that the last commit changed."""
        self._transport = transport
        self._file = SnapshotFile(settings, "publishing")
        # The changelog forgets a deletion after twice this, and an older snapshot could then never learn of it.
        self._lifetime_seconds = settings.erasure_seconds * RETENTION_SHARE / 2
        self._changelog = ""
        self._offset = self._saved_offset = 0
        self._committed_at = 0.0

    def restore(self) -> None:
        """Call it once, and only as the owner."""
        self._changelog, changed = self._transport.identity(LINKAGE_STATE), dict[str, bytes | None]()
        end = self._transport.ends([LINKAGE_STATE])[_PLACE]
        with without_collection():
            saved = self._file.load(lambda file: self._read(file, end)) or {}
            self._offset, self._saved_offset = end, saved.get("offset", 0)
            self.sequence, self.latest_series = saved.get("sequence", 0), saved.get("series", [])
            self.alerts = alerting.OpenAlerts(saved.get("alerts", ()))
            self.waiting = {fields[0]: Job(*fields) for fields in saved.get("waiting", ())}
            self._committed_at = time.time()
            for record in self._transport.scan(LINKAGE_STATE, offsets={_PLACE: self._saved_offset}):
                key = record.key or b""
                name = key.partition(b":")[2].decode()
                if key.startswith(alerting.STATE_KEY):
                    self.alerts.restore(name, record.value)
                elif key.startswith(_BOOK_KEY):
                    changed[name] = record.value
                elif key == _PROGRESS_KEY:
                    progress = decode(record)
                    self.sequence, self.latest_series = progress["sequence"], progress["series"]
                elif record.value:
                    self.waiting[int(name)] = Job.read(record)
                else:
                    self.waiting.pop(int(name), None)
            self.book = SeriesBook.restore(changed, saved=saved.pop("book", None))

    def book_changes(self) -> list[Message]:
        """For the changelog."""
        return [Message(LINKAGE_STATE, _BOOK_KEY + key.encode(), value) for key, value in self.book.drain().items()]

    def advance(self, sequence: int, series: list[str]) -> Message:
        """Notes how far the next commit goes."""
        self.sequence, self.latest_series = sequence, series
        return Message(LINKAGE_STATE, _PROGRESS_KEY, encode({"sequence": sequence, "series": series}))

    def committed(self, end: int | None) -> None:
        """All that is held is now in the changelog, before `end` if anything was written."""
        if end:
            self._offset, self._committed_at = max(self._offset, end), time.time()
        if self._file.due():
            self.save()

    def save(self) -> None:
        """Writes the snapshot, if it is out of date. Everything held must have been committed."""
        if self._offset != self._saved_offset and self._file.save(self._write):
            self._saved_offset = self._offset

    def _write(self, file: BinaryIO) -> None:
        with without_collection():
            fields = {
                "changelog": self._changelog,
                "offset": self._offset,
                "committed_at": self._committed_at,
                "lifetime_seconds": self._lifetime_seconds,
                "sequence": self.sequence,
                "series": self.latest_series,
                "waiting": list(map(tuple, self.waiting.values())),
                "alerts": self.alerts.fields(),
                "book": self.book.fields(),
            }
            write_part(file, orjson.dumps(fields))
            del fields

    def _read(self, file: io.BufferedReader, end: int) -> dict[str, Any]:
        fields: dict[str, Any] = orjson.loads(read_part(file))
        if fields["changelog"] != self._changelog or fields["offset"] > end:
            raise CaselinkError("The snapshot is of another changelog.")
        if time.time() - fields["committed_at"] > min(self._lifetime_seconds, fields["lifetime_seconds"]):
            raise CaselinkError("The snapshot is too old to be brought up to date.")
        return fields
