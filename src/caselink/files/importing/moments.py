"""Columns of dates and times as windows of time."""

from datetime import date, datetime, time, timedelta, tzinfo

import polars as pl

from caselink.files.importing import cells
from caselink.files.importing.profile import DateOrder, Precision
from caselink.files.importing.sheet import Sheet
from caselink.files.importing.spellings import read_clock, read_day
from caselink.schemas import limits

_TIME_PART = r"(?:^|[T ,]+)(\d{1,2}:\d\d.*)$|[T ]+(\d{1,2}\.\d\d(?:\.\d\d)?|\d{1,2} ?[AP]M)$"
_SERIAL = r"^(\d{5})[.,](\d+)$"
_DAY = pl.Schema({"day_first": pl.Date, "month_first": pl.Date, "whole_month": pl.Boolean})
_CLOCK = pl.Schema({"seconds": pl.Int64, "offset": pl.Int64})
# Past this share of the dates that prove an order, those in the other order are no slip of the hand.
_SLIPS = 0.05


def split(texts: pl.Series, *, months: bool = False) -> pl.DataFrame:
    """Each cell's date in both orders, `whole_month`, `seconds` and `offset`; and if it is `filled` and `timed`."""
    distinct = texts.drop_nulls().unique()
    text = cells.plain(distinct).str.to_uppercase().str.replace(_SERIAL, "$1 0:00 0.$2")
    text = text.str.replace(r"(:\d\d:\d\d)[.,]\d+", "$1").str.replace(r"^(\d{8})\.0$", "$1")
    day = text.str.replace(_TIME_PART, "")
    clock = text.str.slice(day.str.len_chars()).str.strip_chars_start("T ,").str.replace(r"^0:00 0\.", "0.")
    days = cells.per_value(day, lambda text: dict(zip(_DAY, read_day(text, months=months), strict=True)), _struct(_DAY))
    clocks = _clocks(clock)
    found = pl.DataFrame({"text": distinct, "filled": text.is_not_null(), "timed": clock != ""})
    found = found.hstack(days.struct.unnest()).hstack(clocks)
    return texts.to_frame("text").join(found, on="text", how="left", maintain_order="left")


def _struct(schema: pl.Schema) -> pl.Struct:
    return pl.Struct(dict(schema))


def _clocks(texts: pl.Series) -> pl.DataFrame:
    read = cells.per_value(texts, lambda text: dict(zip(_CLOCK, read_clock(text), strict=True)), _struct(_CLOCK))
    return read.struct.unnest()


def _clock_texts(texts: pl.Series) -> pl.Series:
    """A workbook's time of day comes with a date before it."""
    text = cells.plain(texts).str.to_uppercase().str.replace(r"^\d+[-/.]\d+[-/.]\d+[ T]", "")
    return text.str.replace(r"(:\d\d:\d\d)[.,]\d+", "$1").str.replace(r"^([12]),(\d{3})$", "$1$2")


def read_windows(
    sheet: Sheet,
    columns: tuple[str, ...],
    zone: tzinfo,
    order: DateOrder | None,
    precision: Precision | None = None,
    *,
    vital: bool = False,
) -> pl.DataFrame:
    """The local `start` and `end` of each row's window, their offsets in seconds, and whether it is `exact`.

    A date that can't be read costs the row where it is `vital`. A time that can't be read leaves the whole day.
    """
    parts = split(sheet[columns[0]], months=precision == "month")
    if order is None and precision == "month":
        order = _order_of_firsts(parts)
    day = _settle(sheet, columns[0], parts, order)
    filled = parts["filled"].fill_null(False)
    reason = "is not a date" + (f" in {order} order" if order else "")
    reason += f" between {limits.FIRST_YEAR} and {limits.LAST_YEAR}"
    (sheet.refuse if vital else sheet.warn)(filled & day.is_null(), columns[0], reason)
    if vital:
        sheet.refuse(~filled, columns[0], "gives no date")
    sheet.warn(parts["timed"] & parts["seconds"].is_null() & day.is_not_null(), columns[0], "has no real time of day")

    clock = parts.select("seconds", "offset")
    if len(columns) > 1 or (precision is None and not clock["seconds"].max()):
        # Spreadsheets and databases add midnight to a bare date.
        clock = clock.select(pl.when(pl.col("seconds") > 0).then(pl.all()))
    if len(columns) > 1:
        texts = cells.distinctly(sheet[columns[1]], _clock_texts)
        own = _clocks(texts)
        sheet.warn(texts.is_not_null() & own["seconds"].is_null(), columns[1], "is not a time of day")
        sheet.warn(own["seconds"].is_not_null() & ~filled, columns[1], "is a time with no date")
        clock = pl.DataFrame([own[name].fill_null(clock[name]) for name in _CLOCK])

    month = parts["whole_month"].fill_null(False) | (precision == "month")
    exact = pl.col("seconds").is_not_null() & ~pl.col("month") & (precision != "day")
    first = pl.when("month").then(pl.col("day").dt.month_start()).otherwise("day").cast(pl.Datetime)
    last = pl.when("month").then(pl.col("day").dt.month_end()).otherwise("day").cast(pl.Datetime)
    moment = first + pl.duration(seconds="seconds")
    windows = clock.with_columns(day=day, month=month).select(
        start=pl.when(exact).then(moment).otherwise(first),
        end=pl.when(exact).then(moment).otherwise(last + timedelta(days=1, seconds=-1)),
        offset=pl.when(exact).then("offset"),
        exact=exact & pl.col("day").is_not_null(),
    )
    offsets = {
        f"{side}_offset": windows["offset"].fill_null(_offsets(windows[side], zone)) for side in ("start", "end")
    }
    return windows.drop("offset").with_columns(**offsets)


