import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, shortest_path

from caselink.engine.series import book as book_module
from caselink.engine.series.book import SeriesBook
from caselink.engine.series.grouping import MOST_REPORTS, Rules
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Verdict
from caselink.schemas.findings import Candidate


def link(book, report_id, **probabilities):
    candidates = [Candidate(report_id=name, score=p or 0, probability=p) for name, p in probabilities.items()]
    return book.link(report_id, candidates)


def judge(book, one, other, verdict):
    return book.judge(Verdict(report_id=one, candidate_id=other, verdict=verdict, reason="", analyst="analyst-1"))


def members(book):
    return sorted("".join(sorted(series.report_ids)) for series in book if series.status == "active")


def chain(book, names, probability):
    for earlier, later in itertools.pairwise(names):
        link(book, later, **{earlier: probability})


def test_a_series_keeps_its_id_as_it_grows():
    book = SeriesBook()
    (created,) = link(book, "b", a=0.95)
    (grown,) = link(book, "c", b=0.95)
    assert (created.change, created.revision, created.report_ids) == ("created", 1, ["a", "b"])
    assert (grown.change, grown.revision, grown.report_ids) == ("updated", 2, ["a", "b", "c"])
    assert book.series_of("a") == book.get(created.series_id) == grown
    assert link(book, "c", b=0.95) == []


def test_a_merge_keeps_the_larger_series_id_and_the_other_points_to_it():
    book = SeriesBook()
    chain(book, "ab", 0.99)
    chain(book, "cde", 0.99)
    small, large = book.series_of("a").series_id, book.series_of("c").series_id
    kept, ended = link(book, "f", b=0.99, e=0.99)
    assert (kept.series_id, kept.change, kept.merged_from) == (large, "merged", [small])
    assert (ended.series_id, ended.status, ended.merged_into, ended.report_ids) == (small, "merged", large, [])


def test_a_rejection_splits_a_series_and_withdrawing_it_joins_them_again():
    book = SeriesBook()
    chain(book, "abcde", 0.99)
    whole = book.series_of("a").series_id
    kept, parted = judge(book, "c", "d", "unlinked")
    assert (kept.series_id, kept.change, kept.split_into) == (whole, "split", [parted.series_id])
    assert (parted.report_ids, parted.split_from) == (["d", "e"], [whole])
    judge(book, "d", "c", "unsure")
    assert members(book) == ["abcde"]
    assert book.series_of("e").series_id == whole


def test_a_rejected_pair_stays_apart_through_other_reports_at_the_weakest_link():
    book = SeriesBook()
    link(book, "b", a=0.99)
    link(book, "c", b=0.9)
    link(book, "d", c=0.99)
    judge(book, "a", "d", "unlinked")
    link(book, "e", a=0.99, d=0.98)
    assert members(book) == ["abe", "cd"]


def test_a_rejected_report_falls_back_on_its_next_candidate():
    book = SeriesBook()
    book.label("a", ["first"])
    book.label("b", ["second"])
    link(book, "c", a=0.95, b=0.9)
    assert members(book) == ["ac"]
    judge(book, "c", "a", "unlinked")
    assert members(book) == ["bc"]


def test_a_new_report_joins_a_solved_series_but_never_bridges_two():
    book = SeriesBook()
    for name, offender in zip("abcd", "xxyy", strict=True):
        book.label(name, [offender])
    (series,) = link(book, "e", b=0.99, c=0.98)
    assert members(book) == ["abe", "cd"]
    assert series.solved_report_ids == ["a", "b"]
    assert [(part.basis, part.probability) for part in series.links] == [("solved", None), ("suggested", 0.99)]
    book.label("e", ["y"])
    assert members(book) == ["ab", "cde"]


@pytest.mark.parametrize("probability", [0.8, None])
def test_weak_links_do_not_chain_until_they_are_confirmed(probability):
    book = SeriesBook()
    chain(book, "abcdefghi", probability)
    assert members(book) == ["abc", "def", "ghi"]
    for one, other in itertools.pairwise("abcdefgh"):
        judge(book, one, other, "linked")
    assert members(book) == ["abcdefghi"]


def test_one_busy_address_does_not_gather_everything():
    book = SeriesBook()
    for number in range(100):
        link(book, f"r{number}", hub=0.99)
    assert len(book.series_of("hub").report_ids) == Rules().most_suggested + 1


def test_a_retraction_dissolves_a_pair_and_leaves_no_evidence():
    book = SeriesBook()
    link(book, "b", a=0.9)
    (ended,) = link(book, "b")
    assert (ended.status, book.series_of("a")) == ("dissolved", None)
    assert [key for key, record in book.drain().items() if record] == [f"series/{ended.series_id}"]


def test_a_label_on_everything_gives_bounded_updates_and_messages(monkeypatch):
    regrouped, group_reports = [], book_module.group_reports
    monkeypatch.setattr(book_module, "group_reports", lambda *a: (regrouped.append(len(a[0])), group_reports(*a))[1])
    book = SeriesBook()
    for number in range(2 * MOST_REPORTS + 5):
        book.label(str(number).rjust(limits.TEXT_LENGTH, "\x01"), ["unknown"])  # The longest id that JSON can spell.
    assert max(regrouped) == MOST_REPORTS + 1
    assert [len(series.report_ids) for series in book] == [MOST_REPORTS, MOST_REPORTS, 5]
    assert max(len(series.model_dump_json()) for series in book) < 1_000_000


