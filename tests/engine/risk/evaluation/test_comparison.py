from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from caselink.engine.risk.evaluation.comparison import evaluate_risk
from caselink.engine.risk.evaluation.report import evaluation_page
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.training import train_risk

AS_OF = date(2023, 12, 1)
QUICK = RiskOptions(quick=True)


@pytest.fixture(scope="module")
def evaluation(simulated):
    return evaluate_risk(simulated, QUICK, ["logistic", "lstm-attention"], AS_OF)


def test_the_auc_is_what_train_and_predict_would_get(evaluation, simulated):
    earlier = [one for one in simulated if one.booked_at.date() <= AS_OF]
    predictions = train_risk(earlier, QUICK).predict(earlier, AS_OF)
    charged = {one.person_id for one in simulated if AS_OF < one.booked_at.date() <= AS_OF + timedelta(days=730)}
    outcomes = [person in charged for person in predictions.person_ids]
    found = {name: result.quality["any"].auc for name, result in evaluation.models.items()}
    assert found["ensemble"] == pytest.approx(roc_auc_score(outcomes, predictions.probabilities[:, 0]))
    assert evaluation.auc_lead["logistic"]["any"].value == pytest.approx(found["ensemble"] - found["logistic"])


def test_the_last_booking_protocol_flatters(evaluation):
    honest = evaluation.models["ensemble"].quality["any"]
    fixed_date, last_booking = (reading.quality["any"] for reading in evaluation.last_booking.readings)
    assert fixed_date.auprc > honest.auprc + 0.1
    assert (last_booking.observed, last_booking.auc) == (1, None)


def test_weights_and_transitions_are_shares(evaluation):
    weights = evaluation.weights["lstm-attention"]
    assert sum(weights.mean) == pytest.approx(1, abs=1e-5)
    assert len(weights.permutation_importance) == len(weights.features) == len(weights.mean)
    for table in (weights.transitions, evaluation.observed_transitions):
        assert np.sum(table, axis=0) == pytest.approx(1)


def test_the_page_has_every_section_and_names_nobody(evaluation):
    html = evaluation_page(evaluation).html()
    for text in ("At booking time", "Feature weights", "Level 3 to level 1", "Inputs to a fixed date"):
        assert text in html
    assert evaluation.at_booking.bookings > 100 and "P0000" not in evaluation.model_dump_json()
