import pytest

from caselink.engine.risk.model import RiskModel
from tests.models import small_risk_model


@pytest.fixture
def risk_model() -> RiskModel:
    return small_risk_model()


@pytest.fixture
def other_risk_model() -> RiskModel:
    return small_risk_model(seed=1)
