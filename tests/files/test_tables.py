import csv
import io
import tempfile
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.files.tables import FAULT, ROW, read_table
from caselink.schemas.errors import CaselinkError

cell = st.text('ab,;|\t"\n é', max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(cell, cell, cell), max_size=4),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Crimes, by area; 2024\n\n", "sep=;\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_dialect_gives_back_the_cells(rows, separator, end, title, encoding):
    text = io.StringIO(title, newline="")
    text.seek(len(title))
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([("REPORT_NO", "Other", "when "), *rows])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(text.getvalue().encode(encoding))
        cells = read_table(path, ["When", "Report No"]).cells
    assert cells.select("Report No", "When", FAULT).rows() == [(first, last, None) for first, _, last in rows]


def test_shifted_rows_are_marked_and_numbered_as_a_spreadsheet_would(tmp_path):
    (path := tmp_path / "table.csv").write_text('a,b\n"1\n1",2\n\n1,2,3\n1\n1,2,,\n')
    assert read_table(path, ["a"]).cells.select(ROW, FAULT).rows() == [
        (2, None),
        (4, "has 3 cells where the header has 2"),
        (5, "has 1 cells where the header has 2"),
        (6, None),
    ]


def test_a_repeated_heading_is_noted(tmp_path):
    (path := tmp_path / "table.csv").write_text("a,a\n1,2\n")
    table = read_table(path, ["a"])
    assert (table.cells["a"].to_list(), table.notes) == (["1"], ['2 columns are headed "a": read the first.'])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b'a,b\n1,2\n"3,4\n5,"6"\n', "row 3: a quotation mark"),
        ("t.csv", "a,b\né,2\n".encode("cp1252"), "not text in UTF-8.*--encoding"),
        ("t.csv", "a,b\n1,2\n".encode("utf-16"), "not text in UTF-8"),
        ("t.csv", "a,b\n1,2\n".encode("utf-16-le"), "UTF-16"),
        ("t.csv", b"", "is empty"),
        ("t.xlsx", b"a,b\n", "not a workbook"),
        ("t.parquet", b"a,b\n", "not a Parquet file"),
        ("t.jsonl", b'{"a": 1}\n2\n', "line 2: .* not a JSON object"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CaselinkError, match=message):
        read_table(tmp_path / name, ["a", "b"])


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "table.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD4000", "stray")
    with pytest.raises(CaselinkError, match="reaches XFD4000"):
        read_table(path)
