import itertools

import numpy as np
import pytest

from caselink.engine.linkage.evaluation.evaluate import evaluate_linkage
from caselink.engine.linkage.evaluation.evaluation_page import evaluation_page
from caselink.engine.linkage.evaluation.held_out import hold_out
from caselink.engine.linkage.evaluation.replay import replay, without_offenders
from caselink.engine.linkage.evaluation.summary import summarise
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.training import train_linkage
from caselink.engine.series.batch import link_series
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Verdict


@pytest.fixture(scope="module")
def findings(trained, simulated):
    linker = Linker(trained)
    linker.add(simulated[0])
    return linker.link(without_offenders(simulated[1]), top=100).findings()


@pytest.fixture(scope="module")
def offender(simulated):
    return {report.report_id: report.offenders[0] for report in itertools.chain(*simulated)}


def test_the_figures_agree_with_a_plain_count_over_what_link_gives(replayed, simulated, findings, offender):
    seen, ranks, alerts = {offender[report.report_id] for report in simulated[0]}, [], []
    for finding in findings:
        own = offender[finding.report_id]
        linked = [offender[candidate.report_id] == own for candidate in finding.candidates]
        if own in seen:
            ranks.append(linked.index(True) + 1 if any(linked) else np.inf)
        if finding.candidates[0].score >= replayed.model.threshold:
            alerts.append(linked[0])
        seen.add(own)
    evaluation = summarise(replayed)
    assert evaluation.with_link == len(ranks) == sum(period.with_link for period in evaluation.periods)
    for depth, effort in zip((1, 10, 100), evaluation.effort[1:], strict=True):
        assert evaluation.ranks.hit_at[depth].value == effort.found.value == np.mean(np.array(ranks) <= depth)
    assert evaluation.ranks.median_first_rank == np.quantile(ranks, 0.5, method="lower")
    assert (evaluation.alerts.alerts, evaluation.alerts.precision.value) == (len(alerts), np.mean(alerts))
    assert evaluation.effort[2].candidates_read == 10 * len(findings)
    assert evaluation.calibration.error < 0.1
    assert evaluation.warnings == []


def test_series_figures_agree_with_a_plain_count(replayed, simulated, offender):
    history, new = simulated
    names = [report.report_id for report in new]
    built = link_series(replayed.model, without_offenders(new), history=history)
    pairs = [pair for series in built for pair in itertools.combinations(set(series.report_ids) & set(names), 2)]
    right = sum(offender[one] == offender[other] for one, other in pairs)
    true = sum(offender[one] == offender[other] for one, other in itertools.combinations(names, 2))
    quality = summarise(replayed).series
    assert (quality.precision, quality.recall) == (right / len(pairs), right / true)
    assert quality.precision > 0.5  # A few dozen pairs from a small model can show no more.
    assert quality.largest <= 2 * quality.largest_true


def test_the_labels_of_replayed_reports_never_reach_a_score(replayed, simulated):
    blind = replay(replayed.model, simulated[0], without_offenders(simulated[1]))
    assert np.array_equal(blind.top_scores, replayed.top_scores)
    evaluation = summarise(blind)
    assert evaluation.ranks.hit_at[10].value is None
    assert evaluation.alerts.alerts == replayed.alerted.sum()
    assert "accuracy can&#39;t be measured" in evaluation_page(evaluation).html()


def test_reports_from_the_training_period_are_history_whatever_the_order_of_the_file(trained, simulated):
    history, new = simulated
    held = hold_out(trained, [*new, *history, new[0]])
    assert (held.model, held.history, held.new, held.warnings) == (trained, history, new, [])


@pytest.mark.parametrize("labelled", [True, False])
def test_the_training_file_alone_is_judged_by_a_stand_in_that_never_saw_the_later_part(simulated, labelled):
    history = simulated[0][:200]
    held = hold_out(train_linkage(history if labelled else without_offenders(history)), history)
    metrics = held.model.manifest.metrics
    assert held.stand_in
    assert "stand-in" in held.warnings[0]
    assert (metrics["reports"], metrics["solved_reports"], held.new) == (140, 140 * labelled, history[140:])


def test_scoring_training_reports_on_request_comes_with_a_warning(trained, simulated):
    history, new = simulated
    (warning,) = hold_out(trained, [*history[-30:], *new[:70]], history[:-30]).warnings
    assert warning.startswith("30 of the 100 replayed reports")
    with pytest.raises(CaselinkError, match="none is left"):
        hold_out(trained, history, history)


def test_verdicts_alone_serve_as_labels(trained, simulated, findings, offender):
    verdicts = [
        Verdict(
            report_id=finding.report_id,
            candidate_id=best.report_id,
            verdict="linked" if offender[finding.report_id] == offender[best.report_id] else "unlinked",
            reason="",
            analyst="analyst-1",
        )
        for finding in findings
        if (best := finding.candidates[0]).score >= trained.threshold
    ]
    evaluation = evaluate_linkage(
        trained, without_offenders(simulated[1]), history=simulated[0], verdicts=verdicts, protocol=False
    )
    assert evaluation.alerts.precision.value == np.mean([verdict.verdict == "linked" for verdict in verdicts])
    assert any("only labels are verdicts" in warning for warning in evaluation.warnings)


def test_a_comparison_is_paired(trained, simulated, findings):
    history, new = simulated
    same = {finding.report_id: [candidate.report_id for candidate in finding.candidates] for finding in findings}
    cheating = {name: [name, new[-1].report_id, "unknown", *ranking] for name, ranking in same.items()}
    against = {"itself": trained, "cheating": cheating, "reversed": {name: same[name][::-1] for name in same}}
    itself, cheat, worse = evaluate_linkage(trained, new, history=history, against=against, protocol=False).comparisons
    assert [(lead.low, lead.high) for lead in (itself.lead_at[1], cheat.lead_at[1])] == [(0, 0)] * 2
    assert worse.lead_at[10].low > 0.4
    with pytest.raises(CaselinkError, match=r"partial: .* no line for"):
        evaluate_linkage(trained, new, history=history, against={"partial": {}}, protocol=False)


def test_one_report_with_no_candidate_still_gives_a_page(trained, simulated):
    evaluation = evaluate_linkage(trained, simulated[1][:1])
    assert "needs at least 10 series" in evaluation_page(evaluation).html()
    assert (evaluation.alerts.alerts, evaluation.protocol) == (0, [])
