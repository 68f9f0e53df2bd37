"""The reports, with the names and counts that filters offer."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from caselink.console.casebook.tables import GIVEN, given
from caselink.schemas.events import Report


class Box(NamedTuple):
    """A part of the map, in degrees or in metres as the reports are."""

    west: float
    south: float
    east: float
    north: float


def local(moment: datetime, zone: tzinfo) -> datetime:
    """The time on the clocks where it happened: a time's own offset, or the configured zone's for one sent in UTC."""
    return moment if moment.utcoffset() else moment.astimezone(zone)


def area_of(report: Report) -> str | None:
    """The `area` in a report's details."""
    area = next((value for key, value in report.details.items() if key.casefold() == "area"), None)
    return str(area) if isinstance(area, str | int) and area != "" else None


class Reports:
    """Reads and writes the `reports` table."""

    def __init__(self, tables: sqlite3.Connection, zone: tzinfo) -> None:
        self._tables = tables
        self._zone = zone
        self.behaviours: Counter[str] = Counter()
        self.areas: Counter[str | None] = Counter()
        self.names: dict[str, str] = {}

    def put(self, reports: Sequence[Report], arrivals: Sequence[int]) -> None:
        """Adds or replaces reports, whose ids must differ."""
        self.remove(report.report_id for report in reports)
        areas = [area_of(report) for report in reports]
        self.areas.update(areas)
        rows = []
        for report, arrival, area in zip(reports, arrivals, areas, strict=True):
            self.behaviours.update(set(report.behaviours))
            self.names.update(report.behaviour_names)
            day = local(report.occurred_from, self._zone).date().isoformat()
            place = (report.x, report.y) if report.lat is None else (report.lon, report.lat)
            rows.append((arrival, report.report_id, day, area, *place, report.to_json().decode()))
        self._tables.executemany("INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def remove(self, report_ids: Iterable[str]) -> None:
        """Removes reports, and any behaviour or area that only they had."""
        statement = f"DELETE FROM reports WHERE report_id IN {GIVEN} RETURNING area, body"
        rows = self._tables.execute(statement, given(report_ids)).fetchall()
        if not rows:
            return
        self.areas -= Counter(area for area, _ in rows)
        self.behaviours -= Counter(code for _, body in rows for code in set(self._read(body).behaviours))
        self.names = {code: name for code, name in self.names.items() if code in self.behaviours}

    def get(self, report_ids: Iterable[str]) -> dict[str, Report]:
        """Those of the reports that are held, in order of arrival, with local times."""
        statement = f"SELECT report_id, body FROM reports WHERE report_id IN {GIVEN} ORDER BY arrival"
        return {report_id: self._read(body) for report_id, body in self._tables.execute(statement, given(report_ids))}

    def latest(self, count: int) -> list[Report]:
        """The last to arrive, newest first."""
        rows = self._tables.execute("SELECT body FROM reports ORDER BY arrival DESC LIMIT ?", (count,))
        return [self._read(body) for (body,) in rows]

    def search(self, text: str, count: int) -> list[str]:
        """Ids that contain the text, in any case. An exact match comes first."""
        statement = """SELECT report_id FROM reports WHERE instr(lower(report_id), lower(:text))
            ORDER BY report_id != :text, length(report_id), report_id LIMIT :count"""
        return [report_id for (report_id,) in self._tables.execute(statement, {"text": text, "count": count})]

    def places(self, box: Box, count: int) -> list[tuple[float, float]]:
        """East and north of the latest crimes in a part of the map."""
        statement = """SELECT east, north FROM reports INDEXED BY places
            WHERE east >= ? AND north >= ? AND east <= ? AND north <= ? ORDER BY arrival DESC LIMIT ?"""
        return self._tables.execute(statement, (*box, count)).fetchall()

    def _read(self, body: str) -> Report:
        report = Report.model_validate_json(body)
        for field in ("occurred_from", "occurred_to", "reported_at"):
            if moment := getattr(report, field):
                setattr(report, field, local(moment, self._zone))
        return report
