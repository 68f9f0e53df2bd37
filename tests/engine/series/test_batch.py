from caselink.engine.series.batch import build_series
from caselink.schemas.events import Report, Verdict
from caselink.schemas.findings import Candidate, Finding


def report(report_id, *offenders):
    return Report(report_id=report_id, occurred_from="2024-01-01", behaviours=[], offenders=list(offenders))


def alert(report_id, candidate_id):
    candidate = Candidate(report_id=candidate_id, score=3, probability=0.95)
    return Finding(report_id=report_id, model_version="linkage-1", candidates=[candidate])


def verdict(report_id, candidate_id, decision):
    return Verdict(report_id=report_id, candidate_id=candidate_id, verdict=decision, reason="", analyst="analyst-1")


def test_labels_alerts_and_verdicts_all_count_but_not_on_absent_reports():
    reports = [report("a"), report("b"), report("c", "x"), report("d", "x"), report("e"), report("f")]
    alerts = [alert("e", "d"), alert("f", "c"), alert("b", "absent")]
    verdicts = [verdict("b", "a", "linked"), verdict("f", "d", "unlinked"), verdict("a", "absent", "linked")]
    assert [series.report_ids for series in build_series(reports, alerts, verdicts)] == [["c", "d", "e"], ["a", "b"]]


def test_a_second_run_over_more_reports_keeps_the_ids():
    reports = [report("c", "x"), report("d", "x")]
    (first,) = build_series(reports, [])
    again = build_series([report("a", "y"), report("b", "y"), *reports, report("e", "x")], [])
    assert (again[0].series_id, again[0].report_ids) == (first.series_id, ["c", "d", "e"])
