import pytest

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas.events import Report
from tests.workers.models import linkage_model


@pytest.fixture(scope="session")
def model() -> LinkageModel:
    return linkage_model()


@pytest.fixture(scope="session")
def reports() -> list[Report]:
    """Unsolved, so that every series comes from an alert or a verdict."""
    return [report.model_copy(update={"offenders": []}) for report in simulate_reports(400, seed=7)]
