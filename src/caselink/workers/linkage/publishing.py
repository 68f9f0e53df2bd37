"""Publishing: one worker at a time takes the jobs in the ledger's order, and announces what each one changes."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

from caselink.schemas.series import Series
from caselink.schemas.settings import Settings
from caselink.workers import metrics, topics
from caselink.workers.linkage.announcing import Announcement
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.handover import Handover
from caselink.workers.linkage.jobs import Job, job_key
from caselink.workers.linkage.published import Published
from caselink.workers.linkage.replica import Replica
from caselink.workers.linkage.scoring import score_job
from caselink.workers.logs import log
from caselink.workers.stage import Stage
from caselink.workers.stores.interface import Entry, ScoreStore, series_key
from caselink.workers.stores.rebuild import Rebuild
from caselink.workers.topics import LINKAGE_STATE
from caselink.workers.transport.interface import Ends, Message, Record, Transport

_PATIENCE_SECONDS = 0.4
"""How long progress alone may go uncommitted. A transaction for each quiet job would hold up the next alert."""


class Publishing(Stage):
    """Its state is what has been `Published`."""

    name = "linkage-publishing"
    inputs = (topics.JOBS_TO_PUBLISH,)
    outputs = (topics.ALERTS, topics.SERIES)
    changelog = LINKAGE_STATE
    batch = 4

    def __init__(
        self,
        replica: Replica,
        findings: Findings,
        handover: Handover,
        transport: Transport,
        store: ScoreStore,
        settings: Settings,
    ) -> None:
        self._replica = replica
        self._findings = findings
        self._handover = handover
        self._transport = transport
        self._store = store
        self._settings = settings
        self.restore([])

    def restore(self, partitions: list[int]) -> None:
        self._state = state = Published(self._transport, self._settings)
        self._findings.explains = self.busy = bool(partitions)
        if partitions:
            state.restore()
        self._sequence = state.sequence
        self._commit_by = 0.0
        self._announced: dict[str, bytes] = {}
        self._rebuild = Rebuild(self._store, "linkage", self._replica.model.version)
        self._rebuilding: Iterator[None] | None = None
        # The last owner may have died between its commit and this write.
        self._store_series(_as_json(filter(None, map(state.book.get, state.latest_series))))

    def await_handover(self, timeout: float) -> bool:
        return self._handover.wait(self._sequence, timeout)

    def process(self, records: list[Record]) -> list[Message] | None:
        state, messages, began = self._state, list[Message](), self._sequence
        arrived = {job.after: job for job in map(Job.read, records) if job.after >= self._sequence}
        # More than came in, so that waiting jobs dwindle, yet few enough to keep a transaction short.
        for _ in range(len(records) + 2):
            if not (job := self._next(arrived, messages)):
                break
            messages += self._announce(job)
            self._sequence = job.sequence
        state.waiting |= arrived
        messages += [job.message(LINKAGE_STATE) for job in arrived.values()] + state.book_changes()
        self.busy = self.busy or self._sequence in state.waiting
        if records or self._sequence != began:
            if not messages and not self.busy and time.monotonic() < self._commit_by:
                return None
            self._commit_by = time.monotonic() + _PATIENCE_SECONDS
        if self._sequence != state.sequence:
            messages.append(state.advance(self._sequence, list(self._announced)))
        return messages

    def committed(self, messages: list[Message], ends: Ends) -> None:
        # Only now, since a series from an aborted transaction might never be made again, and so never be replaced.
        self._store_series(self._announced.items())
        self._announced = {}
        for status, count in Counter(each.headers[0][1] for each in messages if each.topic is topics.ALERTS).items():
            metrics.ALERTS.labels(status.decode()).inc(count)
        self._state.committed(ends.get(LINKAGE_STATE.name))
        if self._rebuild.due():
            self.busy, self._rebuilding = True, self._refill()
        if self._rebuilding and next(self._rebuilding, "finished"):
            self._rebuilding = None
        self.busy = bool(self._rebuilding) or self._sequence in self._state.waiting

    def stopping(self) -> None:
        self._state.save()

    def _next(self, arrived: dict[int, Job], messages: list[Message]) -> Job | None:
        if job := self._state.waiting.pop(self._sequence, None):
            messages.append(Message(LINKAGE_STATE, job_key(job.after), None))
        return arrived.pop(self._sequence, job) or self._handover.after(self._sequence)

    def _announce(self, job: Job) -> list[Message]:
        self._replica.reach(job.sequence)
        if job.scored_by != self._replica.model.version:  # One model alone decides on an alert.
            job = score_job(job, self._replica, self._findings)
        announcement = Announcement(job, self._replica, self._findings, self._state.alerts, self._state.book)
        announcement.make()
        series = list(_as_json(announcement.series))
        self._announced.update(series)
        return announcement.messages + [Message(topics.SERIES, name.encode(), content) for name, content in series]

    def _store_series(self, series: Iterable[tuple[str, bytes]]) -> None:
        self._store.put([Entry(series_key(name), content, self._sequence) for name, content in series])

    def _refill(self) -> Iterator[None]:
        log.info("filling the score store")
        self._store_series(_as_json(self._state.book))
        yield from self._findings.rebuild()
        self._rebuild.finish()
        log.info("the score store is complete")


def _as_json(changes: Iterable[Series]) -> Iterator[tuple[str, bytes]]:
    return ((series.series_id, series.__pydantic_serializer__.to_json(series)) for series in changes)
