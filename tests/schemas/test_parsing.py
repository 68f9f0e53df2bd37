import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caselink.schemas import limits
from caselink.schemas.errors import EventError
from caselink.schemas.events import Report, ReportErasure
from caselink.schemas.parsing import parse_booking, parse_report, parse_verdict

LONDON = ZoneInfo("Europe/London")
REPORT = {"report_id": "r", "occurred_from": "2024-07-01T10:00", "behaviours": []}


def parsed(zone=UTC, **fields):
    return parse_report(json.dumps(REPORT | fields).encode(), zone)


def test_a_date_is_that_whole_day_in_the_zone():
    report = parsed(LONDON, occurred_from="2024-03-31")  # The clocks go forward.
    assert report.occurred_from == datetime(2024, 3, 31, tzinfo=UTC)
    assert report.occurred_to - report.occurred_from == timedelta(hours=23, seconds=-1)


def test_a_time_is_in_the_zone_unless_it_has_an_offset():
    assert parsed(LONDON).occurred_from == datetime(2024, 7, 1, 9, tzinfo=UTC)
    assert parsed(LONDON, occurred_from="2024-07-01 10:00z").occurred_from == datetime(2024, 7, 1, 10, tzinfo=UTC)


def test_other_spellings_keep_the_place_and_zero_zero_is_no_place():
    assert parsed(Latitude="51.5", lng=-0.1, offenders=None, source="x", reported_by="y") == parsed(lat=51.5, lon=-0.1)
    assert parsed(lat=0, lon=0).place_kind is None and parsed(x=0, y=0).place_kind == "metres"


def test_deleted_makes_an_erasure():
    assert parsed(deleted=True) == ReportErasure(report_id="r", deleted=True)
    assert isinstance(parsed(deleted=False), Report)


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"occurred_from": "2023-02-29"}, "occurred_from", "not a real ISO 8601"),
        ({"occurred_from": 1719828000}, "occurred_from", "not a real ISO 8601"),
        ({"occurred_from": "0001-01-01"}, "occurred_from", "outside the years"),
        ({"occurred_to": "2024-06-30"}, "occurred_to", "before occurred_from"),
        ({"lat": 51.5}, "lon", "is missing"),
        ({"lattitude": 51.5, "longtitude": 0}, "lat", "nearly its name"),
        ({"offender": ["secret"]}, "offenders", "nearly its name"),
        ({"lat": 91, "lon": 0}, "lat", "90"),
        ({"lat": True, "lon": 0}, "lat", "should be a number"),
        ({"lat": "NaN", "lon": 0}, "lat", "finite"),
        ({"lat": 1, "latitude": 2, "lon": 0}, "lat", "given twice"),
        ({"lat": 1, "lon": 1, "x": 1, "y": 1}, "x", "not both"),
        ({"behaviours": "secret"}, "behaviours", "list"),
        ({"behaviours": ["a"] * (limits.BEHAVIOURS + 1)}, "behaviours", "at most 2000"),
        ({"behaviour_names": {"secret": []}}, "behaviour_names", "string"),
        ({"details": json.loads('{"secret":' * 17 + "1" + "}" * 17)}, "details", "more than 16 deep"),
        ({"details": {"a": "secret" * 50_000}}, None, "over the limit"),
        ({"report_id": " "}, "report_id", "at least 1"),
        ({"deleted": "yes please"}, "deleted", "True"),
    ],
)
def test_a_fault_names_its_field_and_cause_but_never_the_content(fields, field, cause):
    with pytest.raises(EventError, match=cause) as caught:
        parsed(**fields)
    assert caught.value.field == field and "secret" not in str(caught.value)


moments = st.datetimes(datetime(1799, 12, 30), datetime(2201, 1, 2), timezones=st.none() | st.timezones())
times = moments.map(datetime.isoformat) | st.dates().map(str)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | times,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@given(times, st.dictionaries(st.sampled_from(sorted(Report.model_fields)), anything, max_size=2), st.timezones())
def test_whatever_is_accepted_reads_back_the_same_in_any_zone(start, fields, zone):
    try:
        report = parsed(zone, **{"occurred_from": start} | fields)
    except EventError:
        return
    assert parse_report(report.to_json(), LONDON) == report


@given(st.binary(max_size=40), st.sampled_from([parse_report, parse_booking, parse_verdict]))
def test_bytes_that_are_no_event_give_an_event_error(value, parse):
    with pytest.raises(EventError):
        parse(b"[" + value if b"_id" in value else value)
