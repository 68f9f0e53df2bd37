"""The open alerts, and the reports that each one names."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import orjson

from caselink.schemas.alerts import Alert, RetractionReason
from caselink.schemas.findings import Finding
from caselink.workers.topics import ALERTS, LINKAGE_STATE
from caselink.workers.transport.interface import Message

STATE_KEY = b"alert:"


class _Open(NamedTuple):
    alert_id: str
    model_version: str
    scores: dict[str, float]


class OpenAlerts:
    """Each change returns the message for subscribers, and the one for the changelog."""

    def __init__(self, stored: Iterable[bytes] = ()) -> None:
        self._alerts: dict[str, _Open] = {}
        self._naming: dict[str, list[str]] = {}
        for alert in map(orjson.loads, stored):
            scores = {candidate["report_id"]: candidate["score"] for candidate in alert["candidates"]}
            self._hold(alert["report_id"], _Open(alert["alert_id"], alert["model_version"], scores))

    def naming(self, report_ids: Iterable[str]) -> list[str]:
        """The reports whose alerts have one of these as a candidate."""
        return [report_id for candidate in report_ids for report_id in self._naming.get(candidate, ())]

    def stands(self, report_id: str, finding: Finding | None, corrected: Collection[str]) -> bool:
        """Whether the report's alert, or its having none, is still true.

        A change elsewhere can nudge a score, which is no reason to alert again. A correction to the pair is.
        """
        held = self._alerts.get(report_id)
        if held is None or finding is None:
            return held is None and finding is None
        scores = _scores(finding)
        involved = report_id in corrected or any(candidate in corrected for candidate in scores)
        return scores == held.scores if involved else scores.keys() == held.scores.keys()

    def raise_alert(self, alert_id: str, finding: Finding) -> list[Message]:
        """Opens an alert for a report that has none."""
        self._hold(finding.report_id, _Open(alert_id, finding.model_version, _scores(finding)))
        return _messages(Alert(alert_id=alert_id, status="raised", **dict(finding)))

    def retract(self, report_id: str, reason: RetractionReason) -> list[Message]:
        """Closes the report's alert, if it has one."""
        held = self._alerts.pop(report_id, None)
        if held is None:
            return []
        for candidate in held.scores:
            self._naming[candidate].remove(report_id)
            if not self._naming[candidate]:
                del self._naming[candidate]
        return _messages(
            Alert(
                alert_id=held.alert_id,
                report_id=report_id,
                status="retracted",
                model_version=held.model_version,
                candidates=[],
                reason=reason,
            )
        )

    def _hold(self, report_id: str, alert: _Open) -> None:
        self._alerts[report_id] = alert
        for candidate in alert.scores:
            self._naming.setdefault(candidate, []).append(report_id)


def _scores(finding: Finding) -> dict[str, float]:
    return {candidate.report_id: candidate.score for candidate in finding.candidates}


def _messages(alert: Alert) -> list[Message]:
    key, content = alert.report_id.encode(), alert.model_dump_json().encode()
    state = content if alert.status == "raised" else None
    return [
        Message(ALERTS, key, content, [("status", alert.status.encode())]),
        Message(LINKAGE_STATE, STATE_KEY + key, state),
    ]
