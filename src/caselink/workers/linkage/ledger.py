"""The ledger: every report, erasure and verdict that intake accepted, in one order.

A report and its erasure share a key, so compaction leaves only the later. `timestamp` and `offset` are those of
the input record. `sequence` is intake's clock in microseconds, made to rise with every entry.
"""

from typing import Any, NamedTuple

import orjson

from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.parsing import validate
from caselink.workers.topics import LEDGER
from caselink.workers.transport.interface import Message, Record, Transport

FORMAT_VERSION = 1


class ReportEntry(NamedTuple):
    """A report's latest version. The same content, published again, comes again with the same revision."""

    sequence: int
    timestamp: int
    offset: int
    report: Report
    arrival: int
    revision: int
    digest: int
    backfill: bool
    restored: int
    """The sequence at which it last came back from erasure, or 0."""


class ErasureEntry(NamedTuple):
    """All that is kept of an erased report. It may name one that never arrived."""

    sequence: int
    timestamp: int
    offset: int
    report_id: str
    revision: int
    next_arrival: int
    """So that the number of an erased report is not given out again."""


class VerdictEntry(NamedTuple):
    """One verdict. A pair's earlier ones are kept as its history."""

    sequence: int
    timestamp: int
    offset: int
    verdict: Verdict
    digest: int


LedgerEntry = ReportEntry | ErasureEntry | VerdictEntry


def encode(fields: dict[str, Any]) -> bytes:
    """The value of a record on one of the linkage worker's own topics."""
    return orjson.dumps({"format": FORMAT_VERSION, **fields})


def decode(record: Record) -> dict[str, Any]:
    """The fields that `encode` was given."""
    try:
        fields: dict[str, Any] = orjson.loads(record.value or b"")
        version = fields.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        place = f"{record.topic.name}, offset {record.offset},"
        raise CaselinkError(f"{place} was not written by caselink. Nothing else may write to that topic.") from None
    if version > FORMAT_VERSION:
        raise CaselinkError(f"{record.topic.name} holds records of format {version}. Upgrade caselink to read them.")
    return fields


def write_entry(entry: LedgerEntry, content: bytes = b"") -> Message:
    """`content` is the JSON of the entry's report or verdict."""
    fields = entry._asdict()
    if isinstance(entry, VerdictEntry):
        fields["verdict"] = orjson.Fragment(content)
        return Message(LEDGER, verdict_key(entry.sequence), encode(fields), partition=0)
    if isinstance(entry, ReportEntry):
        fields["report"] = orjson.Fragment(content)
    report_id = entry.report.report_id if isinstance(entry, ReportEntry) else entry.report_id
    return Message(LEDGER, f"report:{report_id}".encode(), encode(fields), partition=0)


def verdict_key(sequence: int) -> bytes:
    """The key of one verdict."""
    return b"verdict:%d" % sequence


def read_entry(record: Record, after: int = 0) -> LedgerEntry | None:
    """The record's entry. None for a tombstone, or where its sequence is not past `after`."""
    if record.value is None or (fields := decode(record))["sequence"] <= after:
        return None
    if "report" in fields:
        fields["report"] = validate(Report, fields["report"])
        return ReportEntry(**fields)
    if "verdict" in fields:
        fields["verdict"] = validate(Verdict, fields["verdict"])
        return VerdictEntry(**fields)
    return ErasureEntry(**fields)


def read_ledger(transport: Transport) -> tuple[list[ReportEntry], list[VerdictEntry]]:
    """The reports now held, in order of arrival, and the verdicts in the order given."""
    latest = {record.key: read_entry(record) for record in transport.scan(LEDGER)}
    reports = [entry for entry in latest.values() if isinstance(entry, ReportEntry)]
    verdicts = [entry for entry in latest.values() if isinstance(entry, VerdictEntry)]
    return sorted(reports, key=lambda entry: entry.arrival), verdicts
