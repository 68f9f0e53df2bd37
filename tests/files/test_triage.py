from datetime import UTC, datetime, timedelta

from caselink.files.triage import reading_order
from caselink.schemas.events import Report
from caselink.schemas.findings import Candidate, Finding

START = datetime(2024, 1, 1, tzinfo=UTC)
PAGE = 30


def places_in_the_list(strong):
    """Where these (report's fields, candidate's fields, km apart) come, among a hundred weaker, unrelated leads."""
    reports, findings = {}, []
    for number, (own, other, km) in enumerate([*strong, *[({}, {}, 5)] * 100]):
        usual = {"occurred_from": START, "behaviours": [], "x": number, "y": 0}
        report = Report(**usual | {"report_id": f"new-{number}", "occurred_from": START + timedelta(9)} | own)
        earlier = Report(**usual | {"report_id": f"old-{number}"} | other)
        reports |= {report.report_id: report, earlier.report_id: earlier}
        best = Candidate(report_id=earlier.report_id, score=-number, probability=None, distance_km=km)
        findings.append(Finding(report_id=report.report_id, model_version="m", candidates=[best]))
    ordered = reading_order(reversed(findings), reports)
    assert len(ordered) == len(findings)
    return [ordered.index(finding) for finding in findings[: len(strong)]]


def test_unrelated_leads_go_by_score_and_unknown_places_are_not_one_address():
    assert places_in_the_list([({"x": None, "y": None}, {}, None)] * 5) == [0, 1, 2, 3, 4]


def test_a_shops_daily_thefts_dont_fill_the_first_page():
    places = places_in_the_list([({"x": -1}, {}, 0)] * 40)
    assert (places[0], sum(place < PAGE for place in places)) == (0, 1)


def test_pairs_at_one_address_get_one_place_in_four():
    places = places_in_the_list([({}, {}, 0)] * 40)
    assert (places[:3], sum(place < 40 for place in places)) == ([0, 4, 8], 10)


def test_an_incidents_second_victim_moves_down():
    first, second = places_in_the_list([({"incident_id": "i"}, {}, 5)] * 2)
    assert first == 0 and 10 < second < PAGE


def test_one_earlier_report_doesnt_head_every_lead():
    assert sum(place < PAGE for place in places_in_the_list([({}, {"report_id": "hub"}, 5)] * 10)) == 2


def test_one_event_written_up_twice_moves_down_but_a_spree_doesnt():
    soon = {"occurred_from": START + timedelta(minutes=5)}
    twice, spree = places_in_the_list([(soon, {}, 0.02), (soon, {}, 2)])
    assert spree == 0 and twice > PAGE
