"""The series as the workers last announced them."""

import sqlite3
from collections.abc import Iterable

from caselink.console.casebook.tables import GIVEN, given
from caselink.schemas.series import Series


class SeriesShelf:
    """Reads and writes the `series` and `members` tables."""

    def __init__(self, tables: sqlite3.Connection) -> None:
        self._tables = tables

    def put(self, series: Series) -> None:
        """Adds or replaces a series."""
        size = len(series.report_ids)
        row = (series.series_id, size > len(series.solved_report_ids), size, series.model_dump_json())
        self._tables.execute("INSERT OR REPLACE INTO series VALUES (?, ?, ?, ?)", row)
        self._tables.execute("DELETE FROM members WHERE series_id = ?", (series.series_id,))
        members = [(series.series_id, report_id) for report_id in series.report_ids]
        self._tables.executemany("INSERT INTO members VALUES (?, ?)", members)

    def get(self, series_id: str) -> Series | None:
        """A series, which may have been merged or dissolved."""
        return next(iter(self._read("WHERE series_id = :id", {"id": series_id})), None)

    def holding(self, report_ids: Iterable[str]) -> list[Series]:
        """The series that any of the reports is in."""
        where = f"WHERE series_id IN (SELECT series_id FROM members WHERE report_id IN {GIVEN})"
        return self._read(where, given(report_ids))

    def page(self, offset: int, limit: int) -> list[Series]:
        """Active series, largest first. Those in which every crime is solved come last."""
        rest = "WHERE size > 0 ORDER BY unsolved DESC, size DESC, series_id LIMIT :limit OFFSET :offset"
        return self._read(rest, {"limit": limit, "offset": offset})

    def count(self) -> int:
        """How many are active."""
        return self._tables.execute("SELECT count(*) FROM series WHERE size > 0").fetchone()[0]

    def _read(self, rest: str, values: dict) -> list[Series]:
        rows = self._tables.execute(f"SELECT body FROM series {rest}", values)
        return [Series.model_validate_json(body) for (body,) in rows]
