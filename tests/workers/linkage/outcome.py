"""Running the linkage worker, and reading what it left."""

from collections.abc import Iterable
from datetime import UTC, datetime
from zlib import crc32

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.alerts import Alert
from caselink.schemas.events import Report, ReportErasure, Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.series import Series
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from caselink.workers.linkage.worker import linkage_worker


def work(model: LinkageModel, settings: Settings) -> None:
    """Starts a worker, and stops it once it is idle."""
    with linkage_worker(model, settings) as worker:
        worker.wait_until_idle(120)


def linked(model: LinkageModel, reports: list[Report]) -> tuple[list[Finding], list[Finding]]:
    """What `link` gives: each report's candidates, and the alerts."""
    matches = Linker(model).link(reports)
    return matches.findings(), matches.alerts()


def open_alerts(alerts: Iterable[Alert]) -> dict[str, Alert]:
    """Each report's open alert. Fails on a repeated id, a second open alert, or a retraction of nothing."""
    seen, current = set(), {}
    for alert in alerts:
        assert (alert.alert_id, alert.status) not in seen, f"{alert.alert_id} was {alert.status} twice"
        seen.add((alert.alert_id, alert.status))
        if alert.status == "raised":
            assert current.setdefault(alert.report_id, alert) is alert
        else:
            assert current.pop(alert.report_id).alert_id == alert.alert_id
    return current


def active_series(client: Client) -> list[Series]:
    latest = {series.series_id: series for series in client.series()}
    assert all(client.current_series(series_id) == series for series_id, series in latest.items())
    return [series for series in latest.values() if series.status == "active"]


def names(found: Finding | Alert) -> list[str]:
    return [candidate.report_id for candidate in found.candidates]


def erasure(report_id: str) -> ReportErasure:
    return ReportErasure(report_id=report_id, deleted=True)


def verdict(first: str, second: str, kind: str = "linked", reason: str = "same tool marks") -> Verdict:
    return Verdict(report_id=first, candidate_id=second, verdict=kind, reason=reason, analyst="analyst-1")


def moved(report: Report) -> Report:
    """The report, corrected to a place and time far from every other's."""
    spread = crc32(report.report_id.encode())
    when = datetime(1850 + spread % 100, 1, 1, tzinfo=UTC)
    changes = {"lat": -report.lat, "lon": spread % 180, "occurred_from": when, "occurred_to": None}
    return report.model_copy(
        update=changes | {"behaviours": [f"b{(spread + 37 * step) % 446:03}" for step in range(38)]}
    )
