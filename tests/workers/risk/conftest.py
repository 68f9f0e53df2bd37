import pytest

from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk
from tests.workers import models


@pytest.fixture
def risk_model() -> RiskModel:
    return models.risk_model()


@pytest.fixture
def other_risk_model() -> RiskModel:
    return train_risk(simulate_bookings(400, seed=1), RiskOptions(quick=True))
