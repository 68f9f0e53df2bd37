import csv
import io
from datetime import date, time

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.files.importing import reports
from caselink.files.importing.profile import load_profile
from caselink.files.importing.run import import_export
from caselink.schemas.errors import CaselinkError

PROFILE = """
id = "id"
occurred_from = ["date", "time"]
reported_at = "reported"
details = ["note"]
place = { lat = "lat", lon = "lon" }
behaviours = { column = "mo", separator = ";" }
labels = { column = "offender", separator = ";" }
"""
HEADER = ("id", "date", "time", "reported", "lat", "lon", "mo", "offender", "note", "secret")
USUAL = dict(zip(HEADER, ("", "2024-01-31", "10:00", "2024-02-01", "51.5", "-0.1", "pried", "", "", "x"), strict=True))


def export(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, HEADER)
    writer.writeheader()
    writer.writerows(USUAL | row for row in rows)
    return text.getvalue()


def test_reports_come_in_order_of_reported_date_then_occurrence(run):
    rows = [{"id": "a", "reported": "2024-02-02", "time": "01:00"}, {"id": "b"}, {"id": "c", "time": "09:00"}]
    assert [each.report_id for each in run(export(*rows), PROFILE).events] == ["c", "b", "a"]


def test_every_row_is_accounted_for(run):
    rows = [{"id": "a"}, {"id": "a"}, {"id": "b", "date": "=soon"}, {"id": "2.00815E+08"}, {"id": "c", "reported": "x"}]
    imported = run(export(*rows) + "Total,5\n", PROFILE)
    assert str(imported.summary).startswith("6 rows read: 2 kept, 1 merged, 3 refused.")
    refused = imported.problems("refused")
    assert [(each["row"], each["column"], each["id"]) for each in refused] == [
        ("4", "date", "b"),
        ("5", "id", "2.00815E+08"),
        ("7", "", "Total"),
    ]
    assert (refused[0]["value"], "secret" in refused[0], imported["c"].reported_at) == ("'=soon", False, None)


def test_rows_with_one_id_merge_unless_they_are_different_crimes(run):
    rows = [
        {"id": "a", "offender": "1", "note": "van"},
        {"id": "a", "mo": "smashed", "note": "car", "lat": "", "lon": ""},
    ]
    imported = run(export(*rows, {"id": "a", "mo": "arson", "date": "2023-01-01", "reported": "2023-01-01"}), PROFILE)
    merged = imported["a"]
    assert (merged.behaviours, merged.offenders, merged.lat) == (["pried", "smashed"], ["1"], 51.5)
    assert merged.details == {"note": "car | van"}
    assert "different time or place" in imported.problems("refused")[0]["reason"]


def test_ids_saved_as_numbers_are_restored(run):
    ids = ["10304468", "10304469.0", "10,304,470", "1.0304471E+07", '="010304472"', "12E34"]
    imported = run(export(*({"id": each} for each in ids)), "id_digits = 9\n" + PROFILE)
    assert [each.report_id for each in imported.events] == [f"0103044{n}" for n in range(68, 73)] + ["12E34"]


def test_rows_without_ids_stay_separate_and_keep_their_ids_next_week(run):
    this_week = run(export({}, {}, {"id": "n/a"}), PROFILE).content.splitlines()
    next_week = run(export({"mo": "smashed"}, {}, {}, {}, {}), PROFILE).content.splitlines()
    assert (len(this_week), len(next_week)) == (3, 5)
    assert set(this_week) < set(next_week)


def test_one_time_and_place_is_one_incident_unless_either_is_vague(run):
    rows = [
        {"id": "a"},
        {"id": "b"},
        {"id": "c", "time": "10:05"},
        {"id": "d", "time": ""},
        {"id": "e", "lat": "0", "lon": "0"},
    ]
    a, b, c, d, e = (run(export(*rows), PROFILE)[name].incident_id for name in "abcde")
    assert (a == b != c, d, e) == (True, None, None)