def test_state_from_a_newer_version_is_refused():
    with pytest.raises(CaselinkError, match="format 2"):
        SeriesBook.restore({"report/a": b'{"format": 2}'})


NAMES = [f"report-{letter}" for letter in "abcdefgh"]
names = st.sampled_from(NAMES)
pairs = st.lists(names, min_size=2, max_size=2, unique=True)
LABEL = st.tuples(st.just("label"), names, st.lists(st.sampled_from("xyz"), max_size=2))
LINK = st.tuples(st.just("link"), names, st.dictionaries(names, st.sampled_from([0.3, 0.8, 0.9, 0.99]), max_size=3))
ERASE = st.tuples(st.just("erase"), names, st.none())
CONFIRM = st.tuples(st.just("judge"), pairs, st.sampled_from(["linked", "linked", "unsure"]))
REJECT = st.tuples(st.just("judge"), pairs, st.just("unlinked"))
histories = st.lists(LABEL | LINK | CONFIRM | REJECT | ERASE, min_size=10, max_size=40)


def apply(book, step):
    kind, subject, value = step
    if kind == "label":
        return book.label(subject, value)
    if kind == "link":
        return link(book, subject, **value)
    return judge(book, *subject, value) if kind == "judge" else book.erase(subject)


def standing(steps):
    """The labels and verdicts that hold after some steps."""
    labels, verdicts = {}, {}
    for kind, subject, value in steps:
        if kind == "label":
            labels[subject] = set(value)
        elif kind == "judge":
            verdicts[frozenset(subject)] = value
        elif kind == "erase":
            labels.pop(subject, None)
            verdicts = {pair: verdict for pair, verdict in verdicts.items() if subject not in pair}
    return labels, verdicts


@settings(max_examples=200)
@given(histories)
def test_announcements_alone_tell_a_subscriber_series_that_keep_every_rule(steps):
    book, heard = SeriesBook(), {}
    for done, step in enumerate(steps, 1):
        for series in apply(book, step):
            assert series.revision == (heard[series.series_id].revision if series.series_id in heard else 0) + 1
            heard[series.series_id] = series
        assert heard == {series.series_id: series for series in book}
        for series in heard.values():
            assert all(book.series_of(name) == series for name in series.report_ids)
            assert len(series.links) == max(len(series.report_ids) - 1, 0)
            assert series.merged_into is None or series.merged_into in heard
            for pair, verdict in standing(steps[:done])[1].items():
                assert verdict != "unlinked" or not pair <= set(series.report_ids)
        assert apply(book, step) == []


@settings(max_examples=200)
@given(st.lists(LABEL | CONFIRM | ERASE, min_size=5, max_size=40))
def test_firm_links_give_the_connected_components_whatever_their_order(steps):
    book = SeriesBook()
    for step in steps:
        apply(book, step)
    labels, verdicts = standing(steps)
    joined = [
        [
            verdicts.get(frozenset((a, b))) == "linked" or bool(labels.get(a, set()) & labels.get(b, set()))
            for b in NAMES
        ]
        for a in NAMES
    ]
    component = connected_components(np.array(joined))[1]
    expected = ["".join(np.array(NAMES)[component == number]) for number in np.flatnonzero(np.bincount(component) > 1)]
    assert members(book) == sorted(expected)


@given(st.lists(LINK, min_size=10, max_size=30))
def test_the_path_between_any_two_members_is_strong_enough(steps):
    book = SeriesBook()
    for step in steps:
        apply(book, step)
    doubt = np.zeros((len(NAMES), len(NAMES)))
    for part in (part for series in book for part in series.links):
        doubt[NAMES.index(part.report_id), NAMES.index(part.candidate_id)] = -math.log(part.probability)
    paths = shortest_path(doubt, directed=False)
    assert paths[np.isfinite(paths)].max() <= -math.log(Rules().least_cohesion)


@given(histories)
def test_a_book_restored_after_every_step_announces_the_same_and_forgets_the_erased(steps):
    book, changelog = SeriesBook(), {}
    for step in steps:
        restored = SeriesBook.restore(dict(sorted(changelog.items(), reverse=True)))
        assert apply(restored, step) == apply(book, step)
        changelog = {key: record for key, record in (changelog | restored.drain()).items() if record}
        if step[0] == "erase":
            assert step[1] not in json.dumps({key: record.decode() for key, record in changelog.items()})


@given(histories, st.integers(0, 20))
def test_a_saved_book_and_the_records_since_announce_the_same(steps, saved_at):
    book = SeriesBook()
    for step in steps[:saved_at]:
        apply(book, step)
    book.drain()
    saved, since = json.dumps(book.fields()), {}
    for step in steps[saved_at:]:
        restored = SeriesBook.restore(since, saved=json.loads(saved))
        assert all(restored.series_of(name) == book.series_of(name) for name in NAMES)
        assert apply(restored, step) == apply(book, step)
        since |= book.drain()
