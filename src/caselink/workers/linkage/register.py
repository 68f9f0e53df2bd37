"""What the workers must know of each report and verdict besides what the index holds: 45 bytes a report."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from caselink.index.machine import with_room
from caselink.schemas.events import Report, Verdict
from caselink.workers.linkage.ledger import ErasureEntry, ReportEntry, VerdictEntry

Pair = tuple[str, str]

# A revision of 0 marks an arrival number that nobody holds.
ROW = np.dtype(
    [
        ("revision", "<u4"),
        ("timestamp", "<i8"),
        ("offset", "<i8"),
        ("digest", "<i8"),
        ("backfill", "?"),
        ("occurred", "<f8"),
        ("offender", "<i8"),
    ]
)


class Version(NamedTuple):
    """The latest that is known under a report's id."""

    arrival: int | None
    """None if it was erased."""
    revision: int
    timestamp: int
    offset: int
    digest: int = 0
    backfill: bool = False
    restored: int = 0


class Judgement(NamedTuple):
    """The latest verdict on a pair."""

    sequences: list[int]
    """Of all the pair's verdicts, oldest first."""
    timestamp: int
    offset: int
    digest: int
    verdict: Literal["linked", "unlinked", "unsure"]


def digest(content: bytes) -> int:
    """Eight bytes that stand for the content."""
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def pair_of(verdict: Verdict) -> Pair:
    """The same whichever way round the verdict names its reports."""
    return min(verdict.report_id, verdict.candidate_id), max(verdict.report_id, verdict.candidate_id)


def occurred(report: Report) -> float:
    """The moment from which a report's age counts, in seconds since 1970."""
    return (report.occurred_to or report.occurred_from).timestamp()


class Register:
    """Rows are in order of arrival. Offenders are held as digests, since only sameness matters."""

    def __init__(self) -> None:
        self.sequence = 0
        self.next_arrival = 0
        self.rows = np.zeros(0, ROW)
        self.erased: dict[str, tuple[int, int, int]] = {}
        self.restored: dict[str, int] = {}
        self.judgements: dict[Pair, Judgement] = {}
        """In order of their latest verdicts."""
        self.pairs: dict[str, dict[Pair, None]] = {}
        self._co_offenders: dict[int, list[int]] = {}

    def version(self, report_id: str, arrival: int | None) -> Version | None:
        """`arrival` is the index's answer for this id."""
        if arrival is not None:
            return Version(arrival, *self.rows[arrival].item()[:5], self.restored.get(report_id, 0))  # type: ignore[call-arg]
        erased = self.erased.get(report_id)
        return Version(None, *erased) if erased else None

    def offenders(self, arrival: int) -> list[str]:
        """Labels that stand for the report's offenders."""
        return [f"{label:x}" for label in self._offender_digests(arrival)]

    def has_offenders(self, arrival: int, offenders: Sequence[str]) -> bool:
        """Whether the report names just these."""
        return set(self._offender_digests(arrival)) == {digest(offender.encode()) for offender in offenders}

    def judged_since(self, sequence: int) -> Iterator[Pair]:
        """The pairs whose latest verdict is later than `sequence`, newest first."""
        for pair, judgement in reversed(self.judgements.items()):
            if judgement.sequences[-1] <= sequence:
                return
            yield pair

    def older_than(self, moment: float) -> np.ndarray:
        """The arrival numbers of reports that occurred before a moment."""
        return np.flatnonzero((self.rows["revision"] > 0) & (self.rows["occurred"] < moment))

    def add(self, entries: Sequence[ReportEntry]) -> None:
        """Takes in new versions."""
        rows = {}
        for _, timestamp, offset, report, arrival, revision, content, backfill, restored in entries:
            first, *others = [digest(offender.encode()) for offender in report.offenders] or [0]
            rows[arrival] = (revision, timestamp, offset, content, backfill, occurred(report), first)
            if others:
                self._co_offenders[arrival] = others
            else:
                self._co_offenders.pop(arrival, None)
            if restored:
                self.restored[report.report_id] = restored
                self.erased.pop(report.report_id, None)
        self._extend(max(rows) + 1)
        self.rows[list(rows)] = np.array(list(rows.values()), ROW)

    def erase(self, entry: ErasureEntry, arrival: int | None) -> None:
        """Keeps only the id and the time."""
        self.forget(entry.report_id, arrival, entry.sequence)
        self.erased[entry.report_id] = (entry.revision, entry.timestamp, entry.offset)
        self._extend(entry.next_arrival)

    def forget(self, report_id: str, arrival: int | None, sequence: int) -> None:
        """Drops a report's row, and the verdicts on it from before `sequence`."""
        if arrival is not None:
            self.rows[arrival] = 0
            self._co_offenders.pop(arrival, None)
        self.restored.pop(report_id, None)
        for pair in [pair for pair in self.pairs.get(report_id, ()) if self.judgements[pair].sequences[-1] < sequence]:
            del self.judgements[pair]
            for member in pair:
                del self.pairs[member][pair]
                if not self.pairs[member]:
                    del self.pairs[member]

    def judge(self, entry: VerdictEntry) -> None:
        """Takes in a verdict."""
        pair = pair_of(entry.verdict)
        self._hold(pair, followed_by(self.judgements.pop(pair, None), entry))

    def fields(self) -> dict[str, Any]:
        """All but the rows, as JSON can hold it."""
        return {
            "sequence": self.sequence,
            "erased": self.erased,
            "restored": self.restored,
            "judgements": [[*pair, *judgement] for pair, judgement in self.judgements.items()],
            "co_offenders": list(self._co_offenders.items()),
        }

    @classmethod
    def from_fields(cls, fields: dict[str, Any], rows: np.ndarray) -> Self:
        """The register whose `fields` and used rows these are."""
        register = cls()
        register.sequence, register.restored = fields["sequence"], fields["restored"]
        register.rows, register.next_arrival = rows, len(rows)
        register.erased = {report_id: tuple(held) for report_id, held in fields["erased"].items()}
        register._co_offenders = dict(fields["co_offenders"])
        for first, second, *judgement in fields["judgements"]:
            register._hold((first, second), Judgement(*judgement))
        return register

    def _offender_digests(self, arrival: int) -> list[int]:
        first = int(self.rows["offender"][arrival])
        return [first, *self._co_offenders.get(arrival, ())] if first else []

    def _hold(self, pair: Pair, judgement: Judgement) -> None:
        self.judgements[pair] = judgement
        for member in pair:
            self.pairs.setdefault(member, {})[pair] = None

    def _extend(self, stop: int) -> None:
        self.next_arrival = max(self.next_arrival, stop)
        self.rows = with_room(self.rows, self.next_arrival)


def followed_by(earlier: Judgement | None, entry: VerdictEntry) -> Judgement:
    """A pair's judgement after one more verdict."""
    sequences = [*(earlier.sequences if earlier else ()), entry.sequence]
    return Judgement(sequences, entry.timestamp, entry.offset, entry.digest, entry.verdict.verdict)
