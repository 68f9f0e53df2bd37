import pytest

from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk


@pytest.fixture(scope="session")
def simulated():
    return list(simulate_bookings(1200))


@pytest.fixture(scope="session")
def model(simulated):
    return train_risk(simulated, RiskOptions(quick=True))
