import json
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.engine.risk.model import RiskModel
from caselink.schemas.errors import CaselinkError
from tests.engine.risk.bookings import START, booking, histories

LATER = date(2026, 1, 1)


def test_minors_and_people_of_unknown_age_get_no_prediction(model):
    people = [booking(0, 17.9, person="minor"), booking(0, None, person="unknown"), booking(0, 18, person="adult")]
    for as_of in (None, LATER):  # By then the minor is an adult, but has no adult booking.
        predictions = model.predict(people, as_of)
        assert [prediction.person_id for prediction in predictions] == ["adult"]
        assert predictions.withheld == {"minor": "minor", "unknown": "unknown_age"}


def test_a_latest_booking_that_says_minor_overrules_an_earlier_one(model):
    assert model.predict([booking(0, 25), booking(10, 16)]).withheld == {"P1": "minor"}


def test_juvenile_bookings_are_not_inputs(model):
    adult = [booking(1000, 19)]
    juvenile = [booking(0, 16, [(1, "burglary")]), booking(100, None, [(1, "drug")])]
    assert model.predict(juvenile + adult).lines() == model.predict(adult).lines()
    assert model.predict([booking(900, None), *adult]).lines() != model.predict(adult).lines()


def test_a_missing_age_comes_from_another_booking(model):
    (prediction,) = model.predict([booking(0, 30), booking(1100, None)])
    assert "Aged 33" in [reason.text for reason in prediction.reasons]


def test_bookings_after_the_date_change_nothing(model, simulated):
    as_of = date(2023, 6, 30)
    earlier = [one for one in simulated if one.booked_at.date() <= as_of]
    assert len(earlier) < len(simulated)
    assert model.predict(simulated, as_of).lines() == model.predict(earlier, as_of).lines()


def test_an_age_given_after_the_date_is_not_known_on_it(model):
    assert model.predict([booking(0, None), booking(50, 30)], START.date()).withheld == {"P1": "unknown_age"}


@settings(max_examples=30)
@given(histories(), st.randoms())
def test_late_repeated_and_corrected_bookings_give_the_clean_prediction(model, clean, random):
    mistaken = [booking(3000, 12, [(1, "drug")], booking_id=one.booking_id) for one in clean[::2]]
    arrived = clean + clean[::3]
    random.shuffle(arrived)
    assert model.predict(mistaken + arrived).lines() == model.predict(clean).lines()


def test_the_order_and_case_of_charges_change_nothing(model):
    one, other = [(1, "drug"), (2, "theft")], [(2, "THEFT"), (1, "Drug")]
    assert model.predict([booking(0, 30, one)]).lines() == model.predict([booking(0, 30, other)]).lines()


@settings(max_examples=40)
@given(histories(), st.sampled_from([None, LATER, date(2199, 1, 1)]))
def test_probabilities_are_coherent_and_reasons_add_up_to_them(model, history, as_of):
    (prediction,) = model.predict(history, as_of)
    chance = prediction.probability
    levels = [chance.level_1, chance.level_2, chance.level_3]
    assert 0 < max(levels) <= chance.any <= sum(levels)
    effects = [reason.effect for reason in prediction.reasons]
    assert sum(effects) == pytest.approx(chance.any - prediction.base_rate.any, abs=1e-9)
    assert effects == sorted(effects, key=abs, reverse=True)


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland", "America/Los_Angeles"])
@pytest.mark.parametrize("hour", [0, 12, 23])
def test_the_stream_and_a_batch_agree_on_one_date(model, zone, hour):
    zone = ZoneInfo(zone)
    latest = booking(400).model_copy(update={"booked_at": datetime(2021, 3, 14, hour, 30, tzinfo=UTC)})
    history = [booking(0), latest]
    (streamed,) = model.predict_histories([history], [7], zone=zone)
    (batched,) = model.predict(history, latest.booked_at.astimezone(zone).date(), zone=zone)
    assert (streamed.probability, streamed.reasons) == (batched.probability, batched.reasons)
    assert streamed.as_of == latest.booked_at
    assert streamed.prediction_id == f"P1:7:{model.version}"


def test_a_date_includes_its_last_instant_and_no_more(model):
    midnight = datetime(2021, 1, 2, tzinfo=UTC)
    late = booking(0, person="late").model_copy(update={"booked_at": midnight - timedelta(milliseconds=1)})
    next_day = booking(0, person="next").model_copy(update={"booked_at": midnight})
    assert model.predict([late, next_day], date(2021, 1, 1)).person_ids == ["late"]


def test_one_person_may_have_several_histories_in_a_batch(model):
    first, second = booking(0), booking(30)
    predictions = model.predict_histories([[first], [booking(0, 15, person="P2")], [], [second, first]], "abcd")
    assert predictions.rows == [0, 3]
    assert [prediction.prediction_id.split(":")[1] for prediction in predictions] == ["a", "d"]
    assert predictions.probabilities[1].tolist() == model.predict([first, second]).probabilities[0].tolist()


def test_the_id_changes_with_the_prediction(model):
    ids = {next(iter(model.predict([booking(0, age)]))).prediction_id for age in (30, 30, 50)}
    assert len(ids) == 2


def test_reasons_are_in_plain_words_and_point_the_right_way(model):
    charges = [(1, "drug"), (1, "drug"), (2, "public_order"), (2, "theft"), (3, "dui"), (3, "traffic")]
    history = [booking(day, 40) for day in (0, 900, 950, 980)] + [booking(1000, 42, charges)]
    (prediction,) = model.predict(history, (START + timedelta(days=1010)).date())
    reasons = {reason.factor: reason for reason in prediction.reasons}
    assert {reason.text for reason in reasons.values()} == {
        "Latest booking: 2 level 1 drug charges, 1 level 2 public order charge, 1 level 2 theft charge, 2 more",
        "Last booked 10 days earlier",
        "Aged 42",
        "4 earlier bookings, 3 in the past two years",
    }
    assert reasons["earlier_bookings"].effect > 0 < reasons["time_since"].effect


def test_no_bookings_give_no_predictions(model):
    assert model.predict([]).lines() == model.predict([booking(9)], START.date()).lines() == []


def test_unseen_categories_are_named(model):
    assert model.unseen(booking(0, 30, [(1, "Piracy"), (1, "DRUG")])) == ["Piracy"]


def test_a_saved_model_predicts_the_same_without_any_training_library(model, tmp_path):
    model.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".onnx", ".json", ".md"}
    script = f"""
import sys
from caselink.engine.risk.model import RiskModel
from caselink.schemas.parsing import parse_booking
print(RiskModel.load({str(tmp_path)!r}).predict([parse_booking({booking(0).to_json()!r})]).lines()[0].decode())
assert not {{"torch", "lightgbm", "sklearn", "pandas"}} & set(sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout
    assert printed.strip() == model.predict([booking(0)]).lines()[0]


def test_a_damaged_manifest_is_refused(model, tmp_path):
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    del manifest["fitted"]["calibration"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(CaselinkError, match="is damaged"):
        RiskModel.load(tmp_path)


def test_thousands_of_bookings_of_one_person_still_give_a_probability(model):
    crowd = [booking(day % 2000, booking_id=f"B{day}") for day in range(5000)]
    assert np.isfinite(model.predict(crowd).probabilities).all()
