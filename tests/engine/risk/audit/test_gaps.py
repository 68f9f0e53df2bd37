from datetime import date

from caselink.engine.risk.audit.gaps import audit_risk
from caselink.engine.risk.audit.report import audit_page
from caselink.engine.risk.options import RiskOptions

QUICK = RiskOptions(quick=True)


def test_the_research_run_finds_race_where_it_does_matter_and_the_audited_model_never_sees_it(simulated):
    returned = {one.person_id for one in simulated if one.booked_at.date() > date(2022, 6, 1)}
    planted = [one.model_copy(update={"race": "<b>A" if one.person_id in returned else "B"}) for one in simulated]
    audit = audit_risk(planted, QUICK)
    with_race = audit.research.models["ensemble"]
    assert with_race.auc_lost_by_shuffling_race.low > 0.03 and with_race.auc > audit.auc + 0.02
    assert 0 < audit.research.models["bilstm-attention"].race_weight < 1
    assert audit.research.auc_of_race_from_inputs["B"] > 0.7
    gaps = {group.name: group.predicted_minus_observed for group in audit.attributes["race"].gaps["any"].groups}
    assert gaps["B"].low > 0
    html = audit_page(audit).html()
    assert "&lt;b&gt;A" in html and "<b>A" not in html

    blind = audit_risk([one.model_copy(update={"race": None, "sex": None}) for one in simulated], QUICK)
    assert (blind.model_version, blind.auc, blind.research) == (audit.model_version, audit.auc, None)
    assert len(blind.attributes["age band"].gaps["level_1"].groups) >= 3
    assert "gaps by race are unmeasured" in audit_page(blind).html()
