"""Intake: one worker at a time validates events, appends them to the ledger and queues a job for each batch."""

import time
from contextlib import suppress

import orjson

from caselink.schemas import limits
from caselink.schemas.errors import EventError
from caselink.schemas.events import Report, ReportErasure, Verdict
from caselink.schemas.parsing import parse_report, parse_verdict, validate
from caselink.schemas.settings import DAY_SECONDS, Settings
from caselink.workers import metrics, topics
from caselink.workers.drift import measure_drift
from caselink.workers.linkage.admission import Admission, WithheldError
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.handover import Handover
from caselink.workers.linkage.ledger import VerdictEntry
from caselink.workers.linkage.replica import Replica
from caselink.workers.stage import Stage, dead_letter
from caselink.workers.transport.interface import Ends, Message, Record

_RETENTION_CHECK_SECONDS = 60

Parsed = Report | ReportErasure | Verdict | EventError


class Intake(Stage):
    """Its state is the ledger, which the replica holds."""

    name = "linkage-intake"
    inputs = (topics.REPORTS, topics.VERDICTS)
    outputs = (topics.JOBS_TO_SCORE, topics.JOBS_TO_PUBLISH, topics.DEAD_LETTERS)
    changelog = topics.LEDGER

    def __init__(self, replica: Replica, findings: Findings, handover: Handover, settings: Settings) -> None:
        self._replica = replica
        self._findings = findings
        self._handover = handover
        self._settings = settings
        self._zone = settings.tzinfo
        self._admission: Admission | None = None
        self._next_retention_check = 0.0

    def restore(self, partitions: list[int]) -> None:
        self._admission, self.busy = None, False
        self._replica.resign()
        self._handover.withdraw()
        if partitions:
            self._replica.catch_up()

    def process(self, records: list[Record]) -> list[Message]:
        days = self._settings.retention_days
        oldest = None if days is None else time.time() - days * DAY_SECONDS
        expired = [] if oldest is None else self._expired(oldest)
        if not records and not expired:
            return []
        events = [self._parse(record) for record in records]
        named = [event.report_id for event in events if not isinstance(event, EventError)]
        named += [event.candidate_id for event in events if isinstance(event, Verdict)]

        refused = []
        with self._replica.lock:
            self._admission = admission = Admission(self._replica, named + expired, oldest)
            for report_id in expired:
                admission.erase(report_id, int(time.time() * 1000), 0)
            for record, event in zip(records, events, strict=True):
                try:
                    if isinstance(event, Report):
                        admission.add(event, record)
                    elif isinstance(event, ReportErasure):
                        admission.erase(event.report_id, record.timestamp, record.offset)
                    elif isinstance(event, Verdict):
                        admission.judge(event, record)
                    else:
                        refused.append(dead_letter(record, event, not any(map(admission.is_erased, _ids(record)))))
                except EventError as error:
                    refused.append(dead_letter(record, error, not isinstance(error, WithheldError)))
        if not admission.entries:
            return refused
        job = admission.job()
        queue = topics.JOBS_TO_PUBLISH if job.is_small else topics.JOBS_TO_SCORE
        return [*admission.messages, job.message(queue), *refused]

    def committed(self, messages: list[Message], ends: Ends) -> None:
        admission, self._admission = self._admission, None
        if admission is None:
            self.busy = False
            return
        self._replica.lead(admission.entries, ends.get(topics.LEDGER.name, 0))
        if admission.entries:  # Otherwise no job was queued.
            self._handover.offer(admission.job())
        if admission.erased:  # At once, although publishing will do it too when it gets there.
            self._findings.delete(admission.erased)
            metrics.ERASURES.labels("report").inc(len(admission.erased))
        measure_drift(self._replica.model, admission.new_live).record()
        for entry in admission.entries:
            if isinstance(entry, VerdictEntry):
                metrics.VERDICTS.labels(entry.verdict.verdict).inc()

    def _parse(self, record: Record) -> Parsed:
        try:
            if record.topic is topics.VERDICTS:
                if record.value is None:
                    raise EventError(None, 'the event has no value; to withdraw a verdict, publish "unsure"')
                return parse_verdict(record.value, self._zone)
            if record.value is None:
                return validate(ReportErasure, {"report_id": record.key, "deleted": True})
            return parse_report(record.value, self._zone)
        except EventError as error:
            return error

    def _expired(self, oldest: float) -> list[str]:
        """A batch of the reports that have outlived the retention period."""
        if not self.busy and time.monotonic() < self._next_retention_check:
            return []
        period = min(_RETENTION_CHECK_SECONDS, self._settings.erasure_seconds * topics.SEGMENT_SHARE)
        self._next_retention_check = time.monotonic() + period
        with self._replica.lock:
            arrivals = self._replica.register.older_than(oldest)
            self.busy = len(arrivals) > self.batch
            return list(filter(None, self._replica.linker.report_ids(arrivals[: self.batch].tolist())))


def _ids(record: Record) -> list[str]:
    """The reports that a malformed event seems to name."""
    ids = [(record.key or b"").decode(errors="replace")]
    with suppress(ValueError, AttributeError):
        fields = orjson.loads((record.value or b"")[: limits.EVENT_BYTES])
        ids += [value for value in (fields.get("report_id"), fields.get("candidate_id")) if isinstance(value, str)]
    return ids
