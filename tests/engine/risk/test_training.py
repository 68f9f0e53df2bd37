import random
from datetime import UTC, date

import numpy as np
import pytest

from caselink.engine.risk.card import warnings
from caselink.engine.risk.examples import Records
from caselink.engine.risk.histories import gather
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import ARCHITECTURES, RiskOptions
from caselink.engine.risk.quality import measure
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Charge
from tests.engine.risk.bookings import booking

QUICK = RiskOptions(quick=True)


@pytest.fixture(scope="module")
def few():
    return list(simulate_bookings(200, seed=1))


def test_the_default_ranks_and_is_calibrated_later_both_on_a_date_and_at_bookings():
    bookings, cut = list(simulate_bookings(6000, seed=2)), date(2024, 1, 1)
    options = RiskOptions(horizon_days=365)
    model = train_risk([one for one in bookings if one.booked_at.date() <= cut], options)
    records, day = Records(gather(bookings, UTC)), cut.toordinal()
    for queries in (records.on(day), records.at_bookings(day + 1, day + 360)):
        found = measure(model.scorer(model.features(records.histories), queries), records.outcomes(queries, 365))
        assert found["any"].auc > 0.7
        assert all(abs(quality.predicted - quality.observed) < 0.03 for quality in found.values())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_is_served_the_same_to_the_bit_in_any_batch(architecture, few, simulated, tmp_path):
    train_risk(few, RiskOptions(architecture=architecture, quick=True)).save(tmp_path)
    model = RiskModel.load(tmp_path)
    people = {}
    for one in simulated:
        people.setdefault(one.person_id, []).append(one)
    together = model.predict(simulated)
    assert np.ptp(together.probabilities[:, 0]) > 0 or architecture == "trees"  # Too few examples to split.
    lines, start = [], 0
    for size in [1] * 25 + [2, 3, 5, 7, 8, 9, 17, 33, 100]:
        lines += model.predict(
            one for name in together.person_ids[start : start + size] for one in people[name]
        ).lines()
        start += size
    assert lines == together.lines()[:start]


def test_race_sex_and_the_order_of_the_file_change_neither_model_nor_prediction(model, simulated):
    shuffle = random.Random(0)
    others = shuffle.sample(simulated, len(simulated))
    shuffled = [a.model_copy(update={"race": b.race, "sex": b.sex}) for a, b in zip(others, simulated, strict=True)]
    dropped = [one.model_copy(update={"race": None, "sex": None}) for one in simulated]
    for changed in (shuffled, dropped):
        retrained = train_risk(changed, QUICK)
        assert retrained.predict(changed).lines() == model.predict(simulated).lines()
    assert "gaps by race are unmeasured, not absent" in retrained.card


def test_another_seed_gives_another_model(few):
    assert train_risk(few, QUICK).version != train_risk(few, RiskOptions(quick=True, seed=1)).version


def test_juvenile_bookings_teach_nothing(few):
    juvenile = [booking(-3000, 15, [(1, "truancy")], person=one.person_id) for one in few]
    assert train_risk(juvenile + few, QUICK).version == train_risk(few, QUICK).version


def test_a_level_that_never_occurs_is_predicted_as_rare(few):
    felonies = [one.model_copy(update={"charges": [Charge(level=1, category="drug")]}) for one in few]
    model = train_risk(felonies, QUICK)
    assert model.predict(felonies).probabilities[:, 2:].max() < 0.01
    assert model.manifest.metrics["quality"]["level_3"]["auc"] is None


def test_a_mistyped_year_is_reported_and_does_not_count_as_years_without_charges(few):
    model = train_risk([*few, booking(30_000)], QUICK)
    assert model.base_rate == train_risk(few, QUICK).base_rate
    assert any("Check their dates" in warning for warning in warnings(model.manifest))


@pytest.mark.parametrize(
    ("bookings", "message"),
    [
        ([], "no booking of an adult"),
        ([booking(day, None, person=f"P{day}") for day in range(99)], "have an `age`"),
        ([booking(day, person=f"P{day % 60}") for day in range(700)], "shorter --horizon-days"),
        ([booking(day, person=f"P{day % 7}") for day in range(0, 2000, 10)], "Only 7 adults"),
        ([booking(day, person=f"P{day}") for day in range(0, 2000, 10)], "0 of them again.*one person_id"),
    ],
)
def test_records_too_thin_to_learn_from_are_refused_with_the_cause(bookings, message):
    with pytest.raises(CaselinkError, match=message):
        train_risk(bookings, QUICK)


@pytest.mark.parametrize("architecture", ["ensemble", "lstm"])
def test_the_thinnest_records_that_are_accepted_give_a_model(architecture):
    bookings = [booking(day % 30, person=f"P{day}") for day in range(50)]
    bookings += [booking(37, person=f"P{day}") for day in range(50)] + [
        booking(7, person=f"P{day}") for day in range(5)
    ]
    model = train_risk(bookings, RiskOptions(architecture=architecture, horizon_days=7, quick=True))
    assert np.isfinite(model.predict(bookings).probabilities).all()


def test_the_card_gives_purpose_data_figures_gaps_and_unfit_uses(model):
    for heading in ("Purpose", "Data", "Figures", "Gaps between groups", "Unfit for"):
        assert f"\n## {heading}\n" in model.card
    assert f"{model.manifest.metrics['quality']['any']['auc']:.3f}" in model.card
    assert "| Group A |" in model.card and "Article 5(1)(d)" in model.card
