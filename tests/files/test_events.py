import json
import subprocess
import sys
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from caselink.files.events import iter_reports, read_bookings, read_feature_map, read_reports, read_verdicts
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError

CHARGES = "person_id,booking_id,booked_at,age,level,category\n"


def report(report_id, **fields):
    return {"report_id": report_id, "occurred_from": "2024-01-31T10:00", "behaviours": []} | fields


def booking(person_id, booking_id, **fields):
    charges = [{"level": 1, "category": "theft"}]
    return {"person_id": person_id, "booking_id": booking_id, "booked_at": "2024-01-31", "charges": charges} | fields


@pytest.fixture
def saved(tmp_path):
    def save(content, name="events.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(event) + "\n" for event in content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def test_a_correction_takes_the_place_of_the_first_version(saved):
    reports = read_reports(saved([report("a"), report("b"), report("a", behaviours=["pried"])]))
    assert [(each.report_id, each.behaviours) for each in reports] == [("a", ["pried"]), ("b", [])]


def test_an_erasure_holds_in_any_order_until_a_restore(saved):
    events = [report("a"), *({"report_id": name, "deleted": True} for name in "abc"), report("b")]
    path = saved([*events, report("c", restore=True), report("c", behaviours=["pried"])])
    assert [(each.report_id, each.behaviours) for each in read_reports(path)] == [("c", ["pried"])]
    assert [event.report_id for event in iter_reports(path)] == list("aabcbcc")


def test_a_persons_later_bookings_outlive_their_erasure(saved):
    events = [booking("p", "1"), booking("q", "1"), booking("q", "2"), {"person_id": "p", "deleted": True}]
    events += [{"person_id": "q", "booking_id": "1", "deleted": True}, booking("p", "1"), booking("p", "2")]
    assert [(each.person_id, each.booking_id) for each in read_bookings(saved(events))] == [("q", "2"), ("p", "2")]


def test_the_last_verdict_on_a_pair_counts_either_way_round(saved):
    verdict = {"report_id": "a", "candidate_id": "b", "verdict": "linked", "reason": "", "analyst": "analyst-1"}
    path = saved([verdict, verdict | {"report_id": "b", "candidate_id": "a", "verdict": "unlinked"}])
    assert [each.verdict for each in read_verdicts(path)] == ["unlinked"]


def test_marks_line_ends_and_blank_lines_change_nothing(saved):
    lines = [json.dumps(report(name)) for name in "ab"]
    untidy = saved(f"\ufeff\r\n{lines[0]}\r\n  \n{lines[1]}", "untidy.jsonl")
    assert read_reports(untidy) == read_reports(saved([report("a"), report("b")]))


def test_times_without_an_offset_are_in_the_zone(saved):
    zone = ZoneInfo("America/Chicago")
    assert read_reports(saved([report("a")]), zone)[0].occurred_from == datetime(2024, 1, 31, 16, tzinfo=UTC)
    table = saved(CHARGES + "p,1,2024-01-31,30,1,theft\n", "charges.csv")
    assert read_bookings(table, zone)[0].booked_at == datetime(2024, 1, 31, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([report("a"), report("b", lat=91, lon=0)], r"events.jsonl, line 2: lat: .*90"),
        (json.dumps([report("a")], indent=1), "line 1: this is one JSON document"),
        (json.dumps(report("a")) + "\r" + json.dumps(report("b")), "carriage return"),
        (json.dumps(report("a")).encode("utf-16"), "not JSON in UTF-8"),
        ("// exported\n", "comment"),
        ([report("a", details={"text": "x" * limits.EVENT_BYTES})], "over the limit"),
    ],
    ids=["field", "array", "mac", "utf-16", "comment", "long"],
)
def test_a_fault_is_placed_and_explained(saved, content, message):
    with pytest.raises(CaselinkError, match=message):
        read_reports(saved(content))


def test_an_export_given_as_reports_points_to_import(saved):
    with pytest.raises(CaselinkError, match="caselink import"):
        read_reports(saved("id,date\n", "export.csv"))


def test_json_lines_are_read_without_polars(saved):
    script = "import sys, pathlib, caselink.files.events as e; e.read_reports(pathlib.Path(sys.argv[1]))"
    script += "; sys.exit('polars' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, saved([report("a")])], check=True)


def test_identical_charges_are_separate_counts_in_file_order(saved):
    rows = "q,2,2024-02-01,30,2,drug\np,1,2024-01-31,,1,theft\nq,2,2024-02-01,30,2,drug\nq,2,2024-02-01,30,1,arson\n"
    bookings = read_bookings(saved(CHARGES + rows, "charges.CSV"))
    assert [(each.person_id, each.age, [charge.category for charge in each.charges]) for each in bookings] == [
        ("q", 30, ["drug", "drug", "arson"]),
        ("p", None, ["theft"]),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p,2,2024-01-31,30,4,theft", 'row 3: "level" is "4"'),
        ("p,2,01/02/2024,30,1,theft", "row 3: .* day-first or month-first"),
        ("p,2,2024-01-31,old,1,theft", 'row 3: "age" is "old"'),
        ("p,1,2024-02-01,30,1,theft", 'row 3: "booked_at" .* differs from another row'),
    ],
)
def test_a_faulty_charge_stops_the_reading(saved, row, message):
    with pytest.raises(CaselinkError, match=message):
        read_bookings(saved(f"{CHARGES}p,1,2024-01-31,30,1,theft\n{row}\n", "charges.csv"))


def test_a_feature_map_is_read_as_a_spreadsheet_saves_it(saved):
    path = saved("\ufeffOur groups\r\n\r\nGroup;Behavior\r\nentry; 0344\r\n;\r\nentry;pried\r\n", "map.csv")
    assert read_feature_map(path) == {"0344": "entry", "pried": "entry"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("behaviour,group\na,x\na,y\n", "row 3: .* one group"),
        ("behaviour,group\na,\n", 'row 2: "group" is empty'),
        ("behaviour,group\na,b,c\n", "row 2: has 3 cells"),
        ("a,x\nb,y\n", 'no column "behaviour", "group"'),
        ("behaviour,group\n", "no rows"),
    ],
)
def test_a_faulty_feature_map_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(CaselinkError, match=message):
        read_feature_map(saved(text, "map.csv"))
