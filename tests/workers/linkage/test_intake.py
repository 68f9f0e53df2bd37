"""What intake lets into the ledger, with no threads."""

from itertools import pairwise

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.backends import open_store
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.handover import Handover
from caselink.workers.linkage.intake import Intake
from caselink.workers.linkage.ledger import ReportEntry, read_entry
from caselink.workers.linkage.replica import Replica
from caselink.workers.transport.interface import Record
from tests.workers.linkage.outcome import verdict


class Bench:
    """An intake, and the compacted ledger and dead letters that it has written."""

    def __init__(self, model, store) -> None:
        self.replica = Replica(model, None, Settings())
        self.ledger: dict[bytes, Record] = {}
        self.refused: list[dict] = []
        self._intake = Intake(self.replica, Findings(self.replica, store, 10), Handover(), Settings())

    def take(self, *records: Record) -> None:
        messages = self._intake.process(list(records))
        self._intake.committed(messages, {})
        for topic, key, value, *_ in messages:
            if topic is topics.LEDGER:
                self.ledger.pop(key, None)
                self.ledger[key] = Record(topic, 0, 0, 0, key, value)
            elif topic is topics.DEAD_LETTERS:
                self.refused.append(orjson.loads(value))

    def entries(self) -> list:
        return list(filter(None, map(read_entry, self.ledger.values())))

    def notes(self) -> dict[str, object]:
        held = [entry.report for entry in self.entries() if isinstance(entry, ReportEntry)]
        return {report.report_id: report.details.get("note") for report in held}


@pytest.fixture(scope="module")
def bench(model, tmp_path_factory):
    with open_store(Settings(data=tmp_path_factory.mktemp("scores"))) as store:
        yield lambda: Bench(model, store)


def report(report_id: str, timestamp: int, note: object = None, headers=(), **fields) -> Record:
    event = {"report_id": report_id, "occurred_from": "2024-01-01", "behaviours": [], "details": {"note": note}}
    return Record(topics.REPORTS, 0, 0, timestamp, None, orjson.dumps(event | fields), headers)


def tombstone(key: bytes | None, timestamp: int) -> Record:
    return Record(topics.REPORTS, 0, 0, timestamp, key, None)


def judged(first: str, second: str, timestamp: int, kind: str = "linked") -> Record:
    return Record(topics.VERDICTS, 0, 0, timestamp, None, verdict(first, second, kind).to_json())


@settings(max_examples=150)
@given(st.data(), st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from([1, 2, 3, "erase", "judge"])), max_size=8))
def test_any_order_and_batching_leave_the_latest_version_or_the_erasure(bench, model, data, events):
    records = [
        tombstone(name.encode(), time)
        if what == "erase"
        else judged(name, "c", time)
        if what == "judge"
        else report(name, time, what)
        for time, (name, what) in enumerate(events)
    ]
    shuffled = data.draw(st.permutations(records))
    cuts = sorted(data.draw(st.sets(st.integers(0, len(records)))) | {0, len(records)})
    intake = bench()
    for start, stop in pairwise(cuts):
        intake.take(*shuffled[start:stop])

    erased = {name for name, what in events if what == "erase"}
    assert intake.notes() == {name: what for name, what in events if name not in erased and what != "judge"}
    assert {pair[0] for pair in intake.replica.register.judgements} == {
        n for n, what in events if what == "judge"
    } - erased
    assert not any(entry.verdict.report_id in erased for entry in intake.entries() if hasattr(entry, "verdict"))

    newcomer = Replica(model, None, Settings())
    newcomer.apply(intake.entries())
    for name in "ab":
        assert newcomer.linker.arrival(name) == intake.replica.linker.arrival(name)
    for field in ("sequence", "next_arrival", "erased", "judgements"):
        assert getattr(newcomer.register, field) == getattr(intake.replica.register, field)


def test_a_correction_keeps_its_place_and_a_repeat_keeps_its_revision(bench):
    intake = bench()
    intake.take(report("a", 1, "first"), report("b", 1))
    intake.take(report("a", 1, "second")._replace(offset=1), report("a", 2, "second"), report("a", 1, "late"))
    assert [(entry.arrival, entry.revision) for entry in intake.entries()] == [(1, 1), (0, 2)]
    assert intake.notes()["a"] == "second"


def test_only_a_later_restore_undoes_an_erasure(bench):
    intake = bench()
    intake.take(report("a", 1), tombstone(b"a", 5), report("a", 4, restore=True), report("a", 6))
    assert intake.notes() == {}
    intake.take(report("a", 7, "back", restore=True), tombstone(b"a", 6), report("a", 8, "corrected"))
    assert intake.notes() == {"a": "corrected"}


def test_a_worker_that_missed_an_erasure_to_compaction_still_drops_the_old_report(bench, model):
    intake, lagging = bench(), Replica(model, None, Settings())
    intake.take(report("a", 1), judged("a", "b", 1))
    lagging.apply(intake.entries())
    intake.take(tombstone(b"a", 2), report("a", 3, restore=True), judged("a", "c", 4), report("a", 5, "corrected"))
    lagging.apply(intake.entries())
    assert lagging.linker.report_ids([0, 1]) == [None, "a"]
    assert list(lagging.register.judgements) == [("a", "c")]


def test_a_scored_report_never_becomes_history_again(bench):
    intake, history = bench(), [(topics.BACKFILL, None)]
    intake.take(report("a", 1), report("b", 1, headers=history), report("c", 1, headers=history))
    intake.take(report("a", 2, "x", history), report("b", 2), report("c", 2, "x"))
    assert [entry.backfill for entry in intake.entries()] == [False, True, False]


def test_refusals_name_the_field_and_keep_nothing_of_an_erased_report(bench):
    intake = bench()
    intake.take(tombstone(b"gone", 1), tombstone(None, 1), tombstone(b"\xff", 1), report("a", 1, x=1, y=2))
    intake.take(report("gone", 2, lat=999, lon=0), judged("a", "gone", 2), judged("a", "b", 2)._replace(value=None))
    assert [(letter["field"], bool(letter["value_base64"])) for letter in intake.refused] == [
        ("report_id", False),
        ("report_id", False),
        ("x", True),
        ("lat", False),
        ("candidate_id", False),
        (None, False),
    ]


@pytest.mark.parametrize(("value", "message"), [(b'{"format": 2}', "Upgrade"), (b"[]", "not written by caselink")])
def test_a_ledger_that_cannot_be_read_is_refused(value, message):
    with pytest.raises(CaselinkError, match=message):
        read_entry(Record(topics.LEDGER, 0, 0, 0, b"report:a", value))
