import io
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.retrieve import BATCH, EXHAUSTIVE
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Report
from tests.engine.linkage.trained import HISTORY, changed, hit_rate, model, reports


def holding(some):
    linker = Linker(model())
    linker.add(some)
    return linker


def ids(some):
    return [report.report_id for report in some]


def candidates(matches):
    return [ids(finding.candidates) for finding in matches.findings()]


def snapshot(linker):
    file = io.BytesIO()
    linker.save(file)
    return file.getvalue()


def test_candidates_are_earlier_distinct_and_best_first():
    matches = Linker(model()).link(reports()[:600], top=20)
    for arrival, (row, scores) in enumerate(zip(matches.arrivals, matches.scores, strict=True)):
        found = row[row >= 0]
        assert len(set(found)) == len(found) == min(arrival, 20) and (found < arrival).all()
        assert scores.tolist() == sorted(scores, reverse=True)


@settings(max_examples=8)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=5))
def test_batching_changes_no_byte(sizes):
    some, linker, lines = reports()[:700], Linker(model()), []
    for size in [*sizes, 1, 1, len(some)]:
        lines += linker.link(some[len(lines) : len(lines) + size]).lines()
    assert lines == Linker(model()).link(some).lines()


def test_writing_gives_the_lines_however_many_blocks_they_take():
    matches, file = Linker(model()).link(reports()[:300], top=100), io.BytesIO()
    matches.write(file)
    assert file.getvalue().split(b"\n") == [*matches.lines(), b""]
    assert ids(matches.findings()) == ids(reports()[:300])


def test_later_gives_as_many_as_are_asked_for_and_checks_the_number():
    linker, [first] = holding(reports()[:900]), ids(reports()[:1])
    assert len(set(candidates(linker.later(first, top=300))[0])) == 300
    for top in (0, -1, 2.5, 10_001):
        with pytest.raises(CaselinkError, match="Ask for 1 to 10,000"):
            linker.later(first, top)
    with pytest.raises(CaselinkError, match="a list of report ids"):
        linker.match(first)


def test_batching_changes_no_alert():
    some, linker = reports()[:900], Linker(model())
    alerts = Linker(model()).link(some).alerts()
    assert len(alerts) > BATCH and alerts == [alert for report in some for alert in linker.link([report]).alerts()]


def test_later_arrivals_and_the_order_of_loading_change_no_byte():
    shuffled = [reports()[row] for row in np.random.default_rng(0).permutation(2_000)]  # Not in time order either.
    order, linker = np.random.default_rng(1).permutation(2_000).tolist(), Linker(model())
    linker.add([shuffled[row] for row in order], order)
    assert linker.match(ids(shuffled[:1_500])).lines() == Linker(model()).link(shuffled[:1_500]).lines()


def test_asking_for_more_candidates_leaves_the_scores_alone():
    linker, wanted = holding(reports()), ids(reports()[-200:])
    assert (linker.match(wanted, 100).scores[:, :10] == linker.match(wanted, 10).scores).all()
    assert np.median(abs(linker.match(wanted, 1_000).scores[:, 0] - linker.match(wanted, 10).scores[:, 0])) < 0.01


def test_retrieval_loses_little_against_rescoring_everything():
    everything = hit_rate(model(), reports(), 4_400, reach=EXHAUSTIVE, shortlist=5_000)
    assert hit_rate(model(), reports(), 4_400) >= everything - 0.01


def test_a_report_years_late_finds_the_crimes_of_its_own_time():
    early = reports()[40]
    late = early.model_copy(update={"report_id": "late", "behaviours": [], "lat": None, "lon": None})
    linker = holding(reports())
    gaps = [candidate.gap_days for candidate in linker.link([late]).findings(explain=True)[0].candidates]
    assert np.median(gaps) < 30


def test_own_labels_details_and_the_order_or_case_of_behaviours_change_nothing():
    linker, report = holding(reports()[:-1]), reports()[-1]
    respelled = [behaviour.upper() for behaviour in report.behaviours[::-1] * 2] + ["never seen"]
    other = report.model_copy(update={"offenders": reports()[-2].offenders, "details": {}, "behaviours": respelled})
    assert linker.search(other).lines() == linker.search(report).lines() == linker.link([report]).lines()
    assert model().vocabulary.unseen(other) == ["never seen"]


def test_a_correction_keeps_its_place_and_leaves_what_a_clean_load_would():
    some = reports()[:900]
    wrong = changed(some[100:400], lat=50.0, lon=1.0, behaviours=["Tool: brick"], offenders=["someone"])
    linker = holding(some[:100] + wrong + some[400:])
    linker.match(ids(some))
    linker.add(some[100:400])
    assert len(linker) == 900 and linker.arrival(some[250].report_id) == 250
    assert linker.match(ids(some)).lines() == Linker(model()).link(some).lines()


