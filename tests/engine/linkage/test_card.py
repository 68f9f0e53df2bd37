import pytest

from caselink.engine.linkage.card import model_card
from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage


@pytest.mark.parametrize("labelled", [True, False])
def test_the_card_says_what_was_measured_and_names_no_report_or_offender(labelled):
    reports = list(simulate_reports(500, behaviours=30))
    model = train_linkage(reports if labelled else without_offenders(reports))
    card = model_card(model.manifest)
    assert card.startswith(f"# Model card: {model.version}")
    assert "| Reports | 500 |" in card
    assert ("uncalibrated" in card, "budget" in card, "hit@10" in card) == (not labelled, not labelled, labelled)
    assert not any(name in card for report in reports for name in (report.report_id, *report.offenders))
