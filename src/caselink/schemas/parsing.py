"""Bytes to events. Whatever the bytes, the outcome is an event or an `EventError`."""

import codecs
import difflib
from datetime import UTC, tzinfo
from functools import cache, lru_cache
from typing import Any, TypeVar

import orjson
from pydantic import ValidationError

from caselink.schemas import limits
from caselink.schemas.errors import EventError
from caselink.schemas.events import Booking, BookingErasure, Event, Report, ReportErasure, Verdict

E = TypeVar("E", bound=Event)

# Dropping these as unknown fields would silently lose a place.
_SPELLINGS = {"latitude": "lat", "longitude": "lon", "long": "lon", "lng": "lon", "behaviors": "behaviours"}
_LONGEST_NAME = 32


def parse_report(value: bytes, zone: tzinfo = UTC) -> Report | ReportErasure:
    """One message of `crime.reports`."""
    fields = _load(value, Report)
    return validate(ReportErasure, fields, zone) if fields.get("deleted") else validate(Report, fields, zone)


def parse_booking(value: bytes, zone: tzinfo = UTC) -> Booking | BookingErasure:
    """One message of `bookings`."""
    fields = _load(value, Booking)
    return validate(BookingErasure, fields, zone) if fields.get("deleted") else validate(Booking, fields, zone)


def parse_verdict(value: bytes, zone: tzinfo = UTC) -> Verdict:
    """One message of `crime.verdicts`."""
    return validate(Verdict, _load(value, Verdict), zone)


def validate(kind: type[E], fields: dict[str, Any], zone: tzinfo = UTC) -> E:
    """An event from its decoded fields, or an `EventError` that names the first field at fault."""
    try:
        event: E = kind.__pydantic_validator__.validate_python(fields, context=zone)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        reason = first["msg"].removeprefix("Value error, ")
        # Keys of behaviour_names are the user's text, which a reason must not carry.
        path = first["loc"][:1] if first["loc"][:1] == ("behaviour_names",) else first["loc"]
        field = ".".join(map(str, path))
        if not field:  # Checks across fields begin their message with the field to blame.
            field, _, reason = reason.partition(": ")
        raise EventError(field, "is missing" if first["type"] == "missing" else reason) from None
    return event


@cache
def _known(kind: type[Event]) -> frozenset[str]:
    return frozenset(kind.model_fields) | {"deleted"}


def _load(value: bytes, kind: type[Event]) -> dict[str, Any]:
    if len(value) > limits.EVENT_BYTES:
        raise EventError(None, f"the event is {len(value):,} bytes, over the limit of {limits.EVENT_BYTES:,}")
    try:
        fields = orjson.loads(value.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise EventError(None, f"the event is not JSON in UTF-8: {error.msg} at character {error.pos + 1}") from None
    if not isinstance(fields, dict):
        raise EventError(None, "the event is not a JSON object")
    known = _known(kind)
    if known.issuperset(fields) and None not in fields.values():
        return fields
    tidy: dict[str, Any] = {}
    misspelt = []
    for key, item in fields.items():
        name = key.strip().lower()
        name = _SPELLINGS.get(name, name)
        if name in known and item is not None and tidy.setdefault(name, item) != item:
            raise EventError(name, "is given twice, in two spellings, with different values")
        if name not in known and item is not None and (meant := _nearly(name[:_LONGEST_NAME], kind)):
            misspelt.append(meant)
    for name in misspelt:
        if name not in tidy:
            raise EventError(name, "is missing, and a field with nearly its name is not one that caselink knows")
    return tidy


@lru_cache(1024)
def _nearly(name: str, kind: type[Event]) -> str | None:
    """The field that `name` is a letter or so away from."""
    close = difflib.get_close_matches(name, [*_known(kind), *_SPELLINGS], n=1, cutoff=0.9)
    return next((meant for each in close if (meant := _SPELLINGS.get(each, each)) in _known(kind)), None)
