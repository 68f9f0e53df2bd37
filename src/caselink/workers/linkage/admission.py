"""Deciding what one batch of events adds to the ledger."""

import time

from caselink.engine.linkage.places import check_kind
from caselink.schemas.errors import EventError
from caselink.schemas.events import Report, Verdict
from caselink.workers.linkage.jobs import Job
from caselink.workers.linkage.ledger import (
    ErasureEntry,
    LedgerEntry,
    ReportEntry,
    VerdictEntry,
    verdict_key,
    write_entry,
)
from caselink.workers.linkage.register import Judgement, Pair, Version, digest, followed_by, occurred, pair_of
from caselink.workers.linkage.replica import Replica
from caselink.workers.stage import is_backfill
from caselink.workers.topics import LEDGER
from caselink.workers.transport.interface import Message, Record


class WithheldError(EventError):
    """The event is refused, and its content must not be kept either."""


class Admission:
    """Sees the replica with the batch's own entries laid over it. The replica itself changes only after the commit."""

    def __init__(self, replica: Replica, report_ids: list[str], oldest: float | None) -> None:
        """`report_ids` are all that the batch names. Reports that occurred before `oldest` are refused."""
        self.entries: list[LedgerEntry] = []
        self.messages: list[Message] = []
        self.erased: dict[str, int] = {}
        self.new_live: list[Report] = []
        self._register = register = replica.register
        self._linker = replica.linker
        self._oldest = oldest
        self._place_kind = replica.linker.place_kind
        arrivals = replica.linker.arrivals(report_ids)
        self._versions = dict(zip(report_ids, map(register.version, report_ids, arrivals), strict=True))
        self._judgements: dict[Pair, Judgement | None] = {}
        self._after = register.sequence
        self._sequence = max(register.sequence, time.time_ns() // 1000)
        self._first = self._next_arrival = register.next_arrival
        self._corrected: set[int] = set()

    def job(self) -> Job:
        """The work that these entries call for."""
        return Job(self._after, self._sequence, self._first, self._next_arrival, sorted(self._corrected), self.erased)

    def add(self, report: Report, record: Record) -> None:
        """A new report, a correction, a repeat, or a version that is already out of date."""
        held, order = self._versions[report.report_id], (record.timestamp, record.offset)
        if held and held.arrival is None:
            if not report.restore or order < (held.timestamp, held.offset):
                raise WithheldError("report_id", 'was erased; to bring it back, publish it with "restore": true')
        elif held and order < (held.timestamp, held.offset):
            return
        if self._oldest is not None and occurred(report) < self._oldest:
            raise WithheldError("occurred_from", "is longer ago than retention_days")
        self._place_kind = check_kind([report], self._place_kind)

        if report.restore:
            report.restore = False
        content = report.to_json()
        fingerprint, backfill = digest(content), is_backfill(record)
        self._sequence += 1
        if held is None or held.arrival is None:
            arrival, revision, restored = self._next_arrival, 1, 0
            if held:
                revision, restored = held.revision + 1, self._sequence
            self._next_arrival += 1
            if not backfill:
                self.new_live.append(report)
        elif fingerprint == held.digest:  # Only its time is news: an older, different version may yet arrive.
            arrival, revision, restored, backfill = held.arrival, held.revision, held.restored, held.backfill
        else:
            arrival, revision, restored = held.arrival, held.revision + 1, held.restored
            backfill = backfill and held.backfill  # A report that has been scored is never history again.
            if arrival < self._first and (backfill != held.backfill or not self._changes_no_link(report, arrival)):
                self._corrected.add(arrival)
        self._versions[report.report_id] = Version(arrival, revision, *order, fingerprint, backfill, restored)
        entry = ReportEntry(self._sequence, *order, report, arrival, revision, fingerprint, backfill, restored)
        self._append(entry, content)

    def erase(self, report_id: str, timestamp: int, offset: int) -> None:
        """Holds against every version but one that was restored later."""
        held = self._versions[report_id]
        if held and (held.arrival is None or held.restored) and (timestamp, offset) < (held.timestamp, held.offset):
            return
        for pair in {**self._register.pairs.get(report_id, {}), **self._judgements}:
            if report_id in pair and (judgement := self._judgement(pair)):
                self.messages += [Message(LEDGER, verdict_key(each), None, partition=0) for each in judgement.sequences]
                self._judgements[pair] = None
        if held and held.arrival is not None:
            self.erased.setdefault(report_id, held.arrival)
        revision = held.revision if held else 0
        self._sequence += 1
        self._versions[report_id] = Version(None, revision, timestamp, offset)
        self._append(ErasureEntry(self._sequence, timestamp, offset, report_id, revision, self._next_arrival))

    def judge(self, verdict: Verdict, record: Record) -> None:
        """A verdict may come before its reports do."""
        for field in ("report_id", "candidate_id"):
            if (version := self._versions[getattr(verdict, field)]) and version.arrival is None:
                raise WithheldError(field, "names a report that was erased")
        pair, content = pair_of(verdict), verdict.to_json()
        held, order, fingerprint = self._judgement(pair), (record.timestamp, record.offset), digest(content)
        if held and (held.digest == fingerprint or order < (held.timestamp, held.offset)):
            return
        self._sequence += 1
        entry = VerdictEntry(self._sequence, *order, verdict, fingerprint)
        self._judgements[pair] = followed_by(held, entry)
        self._append(entry, content)

    def is_erased(self, report_id: str) -> bool:
        """Whether only the id and the time may be kept."""
        if report_id not in self._versions:
            return report_id in self._register.erased
        return (version := self._versions[report_id]) is not None and version.arrival is None

    def _changes_no_link(self, report: Report, arrival: int) -> bool:
        """As where only `details` differ. Scoring it again could still nudge a score, and so repeat an alert."""
        return self._linker.reads_as_held(report) and self._register.has_offenders(arrival, report.offenders)

    def _judgement(self, pair: Pair) -> Judgement | None:
        return self._judgements.get(pair, self._register.judgements.get(pair))

    def _append(self, entry: LedgerEntry, content: bytes = b"") -> None:
        self.entries.append(entry)
        self.messages.append(write_entry(entry, content))
