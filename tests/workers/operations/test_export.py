import json

from hypothesis import given
from hypothesis import strategies as st

from caselink.console.server import ACCESS_LOG
from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas.events import ReportErasure, Verdict
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.operations.export import Subject
from caselink.workers.risk import changes
from tests.workers.operations.running import booking, command, send, work


def export(settings, kind: str, name: str) -> dict:
    return json.loads(command(settings, "export", kind, name).stdout)


def test_a_persons_export_has_all_of_theirs_and_nothing_of_anyone_elses(embedded, monkeypatch):
    monkeypatch.setattr(changes, "BUCKETS", 1)  # Everyone shares a bundle.
    other = booking("other-77", booking_id="7")
    send(embedded, topics.BOOKINGS, booking(7, race="race-5"), other, booking("7", age=-1), b'{"person_id": "7", ')
    work(embedded)
    looks = [{"analyst": "analyst-1", "person_id": name} for name in ("7", "other-77")]
    (embedded.data / ACCESS_LOG).write_text("\n".join(map(json.dumps, looks)))

    held = export(embedded, "person", "7")
    assert [each["booking_id"] for each in held["bookings"]] == ["b1"]
    assert held["prediction"]["person_id"] == "7" and held["access_log"] == looks[:1]
    assert sorted(record["topic"] for record in held["records"]) == [
        *["bookings"] * 3,
        *["caselink.dead-letters"] * 2,
        "caselink.risk-changes",
        "caselink.risk-histories",
        "risk.predictions",
    ]
    assert "race-5" in json.dumps(held) and "other-77" not in json.dumps(held)

    send(embedded, topics.BOOKINGS, {"person_id": "7", "deleted": True})
    work(embedded)
    held = export(embedded, "person", "7")
    assert (held["bookings"], held["prediction"]) == ([], None) and held["erased_at"]
    assert export(embedded, "person", "nobody")["records"] == []


def test_a_reports_export_has_its_verdicts_alerts_series_and_places_in_other_lists(embedded):
    reports = {report.report_id: report for report in simulate_reports(300, seed=7)}
    with Client(embedded) as client:
        client.publish(reports.values())
        work(embedded)
        alert = next(iter(client.alerts()))
        name = alert.candidates[0].report_id
        client.publish(
            [Verdict(report_id=alert.report_id, candidate_id=name, verdict="linked", reason="DNA", analyst="analyst-1")]
        )
        work(embedded)
        lists = {other for other in reports if name in [each.report_id for each in client.finding(other).candidates]}

        held = export(embedded, "report", name)
        assert held["report"] == json.loads(reports[name].to_json()) and held["finding"]["report_id"] == name
        assert [verdict["reason"] for verdict in held["verdicts"]] == ["DNA"]
        assert {each["report_id"] for each in held["candidate_of"]} == lists >= {alert.report_id}
        everywhere = topics.REPORTS, topics.VERDICTS, topics.LEDGER, topics.ALERTS, topics.SERIES, topics.LINKAGE_STATE
        assert {record["topic"] for record in held["records"]} == {topic.name for topic in everywhere}

        client.publish([ReportErasure(report_id=name, deleted=True)])
        work(embedded)
    held = export(embedded, "report", name)
    assert (held["report"], held["finding"], held["verdicts"], held["candidate_of"]) == (None, None, [], [])
    assert held["erased_at"]


@given(st.text(min_size=1).filter(lambda name: name == name.strip()), st.booleans())
def test_an_id_is_found_however_the_producer_spelt_it(name, escaped):
    subject = Subject(name, frozenset({"person_id"}))
    assert subject.find(json.dumps({"Person_ID": name}, ensure_ascii=escaped).encode())
    assert not subject.find(json.dumps({"booking_id": name}, ensure_ascii=escaped).encode())
