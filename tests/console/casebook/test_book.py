from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.console.casebook.book import TOPICS, Casebook
from caselink.console.casebook.queue import Filters
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.wording import Explained
from caselink.schemas.events import Report, Verdict
from caselink.schemas.findings import Candidate
from caselink.workers.linkage.alerting import OpenAlerts
from caselink.workers.linkage.ledger import ErasureEntry, ReportEntry, VerdictEntry, write_entry
from caselink.workers.transport.interface import Record

IDS = ["007", "7", "é", 'a"b', "a\\b"]
ids = st.sampled_from(IDS)
pairs = st.lists(ids, min_size=2, max_size=2, unique=True)
steps = st.one_of(
    st.tuples(st.just("report"), ids, st.sampled_from(IDS)),
    st.tuples(st.just("report"), ids, st.sampled_from(IDS)),
    st.tuples(st.just("erase"), ids),
    st.tuples(st.just("verdict"), pairs, st.sampled_from(["linked", "unlinked", "unsure"])),
    st.tuples(st.just("alert"), ids, st.dictionaries(ids, st.integers(0, 3), max_size=3)),
)


@pytest.fixture(scope="module")
def model(model_folder) -> LinkageModel:
    return LinkageModel.load(model_folder)


class Topics:
    """Writes records as the workers do, and keeps in plain dicts what they should come to."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.reports: dict[str, tuple[int, str]] = {}
        self.verdicts: dict[frozenset[str], str] = {}
        self.alerts: dict[str, dict[str, int]] = {}
        self._open = OpenAlerts()

    def report(self, report_id: str, word: str) -> None:
        arrival = self.reports.get(report_id, (len(self.records),))[0]
        self.reports[report_id] = (arrival, word)
        report = Report(report_id=report_id, occurred_from="2024-01-01", behaviours=[word], details={"Area": word})
        self._write(write_entry(ReportEntry(*self._stamp(), report, arrival, 1, 0, False, 0), report.to_json()))

    def erase(self, report_id: str) -> None:
        self.reports.pop(report_id, None)
        self.verdicts = {pair: verdict for pair, verdict in self.verdicts.items() if report_id not in pair}
        self._write(write_entry(ErasureEntry(*self._stamp(), report_id, 1, 0)))

    def verdict(self, pair: list[str], decided: str, reason: str = "") -> None:
        self.verdicts[frozenset(pair)] = decided
        verdict = Verdict(report_id=pair[0], candidate_id=pair[1], verdict=decided, reason=reason, analyst="analyst-1")
        self._write(write_entry(VerdictEntry(*self._stamp(), verdict, 0), verdict.to_json()))

    def alert(self, report_id: str, scores: dict[str, int]) -> None:
        self.alerts[report_id] = scores = {other: score for other, score in scores.items() if other != report_id}
        candidates = [Candidate(report_id=other, score=score, probability=None) for other, score in scores.items()]
        self._write(*self._open.retract(report_id, "corrected"))
        if scores:
            explained = [
                Explained(*list(vars(one).values())[:-1], one.model_dump_json().encode()) for one in candidates
            ]
            self._write(*self._open.raise_alert("id", report_id, "m", explained))

    def _stamp(self) -> tuple[int, int, int]:
        return len(self.records) + 1, 0, 0

    def _write(self, *messages) -> None:
        self.records += [Record(message.topic, 0, 0, 0, message.key, message.value) for message in messages]


@settings(max_examples=150)
@given(st.lists(steps, min_size=8, max_size=30), st.integers(1, 30), st.sampled_from([None, *TOPICS]), ids)
def test_the_queue_is_right_however_the_topics_are_batched_and_interleaved(model, script, batch, behind, word):
    written = Topics()
    for name, *arguments in script:
        getattr(written, name)(*arguments)
    records = sorted(written.records, key=lambda record: record.topic == behind)
    book = Casebook(model, UTC)
    for start in range(0, len(records), batch):
        book.take(records[start : start + batch])

    held = written.reports
    leads = sorted(
        (-score, report_id, other)
        for report_id, scores in written.alerts.items()
        for other, score in scores.items()
        if report_id in held and other in held
    )
    leads = [lead[1:] for lead in leads]
    for status in ("open", "linked", "unlinked", "unsure"):
        expected = [pair for pair in leads if written.verdicts.get(frozenset(pair), "open") == status]
        assert book.queue.pairs(Filters(status=status)) == expected
        assert book.queue.counts(Filters())[status] == len(expected)
    with_word = [pair for pair in leads if held[pair[0]][1] == word]
    assert book.queue.pairs(Filters(status="all", behaviour=word)) == with_word
    assert book.queue.pairs(Filters(status="all", area=word)) == with_word
    assert set(book.reports.behaviours) == set(book.reports.areas) == {word for _, word in held.values()}
    assert {report_id for report_id in IDS if report_id in book.linker} == held.keys()
    book.close()


def test_erasure_overwrites_what_the_database_held(model):
    written, book = Topics(), Casebook(model, UTC)
    written.report("kept", "kept-word")
    written.report("erased-id", "private-word")
    written.verdict(["kept", "erased-id"], "linked", "private-reason")
    written.alert("erased-id", {"kept": 1})
    book.take(written.records)
    private = [b"erased-id", b"private-word", b"private-reason"]
    assert all(word in book._tables.serialize() for word in private)

    written.records.clear()
    written.erase("erased-id")
    written.alert("erased-id", {})
    book.take(written.records)
    assert not any(word in book._tables.serialize() for word in private)
    assert b"kept-word" in book._tables.serialize()
