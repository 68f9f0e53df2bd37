import json
import subprocess
import sys
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest

from caselink.engine.linkage.evidence import COLUMN, WIDTH
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.paper.score import similarity
from caselink.engine.linkage.simulation import BURGLARY_BEHAVIOURS, simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.reporting.statistics import calibration_error
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from tests.engine.linkage.trained import HISTORY, changed, hit_rate, model, replayed, reports


@pytest.fixture(scope="module")
def unlabelled():
    return train_linkage(changed(reports()[:HISTORY], offenders=[]))


def test_later_reports_are_ranked_well_calibrated_and_alerted_at_the_stated_precision():
    found, chances, outcomes, alerted = [], [], [], []
    for seed in range(4):  # One history this small gives too few alerts to judge a precision by.
        some = list(simulate_reports(5_000, seed, behaviours=BURGLARY_BEHAVIOURS))
        matches, linked, queries = replayed(train_linkage(some[:HISTORY]), some, HISTORY)
        found += [*linked[queries].any(axis=1)]
        chances += [*matches.probabilities[:, 0]]
        outcomes += [*linked[:, 0]]
        alerted += [*linked[matches.scores[:, 0] >= matches.model.threshold, 0]]
    assert np.mean(found) > 0.7
    assert calibration_error(np.array(chances), np.array(outcomes)) < 0.03
    assert np.mean(alerted) == pytest.approx(0.8, abs=0.05)


def test_without_labels_it_ranks_gives_no_probabilities_and_alerts_by_budget(unlabelled):
    matches, linked, queries = replayed(unlabelled, reports(), HISTORY)
    assert 0.6 < linked[queries].any(axis=1).mean() < hit_rate(model(), reports(), HISTORY)
    assert not unlabelled.calibrated and matches.probabilities is None
    assert {candidate.probability for alert in matches.alerts() for candidate in alert.candidates} == {None}
    assert len(matches.alerts()) == pytest.approx(0.05 * len(linked), rel=0.4)


def test_a_daily_budget_is_kept():
    budgeted = train_linkage(reports()[:HISTORY], options=LinkageOptions(alerts_per_day=0.5))
    days = (reports()[-1].occurred_from - reports()[HISTORY].occurred_from) / timedelta(days=1)
    assert len(replayed(budgeted, reports(), HISTORY)[0].alerts()) / days == pytest.approx(0.5, rel=0.2)


@pytest.mark.parametrize("solved", [40, 200])
def test_a_few_labels_do_no_harm(unlabelled, solved):
    history = changed(reports()[: HISTORY - solved], offenders=[]) + reports()[HISTORY - solved : HISTORY]
    assert hit_rate(train_linkage(history), reports(), HISTORY) > hit_rate(unlabelled, reports(), HISTORY) - 0.02


def test_verdicts_become_labels(unlabelled):
    matches, linked, _ = replayed(unlabelled, reports()[:HISTORY], 1_500, top=2)
    verdicts = [
        Verdict(
            report_id=finding.report_id,
            candidate_id=candidate.report_id,
            verdict="linked" if truly else "unlinked",
            reason="simulated",
            analyst="analyst-1",
        )
        for finding, row in zip(matches.findings(), linked, strict=True)
        for candidate, truly in zip(finding.candidates, row, strict=True)
    ]
    retrained = train_linkage(changed(reports()[:HISTORY], offenders=[]), verdicts=verdicts)
    matches, linked, _ = replayed(retrained, reports(), HISTORY)
    assert retrained.manifest.metrics["verdicts"] == len(verdicts)
    assert calibration_error(matches.probabilities[:, 0], linked[:, 0]) < 0.06


@pytest.mark.parametrize(
    "kind",
    [{"behaviours": 0}, {"behaviours": 1}, {"behaviours": 5_000}, {"no_place_share": 1}, {"one_address_share": 1}],
    ids=str,
)
def test_awkward_data_still_beats_chance(kind):
    some = list(simulate_reports(900, seed=2, **kind))
    assert hit_rate(train_linkage(some[:600]), some, 600) > 0.3


def test_ten_identical_reports_are_enough_and_nine_are_not():
    same = [Report(report_id=str(n), occurred_from="2024-01-01", behaviours=["a"], offenders=["o"]) for n in range(10)]
    assert np.isfinite(Linker(train_linkage(same)).link(same).scores[1:, 0]).all()
    with pytest.raises(CaselinkError, match="at least 10 reports, and the history has 9"):
        train_linkage(same[:9] * 2)


def test_a_feature_map_makes_behaviours_one_and_names_are_kept():
    history = changed(reports()[:200], behaviour_names={"Tool: brick": "A brick"})
    mapped = train_linkage(
        history, feature_map={"tool: crowbar": "lever", "Tool: screwdriver": "lever", "jemmy": "lever"}
    )
    linker = Linker(mapped)
    linker.add(history)
    lines = {
        linker.search(changed(history[:1], behaviours=[name])[0]).lines()[0] for name in ("Tool: crowbar", "jemmy")
    }
    assert len(lines) == 1 and mapped.vocabulary.group("Tool: screwdriver") == "lever"
    assert mapped.vocabulary.name("Tool: brick") == "A brick (Tool: brick)"


def test_the_paper_scorer_ranks_by_the_papers_score_alone():
    paper = train_linkage(reports()[:500], options=LinkageOptions(scorer="paper"))
    scores = Linker(paper).link(reports()[:500], top=5).scores[-1]
    one_step = np.zeros((1, WIDTH), np.float32)
    one_step[0, COLUMN["latent_distance"]] = 1
    step = -np.log(paper.head(one_step)[0]) * 5 / 1.5
    latents = paper.encoder(reports()[:500]).extras["latent"] * step
    assert scores == pytest.approx(np.sort(similarity(latents[-1], latents[:-1], 5))[:-6:-1], abs=1e-3)
    assert not paper.calibrated


def test_a_seed_reproduces_the_model_and_another_does_not():
    versions = [train_linkage(reports()[:400], options=LinkageOptions(seed=seed)).version for seed in (1, 1, 2)]
    assert [one == other for one, other in pairwise(versions)] == [True, False]


def test_a_saved_model_serves_the_same_scores_without_torch_and_holds_no_report(tmp_path):
    model().save(tmp_path)
    script = (
        "import sys; from caselink.api import *\n"
        "print(Linker(LinkageModel.load(sys.argv[1])).link(list(simulate_reports(30))).lines()[-1].decode())\n"
        "assert 'torch' not in sys.modules"
    )
    served = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, check=True).stdout
    assert served.strip() == Linker(model()).link(list(simulate_reports(30))).lines()[-1]
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".onnx", ".md"}
    assert not any(b"R0000" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    with pytest.raises(CaselinkError, match="holds no model"):
        LinkageModel.load(tmp_path)
    model().save(tmp_path)
    (tmp_path / "head.onnx").write_bytes(b"")
    with pytest.raises(CaselinkError, match=r"head\.onnx is missing or damaged"):
        LinkageModel.load(tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(CaselinkError, match="Upgrade caselink"):
        LinkageModel.load(tmp_path)


def test_rare_codes_that_become_common_raise_no_flood():
    new, rare = reports()[HISTORY:], model().vocabulary.terms.groups[-3:]
    new[::5] = [report.model_copy(update={"behaviours": report.behaviours + rare}) for report in new[::5]]
    usual, shifted = (
        replayed(model(), reports()[:HISTORY] + some, HISTORY)[0].scores[:, 0] >= model().threshold
        for some in (reports()[HISTORY:], new)
    )
    assert shifted.sum() < 1.3 * usual.sum()
