import pytest

from caselink.engine.linkage.evaluation.replay import replay
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage


@pytest.fixture(scope="session")
def simulated():
    """A history, and reports from later days."""
    reports = list(simulate_reports(1500, seed=5, behaviours=200))
    last_day = reports[700].occurred_from.date()
    split = sum(report.occurred_from.date() <= last_day for report in reports)
    return reports[:split], reports[split:]


@pytest.fixture(scope="session")
def trained(simulated):
    return train_linkage(simulated[0])


@pytest.fixture(scope="session")
def replayed(trained, simulated):
    return replay(trained, *simulated)