def test_endless_corrections_take_no_more_room_and_change_no_byte():
    some = reports()[:400]
    linker = holding(some)
    size, lines = len(snapshot(linker)), linker.match(ids(some)).lines()
    for turn in range(200):
        linker.add(some[turn % 20 :: 20])
    assert len(snapshot(linker)) < 1.15 * size
    assert linker.match(ids(some)).lines() == lines


def test_an_erased_report_is_no_candidate_and_is_not_in_a_snapshot():
    some = reports()[:600]
    linker = holding(some)
    gone = candidates(linker.match([some[-1].report_id]))[0][0]
    record = linker._base.take(np.array([linker.arrival(gone)])).records.tobytes()[:16]
    assert gone.encode() in snapshot(linker) and record in snapshot(linker)
    linker.erase([gone, gone, "unknown"])
    assert gone not in linker and len(linker) == 599
    assert gone not in np.concatenate(candidates(linker.match([name for name in ids(some) if name != gone], 100)))
    assert gone.encode() not in snapshot(linker) and record not in snapshot(linker)


def test_reports_of_one_incident_are_never_each_others_candidates():
    first, second = (reports()[5].model_copy(update={"report_id": name, "incident_id": "one"}) for name in "ab")
    found = candidates(holding([*reports()[:50], first]).link([second], 100))[0]
    assert found[0] == reports()[5].report_id and "a" not in found


def test_no_place_and_no_behaviours_are_not_things_in_common():
    blank = Report(report_id="a", occurred_from="2024-06-01", behaviours=[])
    linker = holding([*reports(), blank, blank.model_copy(update={"report_id": "b"})])
    pair = linker.explain("b", "a")
    assert pair.distance_km is None and pair.gap_days == 0 and pair.probability < 0.1


def test_a_busy_address_says_less_than_a_quiet_one():
    last = reports()[-1]

    def visit(days_before):
        moment = last.occurred_from - timedelta(days=days_before)
        return Report(report_id=f"v{days_before}", occurred_from=moment, lat=last.lat, lon=last.lon, behaviours=[])

    rule = train_linkage(changed(reports()[:500], offenders=[]))
    scores = []
    for others in ([], [visit(days) for days in range(200, 3, -1)]):
        linker = Linker(rule)
        linker.add([*reports(), *others, visit(3), visit(0)])
        scores.append(linker.explain("v0", "v3").score)
    assert scores[1] < scores[0] - 1


def test_later_matches_carry_the_later_reports_own_scores():
    linker = holding(reports()[:1_000])
    alert = linker.match(ids(reports()[900:1_000])).alerts()[0]
    later = linker.later(alert.candidates[0].report_id).findings()[0].candidates
    assert {one.report_id: one.score for one in later}[alert.report_id] == alert.candidates[0].score


def test_a_snapshot_carries_on_as_the_original_would():
    linker = holding(reports()[:800])
    restored = Linker.load(io.BytesIO(snapshot(linker)), model())
    assert restored.link(reports()[700:1_200]).lines() == linker.link(reports()[700:1_200]).lines()
    assert len(Linker.load(io.BytesIO(snapshot(Linker(model()))), model()).link(reports()[:3]).lines()) == 3


@given(st.floats(0, 1), st.booleans())
def test_a_damaged_snapshot_is_refused_or_unharmed(where, cut):
    linker = holding(reports()[:20])
    content = bytearray(snapshot(linker))
    at = int(where * (len(content) - 1))
    content[at:] = b"" if cut else bytes([content[at] ^ 0x55]) + content[at + 1 :]
    try:
        restored = Linker.load(io.BytesIO(content), model())
    except CaselinkError:
        return
    assert snapshot(restored) == snapshot(linker)


def test_another_models_snapshot_is_refused():
    with pytest.raises(CaselinkError, match="another model"):
        Linker.load(io.BytesIO(snapshot(Linker(train_linkage(reports()[:20])))), model())


def test_mistakes_are_named_and_change_nothing():
    linker = holding(reports()[:HISTORY][:10])
    with pytest.raises(EventError, match="x: this model and case base hold places as lat and lon"):
        linker.add([reports()[10], Report(report_id="m", occurred_from="2024-01-01", x=1, y=2, behaviours=[])])
    with pytest.raises(CaselinkError, match="no report 'm'"):
        linker.match(["m"])
    with pytest.raises(CaselinkError, match="1 to 10,000"):
        linker.match([], top=0)
    with pytest.raises(ValueError, match="number of its own"):
        linker.add([reports()[10]], [3])
    assert len(linker) == 10 and linker.link([]).lines() == []


@pytest.mark.parametrize("history", [150, 600])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_barely_described_crime_far_away_raises_no_alert(history, kept):
    some = list(simulate_reports(history, seed=1))
    far = [one.model_copy(update={"lat": -one.lat, "behaviours": one.behaviours[:kept]}) for one in some[:-1:10]]
    linker = Linker(train_linkage(some))
    linker.add(far)
    assert linker.link(some[-1:]).alerts() == []
