import pytest

from caselink.engine.linkage.evaluation.audit import audit_linkage
from caselink.engine.linkage.evaluation.audit_page import audit_page
from caselink.engine.linkage.evaluation.groups import group_by
from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report


def test_a_group_that_is_served_worse_stands_out_and_an_arbitrary_one_does_not(trained, simulated):
    history, new = simulated
    thin = {"lat": None, "lon": None, "behaviours": []}
    marked = [
        report.model_copy(
            update={"details": {"Desk": "<thin>" if row % 3 == 0 else "full", "coin": row % 2, "name": f"N{row}"}}
            | (thin if row % 3 == 0 else {})
        )
        for row, report in enumerate(new)
    ]
    audit = audit_linkage(trained, marked, by=["desk", "coin", "name"], history=history)
    full, poor = audit.groupings["Desk"]
    assert (poor.group, full.reports + poor.reports) == ("<thin>", len(new))
    assert "missed" in poor.stands_out
    assert poor.rates["missed"].low > full.rates["missed"].high
    assert [group.stands_out for group in audit.groupings["coin"]] == [[], []]
    assert [group.group for group in audit.groupings["name"]] == ["(smaller groups)"]
    assert "&lt;thin&gt; (by Desk)" in audit_page(audit).html()


def test_without_labels_only_alert_rates_are_given(trained, simulated, replayed):
    audit = audit_linkage(trained, without_offenders(simulated[1]), history=simulated[0])
    rates = {name: rate.value for name, rate in audit.overall.rates.items()}
    assert rates == {"alerted": replayed.alerted.mean(), "wrong_alerts": None, "false_alarms": None, "missed": None}
    assert list(audit.groupings) == ["area", "what is recorded"]
    assert "Alerts that are wrong" not in audit_page(audit).html()


def test_an_unknown_detail_is_refused_with_the_known_ones(trained, simulated):
    with pytest.raises(CaselinkError, match=r"'ward'.*'area'"):
        audit_linkage(trained, simulated[1], by=["ward"])


def test_areas_come_from_the_places_where_details_have_none():
    places = [{"x": 0, "y": 9}, {"x": 5, "y": 5}, {"x": 9, "y": 0}, {}]
    reports = [Report(report_id="a", occurred_from="2024-01-01", behaviours=[], **place) for place in places]
    assert list(group_by(reports, ["Area"]).values()) == [["North-west", "Centre", "South-east", "(not recorded)"]]
    assert list(group_by(reports[3:], ["Area"]).values()) == [["(not recorded)"]]
