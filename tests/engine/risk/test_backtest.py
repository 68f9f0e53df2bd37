from datetime import UTC, date

import pytest

from caselink.engine.risk.backtest import Backtest
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.training import train_risk
from caselink.schemas.errors import CaselinkError
from caselink.schemas.progress import silent


def test_a_model_that_saw_the_test_period_is_replaced_by_one_that_did_not(model, simulated):
    test = Backtest(simulated, model, None, UTC, silent)
    tested = test.model(test.options, test.day)
    earlier = train_risk([one for one in simulated if one.booked_at.date() <= test.as_of], model.options)
    assert model.version != tested.version == earlier.version
    assert "has seen the test period" in test.describe(tested)
    assert Backtest(simulated, earlier, None, UTC, silent).model(test.options, test.day) is earlier


@pytest.mark.parametrize(
    ("as_of", "message"),
    [
        (date(2025, 1, 1), "isn't known. Give an --as-of of 202"),
        (date(2010, 1, 1), "No adult was booked by 2010-01-01"),
        (date(2020, 1, 1), "trains on the bookings up to 2020-01-01 alone. The bookings cover"),
    ],
)
def test_a_date_that_cannot_be_tested_is_refused(simulated, as_of, message):
    with pytest.raises(CaselinkError, match=message):
        test = Backtest(simulated, RiskOptions(quick=True), as_of, UTC, silent)
        test.model(test.options, test.day)
