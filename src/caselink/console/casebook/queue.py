"""The queue of leads. A lead is one report paired with one candidate of its open alert."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from caselink.console.casebook.tables import GIVEN, given
from caselink.console.casebook.verdicts import Status
from caselink.schemas.alerts import Alert
from caselink.schemas.findings import Candidate

# The joins leave out a lead until both of its reports have come, and as soon as either is erased.
_DERIVE = f"""
INSERT INTO queue
SELECT report_id, candidate_id, score,
    coalesce((
        SELECT verdict FROM verdicts
        WHERE low = min(report_id, candidate_id) AND high = max(report_id, candidate_id)
        ORDER BY sequence DESC LIMIT 1
    ), 'open'),
    day, area, east, north
FROM (SELECT * FROM alerted WHERE report_id IN {GIVEN} OR candidate_id IN {GIVEN}) CROSS JOIN reports USING (report_id)
WHERE EXISTS (SELECT 1 FROM reports AS earlier WHERE earlier.report_id = candidate_id)
"""

# Each behaviour is quoted on a line of its own, so that a search for text finds only whole ones.
_DERIVE_BEHAVIOURS = f"""
INSERT INTO queue_behaviours
SELECT report_id, (SELECT group_concat(char(10) || json_quote(value), '') FROM json_each(body, '$.behaviours'))
FROM reports WHERE report_id IN (SELECT report_id FROM alerted WHERE report_id IN {GIVEN})
"""

_CONDITIONS = {
    "since": "day >= :since",
    "until": "day <= :until",
    "area": "area = :area",
    "behaviour": """report_id IN (
        SELECT report_id FROM queue_behaviours WHERE instr(behaviours, char(10) || json_quote(:behaviour))
    )""",
    "west": "east >= :west",
    "south": "north >= :south",
    "east": "east <= :east",
    "north": "north <= :north",
}


class Filters(BaseModel):
    """Which leads to show. Dates, places and behaviours are those of the later report."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    status: Status | Literal["all"] = "open"
    since: date | None = Field(None, description="The first day on which the crime may have begun.")
    until: date | None = Field(None, description="The last such day.")
    area: str | None = Field(None, description="The `area` in the report's details.")
    behaviour: str | None = None
    west: float | None = Field(None, description="With `south`, `east` and `north`, a part of the map.")
    south: float | None = None
    east: float | None = None
    north: float | None = None
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=500)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("the last date is before the first")
        return self


class Queue:
    """Reads and writes the `alerted` table, and those derived from it."""

    def __init__(self, tables: sqlite3.Connection) -> None:
        self._tables = tables

    def put(self, report_id: str, alert: Alert | None) -> None:
        """Sets or retracts a report's open alert. `refresh` must follow."""
        self._tables.execute("DELETE FROM alerted WHERE report_id = ?", (report_id,))
        if alert:
            rows = [(report_id, c.report_id, alert.alert_id, c.score, c.model_dump_json()) for c in alert.candidates]
            self._tables.executemany("INSERT INTO alerted VALUES (?, ?, ?, ?, ?)", rows)

    def refresh(self, report_ids: Iterable[str]) -> None:
        """Brings up to date every lead that names one of the reports."""
        ids = given(report_ids)
        self._tables.execute(f"DELETE FROM queue WHERE report_id IN {GIVEN} OR candidate_id IN {GIVEN}", ids)
        self._tables.execute(_DERIVE, ids)
        self._tables.execute(f"DELETE FROM queue_behaviours WHERE report_id IN {GIVEN}", ids)
        self._tables.execute(_DERIVE_BEHAVIOURS, ids)

    def counts(self, filters: Filters) -> dict[Status, int]:
        """How many leads of each status pass the other filters."""
        found = dict(self._select("status, count(*)", filters, "GROUP BY status").fetchall())
        return {status: found.get(status, 0) for status in get_args(Status)}

    def pairs(self, filters: Filters) -> list[tuple[str, str]]:
        """One page of leads, best first."""
        rest = """AND (:status = 'all' OR status = :status)
            ORDER BY score DESC, report_id, candidate_id LIMIT :limit OFFSET :offset"""
        return self._select("report_id, candidate_id", filters, rest).fetchall()

    def alerted(self, report_id: str, candidate_id: str) -> tuple[str, Candidate] | None:
        """The alert's id and the candidate as it was raised, if this pair is in an open alert."""
        statement = "SELECT alert_id, body FROM alerted WHERE report_id = ? AND candidate_id = ?"
        row = self._tables.execute(statement, (report_id, candidate_id)).fetchone()
        return (row[0], Candidate.model_validate_json(row[1])) if row else None

    def _select(self, columns: str, filters: Filters, rest: str) -> sqlite3.Cursor:
        values: dict[str, Any] = filters.model_dump(mode="json", exclude_none=True)
        where = " AND ".join(["true", *(condition for name, condition in _CONDITIONS.items() if name in values)])
        return self._tables.execute(f"SELECT {columns} FROM queue WHERE {where} {rest}", values)
