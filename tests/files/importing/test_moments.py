from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caselink.schemas.errors import CaselinkError
from caselink.schemas.times import read_time

ONE = 'id = "id"\noccurred_from = "date"\n'
TWO = 'id = "id"\noccurred_from = ["date", "time"]\n'
DAY_FIRST, MONTH_FIRST = 'date_order = "day-first"\n', 'date_order = "month-first"\n'


def export(*cells, header="date"):
    return f"id|{header}\n" + "".join(f"{number}|{cell}\n" for number, cell in enumerate(cells))


def windows(imported):
    ordered = sorted(imported.events, key=lambda report: int(report.report_id))
    return [tuple(time and time.isoformat() for time in (each.occurred_from, each.occurred_to)) for each in ordered]


def test_every_spelling_of_a_date_is_that_day(run):
    days = ["2024-01-31", "2024/1/31", "20240131", "31/01/2024", "31.1.24", "31-Jan-24", "Wed, 31st January 2024"]
    days += ["Jan 31, 2024", "2024 Jan 31 12:00:00 AM", "45322", "45322.0", "2024-01-31 00:00:00", "３１/01/2024"]
    expected = ("2024-01-31T00:00:00+00:00", "2024-01-31T23:59:59+00:00")
    assert windows(run(export(*days), ONE + DAY_FIRST)) == [expected] * len(days)


def test_every_spelling_of_a_moment_is_that_moment(run):
    moments = ["2024-01-31T22:30", "1/31/2024 10:30 pm", "31 Jan 2024, 22.30", "45322,9375", "2024-01-31 22:30:00.250"]
    assert windows(run(export(*moments), ONE + MONTH_FIRST)) == [("2024-01-31T22:30:00+00:00", None)] * len(moments)


def test_a_time_in_its_own_column(run):
    times = {"100": "01:00", "1": "00:01", "0": "00:00", "2230.0": "22:30", "9:05:00": "09:05", "12:15 AM": "00:15"}
    times |= {"0,125": "03:00", "1899-12-31 07:45:00": "07:45", "1,230": "12:30", "22.30": "22:30", "3 p.m.": "15:00"}
    imported = run(export(*(f"2024-01-31 00:00|{time}" for time in times), header="date|time"), TWO)
    assert windows(imported) == [(f"2024-01-31T{time}:00+00:00", None) for time in times.values()]


def test_24_00_ends_the_day_and_a_bad_time_leaves_the_whole_day(run):
    imported = run(export("2024-01-31|24:00:00", "2024-01-31|2575", "2024-01-31|", header="date|time"), TWO)
    day = ("2024-01-31T00:00:00+00:00", "2024-01-31T23:59:59+00:00")
    assert windows(imported) == [("2024-02-01T00:00:00+00:00", None), day, day]
    assert [(each["row"], each["value"]) for each in imported.problems("warnings")] == [("3", "2575")]


def test_a_month_is_a_window_even_after_excel_made_it_a_date(run):
    february = ("2024-02-01T00:00:00+00:00", "2024-02-29T23:59:59+00:00")
    assert windows(run(export("2024-02", "02/2024", "February 2024"), ONE)) == [february] * 3
    for first_day in ("01/02/2024", "2/1/2024"):
        assert windows(run(export("Feb-24", first_day, "45323"), ONE + 'precision = "month"')) == [february] * 3


def test_a_written_offset_beats_the_zone(run):
    imported = run(
        export("2024-07-01T10:00Z", "2024-07-01 10:00-0330", "2024-07-01 10:00"), ONE + 'zone = "Europe/London"'
    )
    assert [start[-6:] for start, _ in windows(imported)] == ["+00:00", "-03:30", "+01:00"]


@settings(max_examples=15)
@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), max_size=20),
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]),
)
def test_local_times_agree_with_the_event_schema(run, moments, zone):
    texts = [moment.isoformat(timespec="seconds") for moment in moments] + ["2024-03-10T02:30", "2024-11-03T01:30"]
    expected = [(read_time(text, ZoneInfo(zone)).isoformat(), None) for text in texts]
    assert windows(run(export(*texts), f'{ONE}zone = "{zone}"')) == expected


def test_the_profile_settles_the_order(run):
    assert windows(run(export("01/02/2024"), ONE + DAY_FIRST))[0][0].startswith("2024-02-01")
    assert windows(run(export("01/02/2024"), ONE + MONTH_FIRST))[0][0].startswith("2024-01-02")


@pytest.mark.parametrize(
    ("dates", "order", "message"),
    [
        (["13/02/2024", "01/02/2024"], "", 'row 3: "date" is "01/02/2024", which could be day-first or month-first'),
        (["01/02/2024", "13/02/2024"], MONTH_FIRST, "row 3: .* is day-first, but the profile says month-first"),
        (["01/20/2024", "13/02/2024", "14/02/2024"], MONTH_FIRST, "is day-first, but"),
        (["03.02.2024"], MONTH_FIRST, "the dots of a day-first date"),
    ],
)
def test_doubt_about_the_order_stops_the_import(run, dates, order, message):
    with pytest.raises(CaselinkError, match=message):
        run(export(*dates), ONE + order)


def test_an_impossible_date_costs_its_row_alone(run):
    imported = run(
        export("01/20/2024", "20/01/2024", "13/31/2024", "01/01/1018", "Jul-18", "2024", "n/a"), ONE + MONTH_FIRST
    )
    assert [each["row"] for each in imported.problems("refused")] == list("345678")
    assert "not a date in month-first order" in imported.problems("refused")[1]["reason"]


def test_an_end_before_the_start_costs_the_end(run):
    rows = export("2024-01-31 10:00|2024-01-30", "2024-01-31 10:00|2024-01-31", header="date|until")
    imported = run(rows, ONE + 'occurred_to = "until"')
    assert [end for _, end in windows(imported)] == [None, "2024-01-31T23:59:59+00:00"]
    assert imported.summary.lost_fields == 1
