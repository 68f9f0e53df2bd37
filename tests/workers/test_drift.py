import numpy as np
import pytest

from caselink.schemas.events import Report
from caselink.workers.drift import measure_drift, verdict_precision
from tests.workers.models import linkage_model


def test_reports_are_compared_with_the_training_data():
    model = linkage_model()
    known = model.manifest.vocabulary[0]
    reports = [
        Report(report_id="r1", occurred_from="2024-01-01", behaviours=[known, "drone", known.upper()], x=1, y=1),
        Report(report_id="r2", occurred_from="2024-01-01", behaviours=["drone"]),
    ]
    drift = measure_drift(model, reports)
    assert (drift.unseen, drift.unseen_share) == ({"drone": 2}, 0.5)
    assert (drift.behaviours_per_report, drift.no_place_share, drift.score_shift) == (2, 0.5, None)


def test_score_shift_runs_from_nothing_to_nine_tenths_and_passes_over_reports_with_no_candidate():
    model = linkage_model()
    deciles = model.fitted.reference.top_score_deciles
    assert measure_drift(model, top_scores=[*deciles, 1e9, -np.inf]).score_shift == 0
    assert measure_drift(model, top_scores=[1e9] * 7).score_shift == pytest.approx(0.9)


def test_unsure_verdicts_count_neither_way():
    assert verdict_precision(["linked", "unlinked", "unlinked", "unlinked", "unsure"]) == 0.25
    assert verdict_precision(["unsure"]) is None
