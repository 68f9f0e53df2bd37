"""A table as people save it: the header is found below any title, and every cell is text."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from operator import itemgetter
from pathlib import Path

import polars as pl

from caselink.files import grids
from caselink.schemas.errors import CaselinkError
from caselink.schemas.progress import Progress, silent

ROW = "\x00row"
"""The column of row numbers, counted as a spreadsheet shows them. No header can clash with it."""
FAULT = "\x00fault"
"""The column that says why a row's cells can't be matched to the header; null for a sound row."""
UTF8 = "utf-8-sig"
_WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
_JSON = frozenset({".jsonl", ".ndjson", ".json"})

Row = Sequence[str | None]


@dataclass(frozen=True)
class Table:
    """The rows below the header, without the empty ones."""

    path: Path
    cells: pl.DataFrame
    """`ROW`, `FAULT` and the columns found, under the names asked for. Cells are trimmed; an empty one is null."""
    header: list[str]
    notes: list[str]

    def require(self, names: Iterable[str], advice: str) -> None:
        """Refuses a table that lacks any of these columns."""
        if missing := [name for name in dict.fromkeys(names) if name not in self.cells.columns]:
            found = quoted(self.header[:60]) or "none"
            raise CaselinkError(f"{self.path} has no column {quoted(missing)}. {advice} Its columns are: {found}.")

    def require_sound(self) -> None:
        """Refuses a table in which any row's cells can't be matched to the header."""
        for row, fault in self.cells.select(ROW, FAULT).drop_nulls().head(1).rows():
            raise CaselinkError(f"{self.path}, row {row}: {fault}.")


def quoted(names: Iterable[str]) -> str:
    """Names for a message."""
    return ", ".join(f'"{name[:60]}"' for name in names)


def header_key(name: str | None) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name or "").casefold())


def read_table(
    path: Path, names: Collection[str] | None = None, *, encoding: str = UTF8, progress: Progress = silent
) -> Table:
    """The named columns (or all) of a CSV, TSV, workbook, Parquet or JSON Lines file. Absent ones are left out."""
    suffix = path.suffix.lower()
    notes: list[str] = []
    if path.exists() and not path.is_file():
        raise CaselinkError(f"{path} is a folder or a pipe. Name a file.")
    if not path.stat().st_size:
        raise CaselinkError(f"{path} is empty. Export it again.")
    progress("Reading", 0, 1)
    if suffix in _WORKBOOKS:
        sheets = grids.sheets(path)
        heads = {name: sheet.head(grids.HEADER_ROWS).rows() for name, sheet in sheets.items()}
        chosen, above, header = _find_header(path, heads, names)
        places = _locate(header, names, notes)
        frame = sheets.pop(chosen).slice(above)
        filled = frame.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
        cells = _pick(frame, places, above + 1).filter(filled)
        if others := [name for name, sheet in sheets.items() if sheet.height]:
            notes.append(f'Read the sheet "{chosen}" and not {quoted(others)}.')
    elif suffix == ".parquet" or suffix in _JSON:
        keys = {header_key(name) for name in names or ()}

        def wanted(name: str) -> bool:
            return names is None or header_key(name) in keys

        header, frame = grids.json_lines(path, wanted, progress) if suffix in _JSON else grids.parquet(path, wanted)
        cells = _pick(frame, _locate(frame.columns, names, notes), 1)
    else:
        separator, above, header = _find_header(path, grids.text_heads(path, encoding), names)
        rows = dropwhile(lambda row: row[0] <= above, grids.text_rows(path, encoding, separator, progress))
        cells = _match_cells(rows, header, _locate(header, names, notes))
    progress("Reading", 1, 1)
    return Table(path, cells, [name for name in header if name], notes)


def _find_header(
    path: Path, heads: Mapping[str, Sequence[Row]], names: Collection[str] | None
) -> tuple[str, int, list[str]]:
    """The separator or sheet, the rows down to the header, and the header: the first row with most of the names."""
    wanted = {header_key(name) for name in names or ()}

    def merit(row: Row) -> tuple[int, int]:
        keys = {header_key(cell) for cell in row}
        return len(keys & wanted), 0 if wanted and wanted <= keys else sum(key[:1].isalpha() for key in keys)

    rows = [(choice, number, row) for choice, head in heads.items() for number, row in enumerate(head, 1)]
    if not rows:
        raise CaselinkError(f"{path} has no rows. Export it again.")
    choice, number, row = max(rows, key=lambda entry: merit(entry[2]))
    if any("\x00" in (cell or "") for cell in row):
        raise CaselinkError(f"{path} has NUL characters in its header, as UTF-16 has. Save it as CSV in UTF-8.")
    return choice, number, [(cell or "").strip().removeprefix("\ufeff") for cell in row]


def _locate(header: list[str], names: Collection[str] | None, notes: list[str]) -> dict[str, int]:
    keys = [header_key(name) for name in header]
    places = {}
    for name in dict.fromkeys(filter(header_key, header) if names is None else names):
        exact = [place for place, heading in enumerate(header) if heading == name]
        if found := exact or [place for place, key in enumerate(keys) if key and key == header_key(name)]:
            places[name] = found[0]
            if len(found) > 1:
                notes.append(f'{len(found)} columns are headed "{name}": read the first.')
    return places


def _pick(frame: pl.DataFrame, places: dict[str, int], first_row: int) -> pl.DataFrame:
    numbers = pl.int_range(first_row, first_row + frame.height, eager=True).to_frame(ROW)
    columns = [frame.to_series(place).alias(name) for name, place in places.items()]
    return _trimmed(numbers.with_columns(pl.lit(None, pl.String).alias(FAULT), *columns))


def _match_cells(rows: Iterable[tuple[int, list[str]]], header: list[str], places: dict[str, int]) -> pl.DataFrame:
    width = len(header)
    named = max((place + 1 for place, name in enumerate(header) if name), default=0)
    pick = itemgetter(-2, -1, *places.values())

    def picked() -> Iterator[tuple[object, ...]]:
        for number, row in rows:
            fault = None
            if len(row) != width:
                if len(row) < named or "".join(row[named:]).strip():
                    fault = f"has {len(row)} cells where the header has {named}"
                row += [""] * (width - len(row))
            yield pick([*row, number, fault])

    schema = pl.Schema({ROW: pl.Int64, FAULT: pl.String, **dict.fromkeys(places, pl.String)})
    frames, remaining = [schema.to_frame()], picked()
    while flat := list(chain.from_iterable(islice(remaining, grids.BATCH_ROWS))):
        frames.append(_trimmed(pl.DataFrame({name: flat[n :: len(schema)] for n, name in enumerate(schema)}, schema)))
    return pl.concat(frames)


def _trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    trimmed = pl.exclude(ROW, FAULT).str.strip_chars(" \t\r\n\x00\xa0\u200b\u3000\ufeff")
    return frame.with_columns(pl.when(trimmed != "").then(trimmed))
