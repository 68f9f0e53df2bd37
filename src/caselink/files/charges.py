"""Bookings from a table with a row for each charge."""

from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import Any

from caselink.files.tables import FAULT, ROW, read_table
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Booking
from caselink.schemas.parsing import validate

_NEEDED = ("person_id", "booking_id", "booked_at", "age", "level", "category")


def read_charges(path: Path, zone: tzinfo) -> Iterator[Booking]:
    """The bookings in the order of their first rows. Identical rows are separate counts."""
    table = read_table(path, (*_NEEDED, "code", "race", "sex"))
    table.require(_NEEDED, "For other column names, use `caselink import` with a profile.")
    table.require_sound()
    bookings: dict[tuple[str, str], dict[str, Any]] = {}
    for row in table.cells.drop(FAULT).iter_rows(named=True):
        bookings.setdefault((row["person_id"], row["booking_id"]), row | {"charges": []})["charges"].append(row)
    for fields in bookings.values():
        try:
            yield validate(Booking, fields, zone)
        except EventError as error:
            raise CaselinkError(f"{path}, row {fields[ROW]}: {error}.") from None
