import csv
import json
from datetime import datetime

import openpyxl
import pytest

from caselink.files import spreadsheets
from caselink.files.results import write_results
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.findings import Candidate, Contribution, Finding

HOSTILE = ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "{=A1}", "https://example.org", "<r><f>1</f></r>", "007"]


def report(report_id, **fields):
    return Report(report_id=report_id, occurred_from="2024-01-31T22:15-08:00", **{"behaviours": []} | fields)


REPORTS = {
    "007": report("007", lat=34.1, lon=-118.2, behaviours=["1607", "9"], behaviour_names={"1607": "Pried"}),
    "=old": report("=old", lat=34.2, lon=-118.3, details={"Address": "Café Row"}),
    "nowhere": report("nowhere"),
}
PARTS = [
    Contribution(evidence="base_rate", label="Most pairs are unlinked", log_odds=-5),
    Contribution(evidence="time_gap", label="3 days apart", log_odds=-0.5),
    Contribution(evidence="behaviour", label="Pried (1607)", log_odds=4),
]
CANDIDATES = [
    Candidate(report_id="=old", score=-1.5, probability=None, distance_km=14.4, gap_days=3, explanation=PARTS),
    Candidate(report_id="nowhere", score=-7, probability=None),
]
FINDINGS = [Finding(report_id="007", model_version="m", candidates=CANDIDATES)]


def test_json_lines_read_back_as_the_findings(tmp_path):
    write_results(path := tmp_path / "out.jsonl", FINDINGS, {})
    assert [Finding.model_validate_json(line) for line in path.read_text().splitlines()] == FINDINGS


def test_csv_has_a_row_for_each_candidate_with_both_reports(tmp_path):
    write_results(path := tmp_path / "out.CSV", FINDINGS, REPORTS)
    first, second = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert (first["candidate_id"], first["score"], first["report_lon"]) == ("'=old", "-1.5", "-118.2")
    assert first["why"] == "Pried (1607) [+4.0] | 3 days apart [-0.5]"
    assert (first["report_behaviours"], first["candidate_details"]) == ("Pried (1607) | 9", "Address: Café Row")
    assert (second["rank"], second["candidate_lat"]) == ("2", "")


def test_xlsx_has_typed_cells_and_local_times(tmp_path):
    write_results(path := tmp_path / "out.xlsx", FINDINGS, REPORTS)
    header, first, _ = openpyxl.load_workbook(path).active.values
    row = dict(zip(header, first, strict=True))
    assert (row["report_id"], row["score"], row["probability"]) == ("007", -1.5, None)
    assert row["report_occurred_from"] == datetime(2024, 1, 31, 22, 15)


def test_text_is_never_a_formula_in_csv():
    texts = [*HOSTILE, "a;=1", 'a;"=1']
    lines = spreadsheets.csv_bytes(["=head"], [[text] for text in texts]).decode("utf-8-sig").splitlines()
    for separator in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert len(cells) > len(texts)
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_text_stays_text_in_xlsx_and_spills_to_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 7)
    spreadsheets.write_xlsx(path := tmp_path / "out.xlsx", "Leads", ["text"], [[text] for text in HOSTILE])
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for (cell,) in sheet.iter_rows(min_row=2)]
    assert book.sheetnames == ["Leads", "Leads 2"]
    assert [(cell.value.rstrip(), cell.data_type, cell.hyperlink) for cell in cells] == [
        (t, "s", None) for t in HOSTILE
    ]


def test_geojson_has_lines_and_points_in_longitude_then_latitude(tmp_path):
    write_results(path := tmp_path / "out.geojson", FINDINGS, REPORTS)
    features = json.loads(path.read_text())["features"]
    assert [(feature["properties"]["kind"], feature["geometry"]) for feature in features] == [
        ("lead", {"type": "LineString", "coordinates": [[-118.3, 34.2], [-118.2, 34.1]]}),
        ("lead", None),
        ("report", {"type": "Point", "coordinates": [-118.3, 34.2]}),
        ("report", {"type": "Point", "coordinates": [-118.2, 34.1]}),
        ("report", None),
    ]


@pytest.mark.parametrize(("name", "message"), [("out.geojson", "unnamed grid"), ("out.shp", ".geojson")])
def test_what_cant_be_written_is_refused(tmp_path, name, message):
    with pytest.raises(CaselinkError, match=message):
        write_results(tmp_path / name, [], {"a": report("a", x=1, y=2)})
    assert not list(tmp_path.iterdir())
