"""CSV and xlsx in which text is never a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from caselink.files.writing import replacing

Cell = str | float | datetime | None

SHEET_ROWS = 1_048_576
# Where Excel's separator is the semicolon, it starts a new cell at one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠]|[\t\r])")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run gets an apostrophe before it."""
    with replacing(path) as file:
        _write_csv(file, header, rows)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """What `write_csv` would write, for a download."""
    file = io.BytesIO()
    _write_csv(file, header, rows)
    return file.getvalue()


def _write_csv(file: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def write_xlsx(path: Path, title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A workbook with typed cells. Rows that don't fit one sheet go on to the next."""
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm"}
    with replacing(path) as file, xlsxwriter.Workbook(file, options | {"use_zip64": True}) as book:
        bold = book.add_format({"bold": True})

        def add_sheet() -> xlsxwriter.worksheet.Worksheet:
            count = len(book.worksheets())
            sheet = book.add_worksheet(f"{title} {count + 1}" if count else title)
            # Left to itself, `write` makes formulas and links out of text.
            sheet.add_write_handler(str, lambda target, *cell: target.write_string(*cell))
            sheet.set_column(0, len(header) - 1, 18)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, SHEET_ROWS - 1, len(header) - 1)
            sheet.write_row(0, 0, header, bold)
            return sheet

        sheet, number = add_sheet(), 0
        for row in rows:
            if (number := number + 1) == SHEET_ROWS:
                sheet, number = add_sheet(), 1
            for column, cell in enumerate(row):
                sheet.write(number, column, _plain(cell))


def _plain(cell: Cell) -> Cell:
    """XlsxWriter takes text between <r> and </r> for XML of its own making, and would write it unescaped."""
    return f"{cell} " if isinstance(cell, str) and cell.endswith("</r>") else cell
