import shutil
from collections import Counter

import pytest

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.reporting.page import Page, write_report
from tests.console.conftest import PERSON
from tests.console.running import ANALYST, running


def pairs(page) -> list[tuple[str, str]]:
    return [(lead["report"]["report_id"], lead["candidate"]["report_id"]) for lead in page["leads"]]


def best_first(alerts, keep=lambda report_id: True) -> list[tuple[str, str]]:
    return sorted((pair for pair in alerts if keep(pair[0])), key=lambda pair: (-alerts[pair], pair))


def ids(matches) -> list[str]:
    return [match["report"]["report_id"] for match in matches]


def test_the_queue_is_the_engines_alerts_best_first(filled, alerts):
    assert len(alerts) > 10
    assert pairs(filled.get("queue", limit=500)) == best_first(alerts)
    assert pairs(filled.get("queue", offset=3, limit=4)) == best_first(alerts)[3:7]


def test_each_filter_keeps_just_the_leads_that_pass_it(filled, alerts, reports):
    by_id = {report.report_id: report for report in reports}
    middle = by_id[sorted(alerts)[len(alerts) // 2][0]]
    day, area, behaviour = middle.occurred_from.date(), middle.details["area"], middle.behaviours[0]
    box = {"west": middle.lon - 0.3, "east": middle.lon + 0.3, "south": middle.lat - 0.1, "north": middle.lat + 0.1}
    for filters, passes in [
        ({"since": day}, lambda report: report.occurred_from.date() >= day),
        ({"until": day}, lambda report: report.occurred_from.date() <= day),
        ({"area": area}, lambda report: report.details["area"] == area),
        ({"behaviour": behaviour}, lambda report: behaviour in report.behaviours),
        (box, lambda report: abs(report.lon - middle.lon) <= 0.3 and abs(report.lat - middle.lat) <= 0.1),
    ]:
        expected = best_first(alerts, lambda report_id, passes=passes: passes(by_id[report_id]))
        page = filled.get("queue", limit=500, **filters)
        assert 0 < len(expected) < len(alerts), filters
        assert (pairs(page), page["counts"]["open"]) == (expected, len(expected)), filters
    assert filled.get("queue", behaviour=behaviour[:-1])["leads"] == []
    assert filled.get("queue", area="' OR 1=1 --")["leads"] == []
    assert filled.get("queue", status="linked")["leads"] == []


def test_a_lead_is_the_same_either_way_round_and_its_parts_add_up(filled, alerts):
    for (report_id, candidate_id), score in list(alerts.items())[:10]:
        lead = filled.get("lead", report_id=report_id, candidate_id=candidate_id)
        assert lead == filled.get("lead", report_id=candidate_id, candidate_id=report_id)
        assert lead["scored"]["score"] == score
        assert sum(part["log_odds"] for part in lead["scored"]["explanation"]) == pytest.approx(score, abs=1e-3)


def test_shared_behaviours_come_first_and_the_rarest_of_them_first(filled, alerts):
    report_id, candidate_id = best_first(alerts)[0]
    lead = filled.get("lead", report_id=report_id, candidate_id=candidate_id)
    both = set(lead["report"]["behaviours"]) & set(lead["candidate"]["behaviours"])
    first = lead["behaviours"][: len(both)]
    assert len(both) > 1
    assert {one["behaviour"] for one in first} == both
    assert [one["share"] for one in first] == sorted(one["share"] for one in first)


def test_any_two_reports_can_be_compared_without_an_alert(filled, reports):
    lead = filled.get("lead", report_id=reports[3].report_id, candidate_id=reports[400].report_id)
    assert (lead["report"]["report_id"], lead["alert_id"]) == (reports[400].report_id, None)
    assert lead["scored"]["explanation"]


def test_a_report_has_later_matches_as_well_as_earlier_ones(filled, alerts):
    report_id, candidate_id = best_first(alerts)[0]
    assert ids(filled.get("report", report_id=report_id)["earlier"])[0] == candidate_id
    page = filled.get("report", report_id=candidate_id)
    assert report_id in ids(page["later"])
    assert max(ids(page["earlier"])) < candidate_id < min(ids(page["later"]))


def test_search_finds_a_part_of_an_id_in_any_case(filled):
    assert [report["report_id"] for report in filled.get("reports", text="r0000123")["reports"]] == ["R0000123"]
    assert filled.get("reports", text="R0000")["more"]
    assert filled.get("reports", text="%")["reports"] == []


def test_a_description_is_scored_as_the_engine_does_and_is_not_kept(filled, reports, model_folder):
    linker = Linker(LinkageModel.load(model_folder))
    linker.add(reports)
    description = reports[600].model_copy(update={"behaviours": [*reports[600].behaviours, "left a calling card"]})
    (expected,) = linker.search(description).findings()
    found = filled.post("similar", **description.model_dump(mode="json", exclude={"report_id"}))
    assert ids(found["matches"]) == [candidate.report_id for candidate in expected.candidates]
    assert found["unseen"] == ["left a calling card"]
    assert filled.get("status")["reports"] == len(reports)
    assert not any(b"calling card" in path.read_bytes() for path in filled.settings.data.rglob("*") if path.is_file())


def test_a_series_lists_its_crimes_in_order_with_their_behaviours(filled):
    listed = filled.get("series-list")["series"]
    page = filled.get("series", series_id=listed[0]["series_id"])
    times = [report["occurred_from"] for report in page["reports"]]
    counts = Counter(behaviour for report in page["reports"] for behaviour in report["behaviours"])
    assert (len(times), times) == (listed[0]["reports"], sorted(times))
    assert {one["behaviour"]: len(one["report_ids"]) for one in page["behaviours"]} == counts


def test_a_person_is_shown_with_limits_and_only_for_a_purpose(filled):
    page = filled.post("person", person_id=PERSON, purpose="review of case 12")
    assert page["prediction"]["horizon_days"] == 730
    assert page["prediction"]["reasons"] and page["limits"]
    assert filled.post("person", person_id="nobody", purpose="review of case 12")["prediction"] is None
    for purpose in ({}, {"purpose": " " * 20}, {"purpose": "x"}):
        answer = filled.http.post("api/person", json={"person_id": PERSON, **purpose})
        assert (answer.status_code, answer.json()["detail"].startswith("purpose")) == (422, True)


def test_every_view_is_logged_with_the_ids_that_it_showed(filled, alerts, reports):
    report_id, candidate_id = best_first(alerts)[0]
    series_id = filled.get("series-list")["series"][0]["series_id"]
    views = {
        "queue": lambda: filled.http.get("api/queue"),
        "lead": lambda: filled.http.get("api/lead", params={"report_id": report_id, "candidate_id": candidate_id}),
        "report": lambda: filled.http.get("api/report", params={"report_id": report_id}),
        "search": lambda: filled.http.get("api/reports", params={"text": "R00001"}),
        "series": lambda: filled.http.get("api/series", params={"series_id": series_id}),
        "similar": lambda: filled.http.post("api/similar", json={"occurred_from": "2024-06-01"}),
    }
    for action, view in views.items():
        text, entry = view().text, filled.accesses()[-1]
        shown = {report.report_id for report in reports if f'"{report.report_id}","occurred_from"' in text}
        assert (entry["action"], entry["analyst"], set(entry["report_ids"])) == (action, ANALYST, shown)
        assert shown
    filled.post("person", person_id="nobody", purpose='two\nlines, and "quotes"')
    assert filled.accesses()[-1].items() >= {"person_id": "nobody", "purpose": 'two\nlines, and "quotes"'}.items()
    assert (filled.settings.data / "access-log.jsonl").stat().st_mode & 0o077 == 0


def test_an_open_page_that_has_not_changed_is_not_sent_or_logged_again(filled):
    tag, logged = filled.http.get("api/queue").headers["etag"], len(filled.accesses())
    answer = filled.http.get("api/queue", headers={"If-None-Match": tag})
    assert (answer.status_code, answer.content, len(filled.accesses())) == (304, b"", logged)


def test_a_stricter_threshold_means_fewer_alerts_that_are_more_often_right(filled, reports):
    page = filled.get("model")
    levels = [level for level in page["levels"] if level["alerts"]]
    assert (page["levels_from"], page["drift"]["reports"]) == ("recent_reports", len(reports))
    assert sum(level["chosen"] for level in levels) == 1
    assert [level["alerts"] for level in levels] == sorted(level["alerts"] for level in levels)
    assert levels[0]["expected_precision"] > 0.8 > levels[-1]["expected_precision"]


def test_an_assessment_is_shown_only_if_it_is_of_this_model(embedded, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    page = Page("Audit")
    page.text("Errors by area")
    with running(embedded, folder) as console:
        assert console.get("assessment", kind="risk", name="audit")["state"] == "no_model"
        assert console.get("assessment", kind="linkage", name="audit")["state"] == "missing"
        write_report(folder / "audit.html", page, {"model_version": "linkage-earlier"})
        assert console.get("assessment", kind="linkage", name="audit")["state"] == "of_another_model"
        write_report(folder / "audit.html", page, {"model_version": LinkageModel.load(folder).version})
        assert console.get("assessment", kind="linkage", name="audit")["html"].strip() == "<p>Errors by area</p>"
        (folder / "audit.json").write_text('{"format_version": 99}')
        assert "Upgrade" in console.http.get("api/assessment?kind=linkage&name=audit").json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("queue?since=31/01/2024", None, 422, "since"),
        ("queue?since=2024-02-01&until=2024-01-01", None, 422, "before the first"),
        ("queue?limit=501", None, 422, "limit"),
        ("queue?west=nan", None, 422, "west"),
        ("queue?aera=North", None, 422, "aera"),
        ("report?report_id=nothing", None, 404, "no report"),
        ("series?series_id=nothing", None, 404, "no series"),
        ("lead?report_id=R0000001&candidate_id=R0000001", None, 422, "two different"),
        ("similar", b"{", 422, "JSON"),
        ("similar", b'{"occurred_from": "yesterday"}', 422, "occurred_from"),
        ("similar", b'{"occurred_from": "2024-01-01", "x": 1, "y": 2}', 422, "x"),
        ("similar", b'{"occurred_from": "2024-01-01", "behaviours": ["\\ud800"]}', 422, "behaviours"),
        ("verdicts", b'{"report_id":"R0000001","candidate_id":"none","verdict":"linked","reason":"r"}', 404, "none"),
        (
            "verdicts",
            b'{"report_id":"R0000001","candidate_id":"R0000002","verdict":"linked","reason":" "}',
            422,
            "reason",
        ),
        (
            "verdicts",
            b'{"report_id":"a","candidate_id":"b","verdict":"linked","reason":"r","analyst":"x"}',
            422,
            "analyst",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(filled, path, body, status, cause):
    headers = {"Content-Type": "application/json"}
    answer = filled.http.request("POST" if body else "GET", f"api/{path}", content=body, headers=headers)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