def test_unknown_offenders_are_not_labels(run):
    rows = [{"id": "a", "offender": "7.0; Smith"}, {"id": "b", "offender": "UNKNOWN;0"}]
    assert [each.offenders for each in run(export(*rows), PROFILE).events] == [["7", "Smith"], []]


def test_what_is_too_large_costs_the_field_or_the_row(run):
    rows = [{"id": "a", "note": "x" * 40_000, "mo": "y" * 300}, {"id": "b", "mo": ";".join(map(str, range(2_001)))}]
    imported = run(export(*rows, {"id": "c" * 300}), PROFILE)
    assert (imported["a"].details, imported["a"].behaviours, imported.summary.refused) == ({}, [], 2)


row = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["", "a", "b", '"\\', "é"]),
        "time": st.sampled_from(["", "10:00", "11:00"]),
        "reported": st.sampled_from(["", "2024-02-01", "2024-02-02"]),
        "lat": st.sampled_from(["", "51.5", "51.6"]),
        "mo": st.text('ab;"\\', max_size=4),
        "offender": st.text("ab;", max_size=3),
        "note": st.text(st.characters(codec="utf-8"), max_size=4),
    }
)


@settings(max_examples=15)
@given(st.lists(row, min_size=1, max_size=8).flatmap(lambda rows: st.tuples(st.just(rows), st.permutations(rows))))
def test_shuffling_changes_nothing_and_lines_are_canonical(run, orders):
    first, second = (run(export(*rows), PROFILE) for rows in orders)
    assert first.content == second.content == b"".join(each.to_json() + b"\n" for each in first.events)


def test_a_report_doesnt_depend_on_its_batch(run, monkeypatch):
    rows = export(*({"id": f"r{n}", "mo": f"m{n};m{n + 1}", "offender": f"o{n}"} for n in range(5)))
    whole = run(rows, PROFILE).content
    monkeypatch.setattr(reports, "_SLICE", 2)
    assert run(rows, PROFILE).content == whole


def test_every_format_gives_the_same_reports(run, tmp_path):
    text = export({"id": "7", "mo": "pried;smashed", "note": "café"})
    expected = run(text, PROFILE).content
    typed = dict(zip(HEADER, (7, date(2024, 1, 31), time(10), date(2024, 2, 1), 51.5, -0.1), strict=False))
    frame = pl.DataFrame(
        [typed | {"mo": ["pried", "smashed"], "offender": None, "note": "café", "more": {"a": b"1".hex()}}]
    )
    frame.write_parquet(tmp_path / "e.parquet")
    frame.write_ndjson(tmp_path / "e.jsonl")
    (tmp_path / "e.tsv").write_text(text.replace(",", "\t"), encoding="utf-8")
    with xlsxwriter.Workbook(tmp_path / "e.XLSX", {"date_1904": True, "default_date_format": "d/m/yy h:mm"}) as book:
        book.add_worksheet("Notes").write("A1", "About this export")
        sheet = book.add_worksheet("Crimes")
        sheet.write_row("B3", HEADER)
        sheet.write_row("B5", [*typed.values(), "pried;smashed", None, "café"])
    for name in ("e.parquet", "e.jsonl", "e.tsv", "e.XLSX"):
        assert run(tmp_path / name, PROFILE).content == expected, name
    for encoding in ("cp1252", "utf-16"):
        assert run(text.encode(encoding), PROFILE, encoding=encoding).content == expected


def test_a_failed_import_keeps_the_last_output_and_a_clean_one_clears_old_refusals(run):
    imported = run(export({"id": "a"}, {"date": "x"}), PROFILE)
    source, profile = imported.out.with_name("export.csv"), load_profile(imported.out.with_name("profile.toml"))
    source.write_text(export({"date": "x"}))
    with pytest.raises(CaselinkError, match=r'No row could be imported.*row 2: "date" is "x"'):
        import_export(source, profile, imported.out)
    assert imported.out.read_bytes() == imported.content
    source.write_text(export({"id": "a"}))
    import_export(source, profile, imported.out)
    assert not imported.out.with_name("out.refused.csv").exists()
