"""The ways that one date, or one time of day, is written. Texts come in upper case."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from caselink.schemas import limits

DAY_SECONDS = 86_400
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()  # noqa: SIM905
_WEEKDAY = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? ")
_SERIAL_ZERO = date(1899, 12, 30)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.H](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?)? ?(?:(?P<half>[AP])\.? ?M\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)?"
)


class Day(NamedTuple):
    """A date as read in each order. They are equal where the spelling leaves no doubt."""

    day_first: date | None = None
    month_first: date | None = None
    whole_month: bool = False


class Clock(NamedTuple):
    """A time of day, and the offset from UTC where one is written."""

    seconds: int | None = None
    offset_seconds: int | None = None


def read_day(text: str, *, months: bool = False) -> Day:
    """A date or a month. With `months`, JUL-18 is July 2018, as Excel writes it; without, it has no year."""
    if re.fullmatch(r"\d{5}", text):
        return _certain(_SERIAL_ZERO + timedelta(int(text)))
    if re.fullmatch(r"\d{6}|\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    text = re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", _WEEKDAY.sub("", text))
    if not re.fullmatch(r"[0-9A-Z ,./-]{1,40}", text):
        return Day()
    numbers = re.findall(r"\d+", text)
    if names := re.findall(r"[A-Z]+", text):
        found = [str(number) for number, name in enumerate(_MONTHS, 1) if name.startswith(names[0])]
        if len(names) > 1 or len(names[0]) < len("JAN") or not found:
            return Day()
        if len(numbers) == 1 and (months or len(numbers[0]) == 4):
            return _certain(_date(numbers[0], found[0], "1"), whole_month=True)
        if len(numbers) != 2:
            return Day()
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _certain(_date(year, found[0], day))
    match numbers:
        case [year, month] if len(year) == 4:
            return _certain(_date(year, month, "1"), whole_month=True)
        case [month, year] if len(year) == 4:
            return _certain(_date(year, month, "1"), whole_month=True)
        case [year, month, day] if len(year) == 4:
            return _certain(_date(year, month, day))
        case [first, second, year]:
            return Day(_date(year, second, first), _date(year, first, second))
    return Day()


def _certain(day: date | None, *, whole_month: bool = False) -> Day:
    return Day(day, day, whole_month) if day and day.year <= limits.LAST_YEAR else Day()


def _date(year: str, month: str, day: str) -> date | None:
    # Two digits of year are read as POSIX reads them.
    number = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 69 else 1900)
    try:
        return date(number, int(month), int(day)) if limits.FIRST_YEAR <= number <= limits.LAST_YEAR else None
    except (ValueError, OverflowError):
        return None


def read_clock(text: str) -> Clock:
    """22:30, 10:30 PM, 2230 (so 100 is 01:00), or a spreadsheet's 0.9375. 24:00 is the end of the day."""
    if re.fullmatch(r"0[.,]\d+", text):
        return Clock(round(float(text.replace(",", ".")) * DAY_SECONDS))
    if digits := re.fullmatch(r"(\d{1,4}|\d{6})(?:[.,]0| ?HRS)?", text):
        padded = digits[1].zfill(4)
        text = f"{padded[:2]}:{padded[2:4]}:{padded[4:] or '00'}"
    if not (clock := _CLOCK.fullmatch(text)) or not (clock["minute"] or clock["half"]):
        return Clock()
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"]:
        if hour > 12:
            return Clock()
        hour = hour % 12 + 12 * (clock["half"] == "P")
    seconds = 3600 * hour + 60 * minute + second
    if minute > 59 or second > 59 or seconds > DAY_SECONDS:
        return Clock()
    if clock["sign"]:
        return Clock(seconds, int(f"{clock['sign']}1") * (3600 * int(clock["hours"]) + 60 * int(clock["minutes"] or 0)))
    return Clock(seconds, 0 if clock["utc"] else None)
