"""A table with a row for each charge as bookings. Identical rows are separate counts."""

from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path

import polars as pl

from caselink.files.importing import cells, jsontext, moments, places
from caselink.files.importing.profile import BookingProfile
from caselink.files.importing.sheet import Sheet
from caselink.files.tables import read_table
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Booking, BookingErasure
from caselink.schemas.parsing import parse_booking

OLDEST_AGE = 130
_KEY = ("person_id", "booking_id")
_FIELDS = (*_KEY, "booked_at", "age", "level", "category", "code", "race", "sex")
_CHARGES = BookingProfile.model_validate(
    {field: field for field in _FIELDS} | {"zone": "UTC", "optional": ["code", "race", "sex"]}
)


def read_charges(path: Path, zone: tzinfo) -> Iterator[Booking | BookingErasure]:
    """The bookings of a table whose columns are named as the event's fields, in file order. Any fault stops it."""
    table = read_table(path, _FIELDS)
    table.require(
        (column for column in _FIELDS if column not in _CHARGES.optional),
        "For other column names, use `caselink import` with a profile.",
    )
    sheet = Sheet(table)
    bookings = _bookings(sheet, _CHARGES, zone, ["row"])
    for problem in pl.concat([sheet.refusals(), sheet.warnings()]).sort("row").head(1).rows():
        raise CaselinkError(f"{sheet.describe(*problem)} Fix it, or use `caselink import`, which sets such rows aside.")
    return (parse_booking(line) for line in bookings.sort("row")["line"].cast(pl.Binary))


def booking_lines(sheet: Sheet, profile: BookingProfile, zone: tzinfo) -> pl.Series:
    """JSON bookings in order of time, whatever the order of the rows."""
    return _bookings(sheet, profile, zone, ["charge"]).sort("instant", *_KEY)["line"]


def _bookings(sheet: Sheet, profile: BookingProfile, zone: tzinfo, charge_order: list[str]) -> pl.DataFrame:
    rows = _read_rows(sheet, profile, zone).filter(sheet.accepted())
    shared = {"booked_at": profile.booked_at[0], "age": profile.age, "race": profile.race, "sex": profile.sex}
    rows = rows.sort("instant", *shared, nulls_last=True)
    for name, column in shared.items():
        differing = rows.filter(pl.col(name) != pl.col(name).drop_nulls().first().over(_KEY))["row"]
        sheet.warn(sheet.rows.is_in(differing.implode()), column, "differs from another row of the same booking")
    bookings = rows.group_by(_KEY).agg(
        pl.col("instant", *shared).drop_nulls().first(),
        pl.col("charge").sort_by(charge_order),
        row=pl.col("row").min(),
        rows="row",
    )
    event = {name: jsontext.string(pl.col(name)) for name in (*_KEY, "booked_at")}
    event |= {"age": pl.col("age").cast(pl.String), "charges": "[" + pl.col("charge").list.join(",") + "]"}
    event |= {name: jsontext.string(pl.col(name)) for name in ("race", "sex")}
    bookings = bookings.with_columns(line=jsontext.record(event))
    large = (pl.col("rows").list.len() > limits.CHARGES) | (pl.col("line").str.len_bytes() > limits.EVENT_BYTES)
    sheet.refuse(
        sheet.rows.is_in(bookings.filter(large)["rows"].explode(empty_as_null=False).implode()),
        None,
        f"the booking has over {limits.CHARGES:,} charges or {limits.EVENT_BYTES:,} bytes",
    )
    return bookings.filter(~large)


def _read_rows(sheet: Sheet, profile: BookingProfile, zone: tzinfo) -> pl.DataFrame:
    person, booking = sheet.ids(profile.person_id), sheet.ids(profile.booking_id)
    sheet.refuse(person.is_null(), profile.person_id, "names no person")
    times = moments.read_windows(sheet, profile.booked_at, zone, profile.date_order, vital=True)

    levels = pl.Series([*profile.levels] or ["1", "2", "3"])
    known = dict(zip(level_keys(levels), profile.levels.values() or (1, 2, 3), strict=True))
    level = cells.per_value(cells.distinctly(sheet[profile.level], level_keys), known.get, pl.Int64)
    sheet.refuse(level.is_null(), profile.level, f"is not one of the levels {', '.join(levels)}")

    age_text = cells.distinctly(sheet[profile.age], cells.plain)
    age = places.numbers(age_text)
    age = cells.where(age, age.is_between(0, OLDEST_AGE))
    sheet.warn(age_text.is_not_null() & age.is_null(), profile.age, "is not an age in years")

    def text(column: str | None) -> pl.Series:
        values = cells.distinctly(sheet[column], cells.prose)
        long = values.str.len_chars() > limits.TEXT_LENGTH
        sheet.warn(long, column, f"is longer than {limits.TEXT_LENGTH} characters")
        return cells.where(values, ~long)

    category = text(profile.category)
    sheet.warn(sheet[profile.category].is_null(), profile.category, "gives no category")
    rows = times.select(booked_at=moments.iso("start"), instant=moments.instant("start")).with_columns(
        row=sheet.rows, person_id=person, age=age, race=text(profile.race), sex=text(profile.sex)
    )
    made = "auto-" + cells.digests(cells.where(rows["person_id"] + "|" + rows["booked_at"], booking.is_null()))
    charge = {
        "level": pl.lit(level).cast(pl.String),
        "category": jsontext.string(pl.lit(category.fill_null("unknown"))),
        "code": jsontext.string(pl.lit(text(profile.code))),
    }
    return rows.with_columns(booking_id=booking.fill_null(made), charge=jsontext.record(charge))


def level_keys(values: pl.Series) -> pl.Series:
    """Levels as they are matched."""
    return cells.codes(values).str.to_lowercase()
