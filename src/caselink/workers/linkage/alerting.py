"""The open alerts, and the reports that each one names."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import orjson

from caselink.engine.linkage.wording import Explained
from caselink.schemas.alerts import RetractionReason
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

    def __init__(self, fields: Iterable[Any] = ()) -> None:
        self._alerts: dict[str, _Open] = {}
        self._naming: dict[str, list[str]] = {}
        for report_id, alert_id, version, candidates in fields:
            self._hold(report_id, _Open(alert_id, version, {name: tuple(each) for name, each in candidates.items()}))

    def fields(self) -> list[Any]:
        """All that is held, as JSON can hold it."""
        return [(report_id, *alert) for report_id, alert in self._alerts.items()]

    def restore(self, report_id: str, stored: bytes | None) -> None:
        """Takes in one record of the changelog."""
        self._release(report_id)
        if stored:
            alert = orjson.loads(stored)
            figures = {
                each["report_id"]: (each["score"], each["distance_km"], each["gap_days"])
                for each in alert["candidates"]
            }
            self._hold(report_id, _Open(alert["alert_id"], alert["model_version"], figures))

    def naming(self, report_ids: Iterable[str]) -> list[str]:
        """The reports whose alerts have one of these as a candidate."""
        return [report_id for candidate in report_ids for report_id in self._naming.get(candidate, ())]

    def stands(self, report_id: str, candidates: Sequence[Explained], corrected: Collection[str]) -> bool:
        """Whether the report's alert, or its having none, is still true.

        A change elsewhere can nudge a score, which is no reason to alert again. A correction to the pair is.
        """
        held = self._alerts.get(report_id)
        if held is None or not candidates:
            return held is None and not candidates
        now = _figures(candidates)
        involved = report_id in corrected or any(candidate in corrected for candidate in now)
        return now == held.candidates if involved else now.keys() == held.candidates.keys()

    def raise_alert(
        self, alert_id: str, report_id: str, version: str, candidates: Sequence[Explained]
    ) -> list[Message]:
        """Opens an alert for a report that has none."""
        self._hold(report_id, _Open(alert_id, version, _figures(candidates)))
        return _messages(alert_id, report_id, version, candidates)

    def retract(self, report_id: str, reason: RetractionReason) -> list[Message]:
        """Closes the report's alert, if it has one."""
        if (held := self._release(report_id)) is None:
            return []
        return _messages(held.alert_id, report_id, held.model_version, (), reason)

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


def _figures(candidates: Iterable[Explained]) -> dict[str, _Figures]:
    return {each.report_id: (each.score, each.distance_km, each.gap_days) for each in candidates}


def _messages(
    alert_id: str, report_id: str, version: str, candidates: Sequence[Explained], reason: RetractionReason | None = None
) -> list[Message]:
    """An `Alert`, put together from its candidates' JSON."""
    key, status = report_id.encode(), "retracted" if reason else "raised"
    heading = {"alert_id": alert_id, "report_id": report_id, "status": status, "model_version": version}
    content = orjson.dumps(
        {**heading, "candidates": [orjson.Fragment(each.json) for each in candidates], "reason": reason}
    )
    return [
        Message(ALERTS, key, content, [("status", status.encode())]),
        Message(LINKAGE_STATE, STATE_KEY + key, None if reason else content),
    ]
