"""The open alerts, and the reports that each one names."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import orjson

from caselink.schemas.alerts import Alert, RetractionReason
from caselink.schemas.findings import Finding
from caselink.workers.topics import ALERTS, LINKAGE_STATE
from caselink.workers.transport.interface import Message

STATE_KEY = b"alert:"

_Figures = tuple[float, float | None, float | None]


class _Open(NamedTuple):
    alert_id: str
    model_version: str
    candidates: dict[str, _Figures]


class OpenAlerts:
    """Each change returns the message for subscribers, and the one for the changelog."""

    def __init__(self) -> None:
        self._alerts: dict[str, _Open] = {}
        self._naming: dict[str, list[str]] = {}

    def restore(self, report_id: str, stored: bytes | None) -> None:
        """Takes in one record of the changelog."""
        self._release(report_id)
        if stored:
            alert = orjson.loads(stored)
            self._hold(report_id, _Open(alert["alert_id"], alert["model_version"], _figures(alert["candidates"])))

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
        now = _figures(map(vars, finding.candidates))
        involved = report_id in corrected or any(candidate in corrected for candidate in now)
        return now == held.candidates if involved else now.keys() == held.candidates.keys()

    def raise_alert(self, alert_id: str, finding: Finding) -> list[Message]:
        """Opens an alert for a report that has none."""
        self._hold(finding.report_id, _Open(alert_id, finding.model_version, _figures(map(vars, finding.candidates))))
        return _messages(Alert(alert_id=alert_id, status="raised", **dict(finding)))

    def retract(self, report_id: str, reason: RetractionReason) -> list[Message]:
        """Closes the report's alert, if it has one."""
        if (held := self._release(report_id)) is None:
            return []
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

    def _release(self, report_id: str) -> _Open | None:
        held = self._alerts.pop(report_id, None)
        for candidate in held.candidates if held else ():
            self._naming[candidate].remove(report_id)
            if not self._naming[candidate]:
                del self._naming[candidate]
        return held

    def _hold(self, report_id: str, alert: _Open) -> None:
        self._alerts[report_id] = alert
        for candidate in alert.candidates:
            self._naming.setdefault(candidate, []).append(report_id)


def _figures(candidates: Iterable[dict[str, Any]]) -> dict[str, _Figures]:
    return {each["report_id"]: (each["score"], each["distance_km"], each["gap_days"]) for each in candidates}


def _messages(alert: Alert) -> list[Message]:
    key, content = alert.report_id.encode(), alert.model_dump_json().encode()
    state = content if alert.status == "raised" else None
    return [
        Message(ALERTS, key, content, [("status", alert.status.encode())]),
        Message(LINKAGE_STATE, STATE_KEY + key, state),
    ]