def proves(parts: pl.DataFrame, order: DateOrder) -> pl.Series:
    """True where a date is real in this order alone."""
    ours, other = ("day_first", "month_first") if order == "day-first" else ("month_first", "day_first")
    return parts[ours].is_not_null() & parts[other].is_null()


def _order_of_firsts(parts: pl.DataFrame) -> DateOrder | None:
    """Excel turns a month into its first day, which shows the order that it wrote."""
    dated = parts.filter(pl.any_horizontal(pl.col("day_first", "month_first").is_not_null()))
    if dated["day_first"].dt.day().eq_missing(1).all():
        return "day-first"
    return "month-first" if dated["month_first"].dt.day().eq_missing(1).all() else None


def _settle(sheet: Sheet, column: str, parts: pl.DataFrame, order: DateOrder | None) -> pl.Series:
    """The dates in the profile's order. Stops where that order is unknown, or where the column contradicts it."""
    doubtful = (parts["day_first"] != parts["month_first"]).fill_null(False)
    if order is None:
        sheet.stop(
            doubtful,
            column,
            "could be day-first or month-first. Write dates as 2024-01-31, or import with a profile that sets"
            ' date_order = "day-first" or "month-first"',
        )
        return parts["day_first"].fill_null(parts["month_first"])
    other: DateOrder = "month-first" if order == "day-first" else "day-first"
    advice = f'but the profile says {order}. Fix the cells, or set date_order = "{other}" in the profile'
    agreeing, contrary = proves(parts, order), proves(parts, other)
    if not agreeing.any() or int(contrary.sum()) > max(1, _SLIPS * int(agreeing.sum())):
        sheet.stop(contrary, column, f"is {other}, {advice}")
    if order == "month-first":
        dotted = parts["text"].str.contains(r"^\d+\.\d+\.")
        if not (dotted & agreeing).any():
            sheet.stop(dotted & doubtful, column, f"has the dots of a day-first date, {advice}")
    return parts[order.replace("-", "_")]


def _offsets(local: pl.Series, zone: tzinfo) -> pl.Series:
    """As the event schemas read a time with no offset: a repeated or skipped hour has the offset before the change."""

    def at(moment: datetime) -> int:
        return round((zone.utcoffset(moment) or timedelta()).total_seconds() / 60) * 60

    def all_day(day: date) -> int | None:
        offset = at(datetime.combine(day, time.min))
        return offset if offset == at(datetime.combine(day, time.max)) else None

    steady = cells.per_value(local.dt.date(), all_day, pl.Int64)
    return steady.fill_null(cells.per_value(cells.where(local, steady.is_null()), at, pl.Int64))


def instant(name: str) -> pl.Expr:
    """The local time in the column `name`, in UTC."""
    return pl.col(name) - pl.duration(seconds=f"{name}_offset")


def iso(name: str) -> pl.Expr:
    """The local time in the column `name` as ISO 8601, with its offset."""
    offset = pl.col(f"{name}_offset").map_batches(lambda values: cells.per_value(values, _suffix, pl.String), pl.String)
    return pl.col(name).dt.to_string("%Y-%m-%dT%H:%M:%S") + offset


def _suffix(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else "Z"
