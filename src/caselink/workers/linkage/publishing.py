"""Publishing: one worker at a time takes the jobs in the ledger's order, and announces what each one changes."""

from collections.abc import Iterable, Iterator

from caselink.engine.series.book import SeriesBook
from caselink.schemas.series import Series
from caselink.workers import metrics, topics
from caselink.workers.linkage import alerting
from caselink.workers.linkage.announcing import Announcement
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.jobs import Job, job_key
from caselink.workers.linkage.ledger import decode, encode
from caselink.workers.linkage.replica import Replica
from caselink.workers.linkage.scoring import score_job
from caselink.workers.logs import log
from caselink.workers.stage import Stage
from caselink.workers.stores.interface import Entry, ScoreStore, series_key
from caselink.workers.stores.rebuild import Rebuild
from caselink.workers.topics import LINKAGE_STATE
from caselink.workers.transport.interface import Message, Record, Transport

_PROGRESS_KEY = b"progress"
_BOOK_KEY = b"book:"


class Publishing(Stage):
    """Its state is the open alerts, the series, how far it has come, and the jobs that arrived before their turn."""

    name = "linkage-publishing"
    inputs = (topics.JOBS_TO_PUBLISH,)
    outputs = (topics.ALERTS, topics.SERIES)
    changelog = LINKAGE_STATE
    batch = 4

    def __init__(self, replica: Replica, findings: Findings, transport: Transport, store: ScoreStore) -> None:
        self._replica = replica
        self._findings = findings
        self._transport = transport
        self._store = store
        self.restore([])

    def restore(self, partitions: list[int]) -> None:
        self._alerts, self._waiting = alerting.OpenAlerts(), dict[int, Job]()
        book: dict[str, bytes | None] = {}
        progress = {}
        for record in self._transport.scan(LINKAGE_STATE) if partitions else ():
            key = record.key or b""
            name = key.partition(b":")[2].decode()
            if key.startswith(alerting.STATE_KEY):
                self._alerts.restore(name, record.value)
            elif key.startswith(_BOOK_KEY):
                book[name] = record.value
            elif key == _PROGRESS_KEY:
                progress = decode(record)
            elif record.value:
                self._waiting[int(name)] = Job.read(record)
            else:
                self._waiting.pop(int(name), None)
        self._sequence: int = progress.get("sequence", 0)
        self._book = SeriesBook.restore({key: value for key, value in book.items() if value})
        self._announced: dict[str, Series] = {}
        self._rebuild = Rebuild(self._store, "linkage", self._replica.model.version)
        self._rebuilding: Iterator[None] | None = None
        self.busy = bool(partitions)
        # The last owner may have died between its commit and this write.
        self._store_series(filter(None, map(self._book.get, progress.get("series", ()))))

    def process(self, records: list[Record]) -> list[Message]:
        arrived = {job.after: job for job in map(Job.read, records) if job.after >= self._sequence}
        messages: list[Message] = []
        start = self._sequence
        # More than came in, so that waiting jobs dwindle, yet few enough to keep a transaction short.
        for _ in range(len(records) + 2):
            if not (job := self._next(arrived, messages)):
                break
            messages += self._announce(job)
            self._sequence = job.sequence
        self._waiting |= arrived
        messages += [job.message(LINKAGE_STATE) for job in arrived.values()]
        if self._sequence != start:
            messages += [
                Message(LINKAGE_STATE, _BOOK_KEY + key.encode(), value) for key, value in self._book.drain().items()
            ]
            progress = {"sequence": self._sequence, "series": list(self._announced)}
            messages.append(Message(LINKAGE_STATE, _PROGRESS_KEY, encode(progress)))
        self.busy = self.busy or self._sequence in self._waiting
        return messages

    def committed(self, messages: list[Message]) -> None:
        # Only now, since a series from an aborted transaction might never be made again, and so never be replaced.
        self._store_series(self._announced.values())
        self._announced = {}
        for message in messages:
            if message.topic is topics.ALERTS:
                metrics.ALERTS.labels(message.headers[0][1].decode()).inc()
        if self._rebuild.due():
            self.busy, self._rebuilding = True, self._refill()
        if self._rebuilding and next(self._rebuilding, "finished"):
            self._rebuilding = None
        self.busy = bool(self._rebuilding) or self._sequence in self._waiting

    def _next(self, arrived: dict[int, Job], messages: list[Message]) -> Job | None:
        if job := self._waiting.pop(self._sequence, None):
            messages.append(Message(LINKAGE_STATE, job_key(job.after), None))
        return arrived.pop(self._sequence, job)

    def _announce(self, job: Job) -> list[Message]:
        self._replica.reach(job.sequence)
        if job.scored_by != self._replica.model.version:  # One model alone decides on an alert.
            job = score_job(job, self._replica, self._findings)
        announcement = Announcement(job, self._replica, self._findings, self._alerts, self._book)
        announcement.make()
        self._announced |= {series.series_id: series for series in announcement.series}
        return announcement.messages + [
            Message(topics.SERIES, series.series_id.encode(), series.model_dump_json().encode())
            for series in announcement.series
        ]

    def _store_series(self, changed: Iterable[Series]) -> None:
        self._store.put(
            [Entry(series_key(each.series_id), each.model_dump_json().encode(), self._sequence) for each in changed]
        )

    def _refill(self) -> Iterator[None]:
        log.info("filling the score store")
        self._store_series(self._book)
        yield from self._findings.rebuild()
        self._rebuild.finish()
        log.info("the score store is complete")
