import numpy as np
import pytest

from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.engine.linkage.paper.methods import METHODS
from caselink.engine.linkage.paper.protocol import Method, cross_validate, measure_pairs
from caselink.engine.linkage.paper.tables import PUBLISHED, reproduce
from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas.errors import CaselinkError

REPORTS = list(simulate_reports(300, seed=2, behaviours=40, no_place_share=0.05))
LIGHT = [name for name in METHODS if name != "caselink"]


def test_no_offender_is_on_both_sides_and_every_report_is_tested_once():
    # Co-offending ties two series together, and both must then go to one fold.
    reports = [
        report.model_copy(update={"offenders": report.offenders + REPORTS[row - 1].offenders * (row % 20 == 0)})
        for row, report in enumerate(REPORTS)
    ]
    tested = []

    def oracle(fold):
        trained = {offender for report in fold.train for offender in report.offenders}
        assert trained.isdisjoint(offender for report in fold.test for offender in report.offenders)
        tested.extend(report.report_id for report in fold.test)
        linked = np.array([bool({*fold.test[a].offenders} & {*fold.test[b].offenders}) for a, b in fold.pairs])
        assert len(linked) == 51 * linked.sum()
        return linked.astype(float)

    (result,) = cross_validate(reports, [Method("oracle", oracle)])
    assert sorted(tested) == [report.report_id for report in reports]
    assert result.auc.folds == result.auprc.folds == [1.0] * 5


def test_true_positives_are_read_at_15_per_cent_false_ones():
    scores = np.r_[np.arange(100), [99.5, 90.5, 80.5, 10.5]]
    auc, found, _ = measure_pairs(np.arange(104) >= 100, scores)
    assert (auc, found) == (pytest.approx((100 + 91 + 81 + 11) / 400), 0.5)


def test_every_published_method_runs_and_a_seed_repeats_it_alone_or_with_the_rest():
    feature_map = {f"b{code:03d}": f"g{code // 2}" for code in range(40)}
    rows = {row.name: row for row in reproduce(REPORTS, feature_map, LIGHT, seed=1).rows}
    assert list(rows) == list(PUBLISHED)
    assert len({row.auc.mean for row in rows.values()}) == len(rows)
    assert rows["logistic"].auc.mean > 0.85 > rows["pca"].auc.mean > 0.55
    assert reproduce(REPORTS, feature_map, ["siren"], seed=1).rows == [rows["siren"]]
    assert reproduce(REPORTS, feature_map, ["siren"], seed=2).rows != [rows["siren"]]


def test_reports_with_no_behaviours_leave_the_latents_at_chance():
    bare = [report.model_copy(update={"behaviours": []}) for report in REPORTS]
    paper, components, logistic = reproduce(bare, names=["paper", "pca", "logistic"]).rows
    assert (paper.auc.mean, components.auc.mean) == pytest.approx((0.5, 0.5), abs=0.03)
    assert logistic.auc.mean > 0.8


def test_an_unknown_method_or_unlabelled_reports_are_refused():
    with pytest.raises(CaselinkError, match="Choose from paper, naive"):
        reproduce(REPORTS, names=["forest"])
    with pytest.raises(CaselinkError, match="at least 10 series"):
        reproduce(without_offenders(REPORTS))
    with pytest.raises(CaselinkError, match="at least 10 series"):
        reproduce([])
