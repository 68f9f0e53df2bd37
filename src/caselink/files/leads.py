"""From an export's reports to a filled alert queue and ranked leads, on the embedded workers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from caselink.engine.folder import MANIFEST, check_writable
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.options import LinkageOptions
from caselink.files.importing.profile import ReportProfile
from caselink.files.triage import reading_order
from caselink.files.writing import write_lines
from caselink.schemas.alerts import Alert
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.findings import Finding
from caselink.schemas.progress import Progress, silent
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.alerting import STATE_KEY
from caselink.workers.linkage.ledger import read_ledger
from caselink.workers.linkage.worker import linkage_worker

SOURCE = "source.json"
SOURCE_VERSION = 1
_BATCH = 2_000


@dataclass(frozen=True)
class Queue:
    """A data folder after it has taken an export."""

    added: int
    changed: int
    unchanged: int
    withheld: int
    """Reports that were erased earlier, or are older than the retention."""
    reports: dict[str, Report]
    leads: list[Finding]
    """The open alerts in reading order, without the pairs that an analyst has decided."""
    new: set[str]
    """The reports whose alerts this export raised."""

    def __str__(self) -> str:
        withheld = f", {self.withheld:,} withheld as erased or past retention" if self.withheld else ""
        return (
            f"Reports: {self.added:,} new, {self.changed:,} changed, {self.unchanged:,} already held{withheld}."
            f" Alerts: {len(self.new):,} new, {len(self.leads):,} to review in all."
        )


def check_source(data: Path, profile: ReportProfile) -> None:
    """Refuses a data folder that holds another kind of export, whose ids and model would be muddled with this one's."""
    path = data / SOURCE
    if not path.exists():
        return
    try:
        held = json.loads(path.read_bytes())
        newer = held["format"] > SOURCE_VERSION
    except (ValueError, KeyError, TypeError):
        raise CaselinkError(f"{path} is damaged. Delete it, and it will be written again.") from None
    if newer:
        raise CaselinkError(f"{path} is in format {held['format']}. Upgrade caselink to read it.")
    if held != _source(profile):
        raise CaselinkError(
            f'{data} holds reports from a profile with the id column "{held.get("id")}" and the zone'
            f" {held.get('zone')}, which this one doesn't match. Name another folder with --data."
        )


def _source(profile: ReportProfile) -> dict[str, object]:
    return {"format": SOURCE_VERSION, "id": profile.id, "zone": profile.zone}


def is_trained(folder: Path) -> bool:
    """Whether a folder holds a model."""
    return (folder / MANIFEST).exists()


def train_model(
    folder: Path, reports: Sequence[Report], groups: Mapping[str, str], options: LinkageOptions, progress: Progress
) -> None:
    """Trains on a first export. Later ones reuse the model, so that earlier alerts keep their scores."""
    check_writable(folder, "linkage")
    from caselink.engine.linkage.training import train_linkage  # Loads torch, which later exports don't need.

    train_linkage(reports, feature_map=groups, options=options, progress=progress).save(folder)


def fill_queue(
    reports: Sequence[Report],
    profile: ReportProfile,
    model: LinkageModel,
    settings: Settings,
    progress: Progress = silent,
) -> Queue:
    """Publishes the reports that are new or changed, in order, and waits for their alerts.

    It never uses Kafka or Redis, even where they are set: an export must not reach a live stream by accident.
    """
    settings = settings.model_copy(update={"kafka": None, "redis": None})
    with Client(settings) as client:
        held = {entry.report.report_id: entry.report for entry in read_ledger(client.transport)[0]}
        earlier = {alert.alert_id for alert in _open_alerts(client)}
        write_lines(settings.data / SOURCE, [json.dumps(_source(profile)).encode()])
        news = [report for report in reports if held.get(report.report_id) != report]
        with linkage_worker(model, settings) as worker:
            for start in range(0, len(news), _BATCH):
                progress("Linking", start, len(news))
                client.publish(news[start : start + _BATCH])
                worker.wait_until_idle()
            worker.wait_until_idle()
        progress("Linking", len(news), len(news))
        entries, verdicts = read_ledger(client.transport)
        alerts = _open_alerts(client)

    now = {entry.report.report_id: entry.report for entry in entries}
    latest = {frozenset((each.verdict.report_id, each.verdict.candidate_id)): each.verdict for each in verdicts}
    decided = {pair for pair, verdict in latest.items() if verdict.verdict != "unsure"}
    leads = []
    for alert in alerts:
        pending = [each for each in alert.candidates if frozenset((alert.report_id, each.report_id)) not in decided]
        if pending:
            leads.append(Finding(report_id=alert.report_id, model_version=alert.model_version, candidates=pending))
    taken = [report.report_id for report in news if now.get(report.report_id) == report]
    changed = sum(report_id in held for report_id in taken)
    return Queue(
        added=len(taken) - changed,
        changed=changed,
        unchanged=len(reports) - len(news),
        withheld=len(news) - len(taken),
        reports=now,
        leads=reading_order(leads, now),
        new={alert.report_id for alert in alerts if alert.alert_id not in earlier},
    )


def _open_alerts(client: Client) -> list[Alert]:
    records = client.transport.scan(topics.LINKAGE_STATE)
    latest = {record.key: record.value for record in records if (record.key or b"").startswith(STATE_KEY)}
    return [Alert.model_validate_json(value) for value in latest.values() if value]
