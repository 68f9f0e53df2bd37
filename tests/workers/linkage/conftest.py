import pytest

from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.events import Report
from tests.workers.linkage.world import world, world_model


@pytest.fixture(scope="session")
def model() -> LinkageModel:
    return world_model()


@pytest.fixture(scope="session")
def reports() -> list[Report]:
    """Unsolved, so that every series comes from an alert or a verdict."""
    return [report.model_copy(update={"offenders": []}) for report in world()[:400]]
