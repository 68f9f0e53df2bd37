"""Each file format as rows of text, before anything is known of headers."""

import codecs
import csv
import fnmatch
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, tzinfo
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import orjson
import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from caselink.files.lines import parse_lines
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.progress import Progress

LIST_SEPARATOR = "\x1e"
"""Stands between the items of a cell that was a list in Parquet or JSON."""
SEPARATORS = ",;\t|"
HEADER_ROWS = 50
"""The header is among this many first rows."""
BATCH_ROWS = 10_000
SHEET_CELLS = 50_000_000
_HEAD_CHARACTERS = 1 << 20

csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.EVENT_BYTES))


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """A text file whose faults of encoding are told in the user's terms."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise CaselinkError(
            f"{path} is not text in {encoding.removesuffix('-sig').upper()}. Save it as UTF-8, which Excel calls"
            ' "CSV UTF-8". For an export you can instead name its encoding, as in `--encoding cp1252` or `utf-16`.'
        ) from None


def text_heads(path: Path, encoding: str) -> dict[str, list[list[str]]]:
    """The first rows of a text file, as each possible separator would split them."""
    with open_text(path, encoding) as file:
        head = file.read(_HEAD_CHARACTERS)
    return {
        separator: list(
            islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True), HEADER_ROWS)
        )
        for separator in SEPARATORS
    }


def text_rows(path: Path, encoding: str, separator: str, progress: Progress) -> Iterator[tuple[int, list[str]]]:
    """Each row that isn't empty, with its number.

    Polars' own reader pads short rows and can't skip long ones, so a shifted row would go unnoticed.
    """
    size, number = path.stat().st_size, 0
    with open_text(path, encoding) as file:
        try:
            for number, row in enumerate(csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True), 1):
                if (row and row[0].strip()) or "".join(row).strip():
                    yield number, row
                if not number % BATCH_ROWS:
                    progress("Reading", file.buffer.tell(), size)
        except csv.Error as error:
            raise CaselinkError(
                f"{path}, row {number + 1}: a quotation mark is out of place or never closed, or a cell is too long"
                f" ({error}). The rows after it can't be told apart, so fix that row first."
            ) from None


def sheets(path: Path) -> dict[str, pl.DataFrame]:
    """Every sheet of a workbook. Dates come as ISO text, whichever date system the workbook uses."""
    import fastexcel

    _check_extent(path)
    try:
        book = fastexcel.read_excel(path.read_bytes())
        return {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise CaselinkError(f"{path} is not a workbook, or is damaged or has a password ({cause}).") from None


def _check_extent(path: Path) -> None:
    """A sheet is loaded as a whole rectangle, so one stray cell in a far corner could take all the memory."""
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            if corner and (xl_cell_to_rowcol(f"{corner[1].decode()}1")[1] + 1) * int(corner[2]) > SHEET_CELLS:
                raise CaselinkError(
                    f"{path} has a sheet that reaches {corner[1].decode()}{int(corner[2])}, which is over the limit of"
                    f" {SHEET_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
                )


def parquet(path: Path, wanted: Callable[[str], bool]) -> tuple[list[str], pl.DataFrame]:
    """A Parquet file's header, with `outer.inner` for nested columns, and the wanted columns."""
    try:
        frame = pl.scan_parquet(path, glob=False)
        while nested := [name for name, kind in frame.collect_schema().items() if kind == pl.Struct]:
            frame = frame.unnest(nested, separator=".")
        kinds = frame.collect_schema()
        return kinds.names(), frame.select(
            _as_text(pl.col(n), kind) for n, kind in kinds.items() if wanted(n)
        ).collect()
    except pl.exceptions.PolarsError as error:
        raise CaselinkError(f"{path} is not a Parquet file, or is damaged ({error}).") from None


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join(LIST_SEPARATOR)
    if kind.is_nested() or kind in (pl.Binary, pl.Duration):  # A geometry, say: no profile can use it.
        return pl.when(False).then(pl.lit("")).alias(column.meta.output_name())
    return column.cast(pl.String)


def json_lines(path: Path, wanted: Callable[[str], bool], progress: Progress) -> tuple[list[str], pl.DataFrame]:
    """As `parquet`, with a column for every key."""
    records = parse_lines(path, _record, UTC, progress)
    header: dict[str, None] = {}
    frames = [pl.DataFrame()]
    while batch := list(islice(records, BATCH_ROWS)):
        header |= dict.fromkeys(chain.from_iterable(batch))
        # The nameless column keeps the count of rows that have no wanted key.
        columns = {key: [_text(record.get(key)) for record in batch] for key in ("", *filter(wanted, header))}
        frames.append(pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)))
    return list(header), pl.concat(frames, how="diagonal")


def _record(line: bytes, _: tzinfo) -> dict[str, Any]:
    try:
        fields = orjson.loads(line.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise EventError(None, f"the line is not JSON in UTF-8: {error.msg}") from None
    if not isinstance(fields, dict):
        raise EventError(None, "the line is not a JSON object")
    while dict in map(type, fields.values()):
        nested = {key: fields.pop(key) for key in list(fields) if isinstance(fields[key], dict)}
        fields |= {f"{outer}.{inner}": value for outer, within in nested.items() for inner, value in within.items()}
    return fields


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return (
        LIST_SEPARATOR.join(str(item) for item in value if item is not None) if isinstance(value, list) else str(value)
    )
