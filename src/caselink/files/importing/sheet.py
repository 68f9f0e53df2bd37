"""An export while it is read, with the account of every row that was refused or lost a field."""

from dataclasses import dataclass, field

import polars as pl

from caselink.files.importing import cells
from caselink.files.tables import FAULT, ROW, Table
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError

_PROBLEM = pl.Schema({"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String})
_QUOTED_CHARACTERS = 80


@dataclass
class Sheet:
    """Every series that goes in or out has a value for each row of the table."""

    table: Table
    notes: list[str] = field(default_factory=list)
    withheld: int = 0
    """How many values were kept out as sensitive."""
    _refusals: list[pl.DataFrame] = field(default_factory=list)
    _warnings: list[pl.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.notes += self.table.notes
        self.refuse(self.table.cells[FAULT].is_not_null(), None, self.table.cells[FAULT])

    @property
    def rows(self) -> pl.Series:
        """The row numbers, as a spreadsheet shows them."""
        return self.table.cells[ROW]

    def __getitem__(self, column: str | None) -> pl.Series:
        """A column's cells: all null for one that the profile or the export doesn't have."""
        if column is not None and column in self.table.cells.schema:
            return self.table.cells[column]
        return pl.repeat(None, len(self.rows), dtype=pl.String, eager=True)

    def refuse(self, rows: pl.Series, column: str | None, reason: str | pl.Series) -> None:
        """Leaves out the rows where `rows` is true."""
        self._refusals.append(self._problems(rows, column, reason))

    def warn(self, rows: pl.Series, column: str | None, reason: str | pl.Series) -> None:
        """Records that these rows go on without a field."""
        self._warnings.append(self._problems(rows, column, reason))

    def stop(self, rows: pl.Series, column: str, reason: str) -> None:
        """Ends the import at the first of these rows, if there is one, as the rest can't be trusted either."""
        for problem in self._problems(rows & self.table.cells[FAULT].is_null(), column, reason).head(1).rows():
            raise CaselinkError(self.describe(*problem))

    def describe(self, row: int, column: str | None, value: str | None, reason: str) -> str:
        """One problem as a sentence."""
        if column is None:
            return f"{self.table.path}, row {row}: {reason}."
        cell = "is empty, which" if value is None else f'is "{repr(value)[1:-1]}", which'
        return f'{self.table.path}, row {row}: "{column}" {cell} {reason}.'

    def accepted(self) -> pl.Series:
        """True for the rows that nothing has refused so far."""
        return ~self.rows.is_in(self.refusals()["row"].implode())

    def refusals(self) -> pl.DataFrame:
        """Each refused row, with the first reason found."""
        return pl.concat(self._refusals).unique("row", keep="first", maintain_order=True).sort("row")

    def warnings(self) -> pl.DataFrame:
        """Each field lost from a row that was kept."""
        found = pl.concat([pl.DataFrame(schema=_PROBLEM), *self._warnings]).unique(maintain_order=True)
        return found.join(self.refusals(), on="row", how="anti").sort("row", "column", "reason")

    def ids(self, column: str | None, digits: int | None = None, *, vital: bool = True) -> pl.Series:
        """A column of ids. A damaged one costs the row where it is `vital`, and otherwise only itself."""
        values = cells.codes(self[column], digits)
        mangled, long = cells.is_mangled(values), values.str.len_chars() > limits.TEXT_LENGTH
        record = self.refuse if vital else self.warn
        record(mangled, column, "has lost its digits in a spreadsheet. Export again, with the column as text")
        record(long, column, f"is longer than {limits.TEXT_LENGTH} characters")
        return cells.where(values, ~mangled & ~long)

    def _problems(self, rows: pl.Series, column: str | None, reason: str | pl.Series) -> pl.DataFrame:
        found = pl.DataFrame({"row": self.rows, "value": self[column]}).with_columns(
            column=pl.lit(column, pl.String), reason=pl.lit(reason)
        )
        found = found.filter(rows.fill_null(False)).with_columns(pl.col("value").str.head(_QUOTED_CHARACTERS))
        return found.select(_PROBLEM.names()).cast(_PROBLEM)
