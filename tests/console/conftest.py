from collections.abc import Iterator
from pathlib import Path

import pytest

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.simulation import BURGLARY_BEHAVIOURS, simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk
from caselink.schemas.events import Booking, Report
from caselink.schemas.settings import Settings
from tests.console.running import Running, running
from tests.services import wait_until
from tests.workers.conftest import either, embedded, served  # noqa: F401

PERSON = "person-1"


@pytest.fixture(scope="session")
def reports() -> list[Report]:
    """500 solved reports, then 200 unsolved ones."""
    simulated = list(simulate_reports(700, behaviours=BURGLARY_BEHAVIOURS))
    return simulated[:500] + [report.model_copy(update={"offenders": []}) for report in simulated[500:]]


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory: pytest.TempPathFactory, reports: list[Report]) -> Path:
    folder = tmp_path_factory.mktemp("linkage")
    train_linkage(reports[:500]).save(folder)
    return folder


@pytest.fixture(scope="session")
def risk_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("risk")
    train_risk(simulate_bookings(400), RiskOptions(quick=True)).save(folder)
    return folder


@pytest.fixture(scope="session")
def alerts(model_folder: Path, reports: list[Report]) -> dict[tuple[str, str], float]:
    """Each lead's score, from the engine alone."""
    linker = Linker(LinkageModel.load(model_folder))
    linker.add(reports[:500])
    found = linker.link(reports[500:]).alerts()
    return {(one.report_id, candidate.report_id): candidate.score for one in found for candidate in one.candidates}


@pytest.fixture(scope="module")
def filled(tmp_path_factory, model_folder, risk_folder, reports, alerts) -> Iterator[Running]:
    """A console with a queue, series and a person. Tests that share it must not publish to it."""
    settings = Settings(data=tmp_path_factory.mktemp("filled"))
    with running(settings, model_folder, risk_folder, person_lookups=True) as console:
        console.publish(reports[:500], backfill=True)
        charges = [{"level": 2, "category": "theft"}]
        console.publish([Booking(person_id=PERSON, booking_id="b1", booked_at="2025-06-01", age=30, charges=charges)])
        console.load(reports[500:])
        wait_until(lambda: console.get("queue")["counts"]["open"] == len(alerts), "every alert")
        wait_until(
            lambda: console.post("person", person_id=PERSON, purpose="a test's set-up")["prediction"], "a person"
        )
        yield console
