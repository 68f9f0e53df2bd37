import json

import pytest

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.retraining import retrain
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Verdict
from caselink.workers.client import Client
from tests.workers.models import linkage_model
from tests.workers.operations.running import command, work


def test_retraining_learns_new_codes_and_verdicts_and_is_compared_on_reports_that_neither_model_saw(embedded, tmp_path):
    reports = list(simulate_reports(500, seed=5, behaviours=40))
    for report in reports[200:]:  # The records system changes its codes.
        report.behaviours = [f"new {behaviour}" for behaviour in report.behaviours]
    old, new = tmp_path / "old", tmp_path / "new"
    train_linkage(reports[:200], feature_map={"kicked": "forced", reports[0].behaviours[0]: "forced"}).save(old)
    pair = {"report_id": reports[1].report_id, "candidate_id": reports[0].report_id}
    with Client(embedded) as client:
        client.publish([*reports, Verdict(**pair, verdict="unlinked", reason="", analyst="analyst-1")], backfill=True)
    work(embedded)

    said = command(embedded, "retrain", "--model", old, "--out", new).stdout
    model, comparison = LinkageModel.load(new), json.loads((new / "comparison.json").read_text())
    assert "On 100 reports that neither model was trained on" in said and "hit@10" in said
    assert (model.manifest.metrics["reports"], model.manifest.metrics["verdicts"]) == (400, 1)
    assert model.vocabulary.group("kicked") == "forced"
    before, after = comparison["in_service"], comparison["retrained"]
    assert after["model_version"] == model.version
    assert before["unseen_behaviours"] == sum(len(report.behaviours) for report in reports[400:])
    assert after["unseen_behaviours"] < before["unseen_behaviours"] / 10
    gain = after["ranks"]["hit_at"]["10"]["value"] - before["ranks"]["hit_at"]["10"]["value"]
    assert comparison["gain_at"]["10"]["value"] == pytest.approx(gain)

    with pytest.raises(CaselinkError, match="roll-back"):
        command(embedded, "retrain", "--model", old, "--out", old)


def test_there_is_no_comparison_on_reports_that_the_model_in_service_may_have_been_trained_on():
    some_of_its_history = list(simulate_reports(600, seed=1))[300:400]
    model, contest = retrain(linkage_model(), some_of_its_history, [])
    assert (model.manifest.metrics["reports"], contest) == (100, None)
