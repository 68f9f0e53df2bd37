"""ISO 8601 times, read in the configured zone where they carry no offset."""

from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Annotated

from pydantic import BeforeValidator, ValidationInfo, WithJsonSchema

from caselink.schemas import limits

_LONGEST_DATE = len("2024-01-31")
_MINUTE = timedelta(minutes=1)
_LAST_SECOND = time(23, 59, 59)


def is_date_only(value: object) -> bool:
    """Whether `value` names a whole day rather than a moment."""
    return len(value.strip()) <= _LONGEST_DATE if isinstance(value, str) else type(value) is date


def read_time(value: object, zone: tzinfo = UTC, *, end_of_day: bool = False) -> datetime:
    """The moment that `value` names. A date alone is that day's first second, or its last with `end_of_day`."""
    if isinstance(value, datetime):
        moment = value
    else:
        try:
            if not isinstance(value, str | date):
                raise ValueError
            moment = datetime.fromisoformat(str(value).strip().upper())
        except ValueError:
            raise ValueError(
                "is not a real ISO 8601 date or time, such as 2024-01-31 or 2024-01-31T22:15:00Z"
            ) from None
        if end_of_day and is_date_only(value):
            moment = datetime.combine(moment, _LAST_SECOND)
    if not limits.FIRST_YEAR <= moment.year <= limits.LAST_YEAR:
        raise ValueError(f"is outside the years {limits.FIRST_YEAR} to {limits.LAST_YEAR}")
    if moment.tzinfo is UTC:
        return moment
    # A fixed offset in whole minutes, as JSON will hold it: times in a named zone compare by the wall clock.
    offset = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).utcoffset() or timedelta()
    return moment.replace(tzinfo=timezone(int(offset / _MINUTE) * _MINUTE))


def _start(value: object, info: ValidationInfo) -> datetime:
    return read_time(value, info.context or UTC)


def _end(value: object, info: ValidationInfo) -> datetime:
    return read_time(value, info.context or UTC, end_of_day=True)


_SCHEMA = WithJsonSchema({"type": "string", "anyOf": [{"format": "date"}, {"format": "date-time"}]})

# The validation context is the zone.
Start = Annotated[datetime, BeforeValidator(_start), _SCHEMA]
End = Annotated[datetime, BeforeValidator(_end), _SCHEMA]
