"""Running the workers and the commands as an operator would."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import SecretStr
from typer.testing import CliRunner, Result

from caselink.cli import operations
from caselink.schemas.settings import Settings
from caselink.workers.backends import open_transport
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.risk.worker import risk_worker
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Message
from tests.workers.models import linkage_model, risk_model

CASELINK = [sys.executable, "-m", "caselink"]


def report(report_id: str, **fields) -> dict:
    return {"report_id": report_id, "occurred_from": "2024-05-01T10:00:00Z", "behaviours": ["pried"]} | fields


def booking(person_id: str, **fields) -> dict:
    charges = [{"level": 2, "category": "theft"}]
    return {
        "person_id": person_id,
        "booking_id": "b1",
        "booked_at": "2024-05-01",
        "age": 30,
        "charges": charges,
    } | fields


def send(settings: Settings, topic: Topic, *events: dict | bytes) -> None:
    values = (event if isinstance(event, bytes) else json.dumps(event).encode() for event in events)
    with open_transport(settings) as transport:
        transport.send(Message(topic, None, value) for value in values)


def work(settings: Settings) -> None:
    """Runs both workers until they are idle."""
    with linkage_worker(linkage_model(), settings) as linkage, risk_worker(risk_model(), settings) as risk:
        linkage.wait_until_idle(240)
        risk.wait_until_idle(240)


def variables(settings: Settings) -> dict[str, str]:
    """The same settings, for a command."""
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    return {
        f"CASELINK_{name.upper()}": value.get_secret_value() if isinstance(value, SecretStr) else str(value)
        for name, value in given.items()
        if value is not None
    }


def command(settings: Settings, *arguments: object) -> Result:
    return CliRunner().invoke(
        operations.app, list(map(str, arguments)), env=variables(settings), catch_exceptions=False
    )


@contextmanager
def worker_process(kind: str, settings: Settings, log: Path, *options: object) -> Iterator[subprocess.Popen]:
    """`caselink work`, with all that it prints in `log`."""
    folder = log.with_suffix(".model")
    {"linkage": linkage_model, "risk": risk_model}[kind]().save(folder)
    arguments = [*CASELINK, "work", kind, "--model", str(folder), *map(str, options)]
    with log.open("wb") as output:
        process = subprocess.Popen(arguments, env=os.environ | variables(settings), stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
