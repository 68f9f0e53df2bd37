"""Each file format as rows of text, before anything is known of headers."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from caselink.files.lines import parse_lines
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError, EventError

LIST_SEPARATOR = "\x1e"
"""Stands between the items of a cell that was a list in Parquet or JSON."""
SEPARATORS = ",;\t|"
HEADER_ROWS = 50
"""The header is among this many first rows."""
_HEAD_CHARACTERS = 1 << 20

csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.EVENT_BYTES))


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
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


def text_rows(path: Path, encoding: str, separator: str, size: int) -> Iterator[tuple[list[list[str]], int]]:
    """Batches of rows, each with the bytes read so far.

    Polars' own reader pads short rows and can't skip long ones, so a shifted row would go unnoticed.
    """
    with open_text(path, encoding) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        done = 0
        while True:
            rows: list[list[str]] = []
            try:
                rows.extend(islice(reader, size))
            except csv.Error as error:
                raise CaselinkError(
                    f"{path}, row {done + len(rows) + 1}: a quotation mark is out of place or never closed, or a cell"
                    f" is too long ({error}). The rows after it can't be told apart, so fix that row first."
                ) from None
            if not rows:
                return
            done += len(rows)
            yield rows, file.buffer.tell()


def sheets(path: Path) -> dict[str, pl.DataFrame]:
    """Every sheet of a workbook. Dates come as ISO text, whichever date system the workbook uses."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        return {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise CaselinkError(f"{path} is not a workbook, or is damaged or has a password ({cause}).") from None


def parquet(path: Path) -> pl.DataFrame:
    """A Parquet file."""
    try:
        with path.open("rb") as file:
            frame = pl.read_parquet(file)
    except pl.exceptions.PolarsError as error:
        raise CaselinkError(f"{path} is not a Parquet file, or is damaged ({error}).") from None
    while nested := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    return frame.select(_as_text(pl.col(name), kind) for name, kind in frame.schema.items())


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join(LIST_SEPARATOR)
    if kind.is_nested() or kind in (pl.Binary, pl.Duration):  # A geometry, say: no profile can use it.
        return pl.when(False).then(pl.lit("")).alias(column.meta.output_name())
    return column.cast(pl.String)


def json_lines(path: Path, size: int) -> pl.DataFrame:
    """A JSON Lines file, with a column for every key and `outer.inner` for nested ones."""
    records = parse_lines(path, _record, UTC)
    frames = [pl.DataFrame()]
    while batch := list(islice(records, size)):
        frames.append(pl.from_dicts(batch, schema={key: pl.String for record in batch for key in record}))
    return pl.concat(frames, how="diagonal")


def _record(line: bytes, _: tzinfo) -> dict[str, str | None]:
    try:
        fields = orjson.loads(line.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise EventError(None, f"the line is not JSON in UTF-8: {error.msg}") from None
    if not isinstance(fields, dict):
        raise EventError(None, "the line is not a JSON object")
    return dict(_flatten(fields, "", limits.DETAILS_DEPTH)) or {"": None}


def _flatten(fields: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str | None]]:
    for key, value in fields.items():
        if isinstance(value, dict) and depth:
            yield from _flatten(value, f"{prefix}{key}.", depth - 1)
        elif isinstance(value, list):
            yield prefix + key, LIST_SEPARATOR.join(str(item) for item in value if item is not None)
        else:
            yield prefix + key, None if value is None else str(value)
