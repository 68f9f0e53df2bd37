"""Every verdict on every pair. The last one counts, and the rest are its history."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from typing import Literal

from caselink.console.casebook.reports import local
from caselink.console.casebook.tables import GIVEN, given
from caselink.schemas.events import Verdict
from caselink.workers.linkage.ledger import VerdictEntry

Status = Literal["open", "linked", "unlinked", "unsure"]


class Verdicts:
    """Reads and writes the `verdicts` table."""

    def __init__(self, tables: sqlite3.Connection, zone: tzinfo) -> None:
        self._tables = tables
        self._zone = zone

    def put(self, entry: VerdictEntry) -> None:
        """Adds a verdict. One that doesn't say when it was decided gets the time that it was published."""
        verdict = entry.verdict
        decided_at = verdict.decided_at or datetime.fromtimestamp(entry.timestamp / 1000, UTC)
        body = verdict.model_copy(update={"decided_at": local(decided_at, self._zone)}).to_json()
        row = (*sorted((verdict.report_id, verdict.candidate_id)), entry.sequence, verdict.verdict, body)
        self._tables.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?)", row)

    def remove(self, report_ids: Iterable[str]) -> None:
        """Removes every verdict that names one of the reports."""
        self._tables.execute(f"DELETE FROM verdicts WHERE low IN {GIVEN} OR high IN {GIVEN}", given(report_ids))

    def history(self, report_id: str, candidate_id: str) -> list[Verdict]:
        """A pair's verdicts, the latest first."""
        statement = "SELECT body FROM verdicts WHERE low = ? AND high = ? ORDER BY sequence DESC"
        rows = self._tables.execute(statement, sorted((report_id, candidate_id)))
        return [Verdict.model_validate_json(body) for (body,) in rows]

    def status(self, report_id: str, candidate_id: str) -> Status:
        """The verdict that counts, or `open`."""
        history = self.history(report_id, candidate_id)
        return history[0].verdict if history else "open"

    def standing(self, report_ids: Iterable[str]) -> list[Verdict]:
        """The verdict that counts on each pair that names one of the reports, the latest first."""
        # SQLite takes the other columns from the row that holds the maximum.
        statement = f"""SELECT body, max(sequence) FROM verdicts WHERE low IN {GIVEN} OR high IN {GIVEN}
            GROUP BY low, high ORDER BY 2 DESC"""
        return [Verdict.model_validate_json(body) for body, _ in self._tables.execute(statement, given(report_ids))]
