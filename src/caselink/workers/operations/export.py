"""Everything held on one person or one report, for a request of access or a check after an erasure."""

import base64
import codecs
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.ledger import decode
from caselink.workers.risk.changes import unbundle
from caselink.workers.risk.formats import CHANGES, HISTORIES
from caselink.workers.risk.history import History
from caselink.workers.stores.interface import person_key, report_key
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Record

FORMAT_VERSION = 1
_KEYS_AT_ONCE = 1_000


class Subject(NamedTuple):
    """An id, and the fields in which it names this person or report rather than something else."""

    name: str
    fields: frozenset[str]

    def is_in(self, content: Any) -> bool:
        waiting = [("", content)]
        while waiting:
            field, item = waiting.pop()
            if isinstance(item, dict):
                waiting += ((key.strip().lower(), inner) for key, inner in item.items())
            elif isinstance(item, list):
                waiting += ((field, inner) for inner in item)
            elif field in self.fields and str(item).strip() == self.name:
                return True
        return False

    def find(self, value: bytes | None, key: bytes | None = None) -> list[Any]:
        """The value, alone in a list, if it is about the subject. One that isn't JSON is given as text."""
        spelt = orjson.dumps(self.name)
        keyed = key == self.name.encode()
        if value is None:
            return [None] if keyed else []
        if not (keyed or spelt[1:-1] in value or b"\\" in value):  # Spares parsing nearly every record.
            return []
        try:
            content = orjson.loads(value.removeprefix(codecs.BOM_UTF8))
            orjson.dumps([[[content]]])  # More nesting can be read than can be written.
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            return [value.decode(errors="backslashreplace")] if keyed or spelt in value else []
        return [content] if self.is_in(content) else []


def export_person(client: Client, person_id: str, access_log: Path) -> dict[str, Any]:
    """What the risk worker now holds, and every record that still names the person."""
    subject = Subject(person_id, frozenset({"person_id"}))
    versions = [record for record in client.transport.scan(HISTORIES) if record.key == person_id.encode()]
    records = [
        *_search(client, subject, topics.BOOKINGS, topics.PREDICTIONS),
        *_dead_letters(client, subject),
        *(_placed(record, _history(record.value)) for record in versions),
        *(
            _placed(record, change._asdict())
            for record in client.transport.scan(CHANGES)
            for change in unbundle(record)  # A bundle holds other people too.
            if change.person_id == person_id
        ),
    ]
    return {
        **_heading("person_id", person_id),
        **_history(versions[-1].value if versions else None),
        "prediction": orjson.loads(client.store.get(person_key(person_id)) or b"null"),
        "records": records,
        "access_log": _accesses(access_log, subject),
    }


def export_report(client: Client, report_id: str, access_log: Path) -> dict[str, Any]:
    """What the linkage worker now holds, and every record that still names the report."""
    subject = Subject(report_id, frozenset({"report_id", "candidate_id", "report_ids"}))
    records, other_keys = [], set()
    held: dict[str, dict[str, Any]] = {}
    for record in client.transport.scan(topics.LEDGER):
        if (key := (record.key or b"").decode()).startswith(report_key("")):
            other_keys.add(key)  # A report has the same key in the ledger as in the store.
        held.pop(key, None)
        for content in subject.find(record.value):
            records.append(_placed(record, content))
            held[key] = decode(record)
    own = held.get(report_key(report_id), {})
    others = (topics.REPORTS, topics.VERDICTS, topics.ALERTS, topics.SERIES, topics.LINKAGE_STATE)
    return {
        **_heading("report_id", report_id),
        "report": own.get("report"),
        "erased_at": _time(own["timestamp"]) if "report_id" in own else None,
        "verdicts": [entry["verdict"] for entry in held.values() if "verdict" in entry],
        "finding": orjson.loads(client.store.get(report_key(report_id)) or b"null"),
        "candidate_of": list(_candidate_of(client, subject, sorted(other_keys))),
        "records": [*records, *_search(client, subject, *others), *_dead_letters(client, subject)],
        "access_log": _accesses(access_log, subject),
    }


def _heading(field: str, name: str) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, field: name, "exported_at": datetime.now(UTC)}


def _history(value: bytes | None) -> dict[str, Any]:
    history = History.from_record(value) if value else History()
    return {
        "bookings": [orjson.loads(held.text) for held in sorted(history.held.values(), key=lambda h: h.booked_at)],
        "erased_at": _time(history.erased[0]) if history.erased else None,
        "erased_bookings": {booking_id: _time(stamp[0]) for booking_id, stamp in history.erased_bookings.items()},
    }


def _search(client: Client, subject: Subject, *where: Topic) -> Iterator[dict[str, Any]]:
    for topic in where:
        for record in client.transport.scan(topic):
            if record.key == b"book:report/" + subject.name.encode() and record.value:  # Its part in series.
                yield _placed(record, orjson.loads(record.value))
            else:
                yield from (_placed(record, content) for content in subject.find(record.value, record.key))


def _dead_letters(client: Client, subject: Subject) -> Iterator[dict[str, Any]]:
    for record in client.transport.scan(topics.DEAD_LETTERS):
        letter = orjson.loads(record.value or b"")
        value, key = (text and base64.b64decode(text) for text in (letter["value_base64"], letter["key_base64"]))
        for content in subject.find(value, key):
            yield _placed(record, {"field": letter["field"], "reason": letter["reason"], "event": content})


def _candidate_of(client: Client, subject: Subject, keys: list[str]) -> Iterator[dict[str, Any]]:
    """The report's place in other reports' stored lists."""
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        for value in client.store.get_many(keys[start : start + _KEYS_AT_ONCE]):
            for finding in subject.find(value):
                for rank, candidate in enumerate(finding["candidates"], start=1):
                    if candidate["report_id"] == subject.name:
                        yield candidate | {"report_id": finding["report_id"], "rank": rank}


def _accesses(access_log: Path, subject: Subject) -> list[Any]:
    if not access_log.is_file():
        return []
    with access_log.open("rb") as lines:
        return [entry for line in lines for entry in subject.find(line)]


def _placed(record: Record, value: Any) -> dict[str, Any]:
    place = {"topic": record.topic.name, "partition": record.partition, "offset": record.offset}
    return place | {"timestamp_ms": record.timestamp, "value": value}


def _time(timestamp_ms: int) -> datetime:
    return datetime.fromtimestamp(timestamp_ms / 1000, UTC)
