"""A real console on a free loopback port, and the events that tests send it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx2

from caselink.console.server import ACCESS_LOG, open_console
from caselink.schemas.console import ConsoleSettings
from caselink.schemas.events import Event, Report
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from tests.services import wait_until

ANALYST = "analyst-1"


@dataclass
class Running:
    link: str
    settings: Settings
    http: httpx2.Client
    """Signed in with the start-up token, where there is one."""

    @property
    def url(self) -> str:
        return self.link.partition("#")[0]

    def get(self, path: str, **params: Any) -> Any:
        return self.http.get(f"api/{path}", params=params).raise_for_status().json()

    def post(self, path: str, **body: Any) -> Any:
        return self.http.post(f"api/{path}", json=body).raise_for_status().json()

    def holds(self, report_id: str) -> bool:
        return self.http.get("api/report", params={"report_id": report_id}).is_success

    def publish(self, events: Iterable[Event], backfill: bool = False) -> None:
        with Client(self.settings) as client:
            client.publish(events, backfill=backfill)

    def load(self, reports: list[Report], backfill: bool = False) -> None:
        """Publishes reports, and waits for the last."""
        self.publish(reports, backfill)
        wait_until(lambda: self.holds(reports[-1].report_id), "the reports to reach the console")

    def accesses(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.settings.data / ACCESS_LOG).read_bytes().splitlines()]


def configured(settings: Settings, **console: Any) -> Settings:
    return settings.model_copy(update={"console": ConsoleSettings(**{"port": 0, **console})})


@contextmanager
def connected(link: str, settings: Settings) -> Iterator[Running]:
    url, _, token = link.partition("#token=")
    headers = {"Authorization": f"Bearer {token}", "X-Analyst": ANALYST} if token else {}
    with httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
        yield Running(link, settings, http)


@contextmanager
def running(settings: Settings, model: Path, risk: Path | None = None, **console: Any) -> Iterator[Running]:
    settings = configured(settings, **console)
    with open_console(settings, model, risk) as link, connected(link, settings) as started:
        yield started


def twin(report: Report, report_id: str, **changes: Any) -> Report:
    """An unsolved crime just like another, next door and a day later: any model alerts on it."""
    fields = {"report_id": report_id, "offenders": [], "occurred_from": report.occurred_from + timedelta(days=1)}
    return Report(**{**dict(report), "lat": report.lat + 0.001, **fields, **changes})
