"""The first stage: checks each event of `bookings`, and sends it to the partition that holds its person."""

import time
from datetime import datetime

from caselink.schemas.errors import EventError
from caselink.schemas.events import Booking, BookingErasure
from caselink.schemas.parsing import parse_booking, validate
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.risk.changes import Change, bundle
from caselink.workers.risk.formats import CHANGES
from caselink.workers.stage import Stage, dead_letter, is_backfill
from caselink.workers.transport.interface import Message, Record

# No model reads these, so they go no further than the input topic.
_NOT_KEPT = {"race": True, "sex": True, "restore": True, "charges": {"__all__": {"code"}}}


class Intake(Stage):
    """Holds no state. One worker reads every partition, so a person's bookings keep their order whatever the key."""

    name = "risk-intake"
    inputs = (topics.BOOKINGS,)
    outputs = (CHANGES, topics.DEAD_LETTERS)
    shared = False

    def __init__(self, settings: Settings) -> None:
        self._zone = settings.tzinfo

    def process(self, records: list[Record]) -> list[Message]:
        now_us = time.time_ns() // 1000
        changes, refused = [], []
        for position, record in enumerate(records):
            try:
                changes.append(self._change(record, now_us + position))
            except EventError as error:
                refused.append(dead_letter(record, error))
        return [*bundle(changes), *refused]

    def _change(self, record: Record, accepted_us: int) -> Change:
        event = _tombstone(record.key) if record.value is None else parse_booking(record.value, self._zone)
        if isinstance(event, Booking):
            text = event.model_dump_json(exclude=_NOT_KEPT, exclude_defaults=True)  # type: ignore[arg-type]
            moment, restore = event.booked_at, event.restore
        else:
            # Many bookings have a date alone, so an erasure can't be placed among those of its own day.
            sent = min(max(record.timestamp, 0) / 1e3, accepted_us / 1e6)
            moment = datetime.fromtimestamp(sent, self._zone).replace(hour=0, minute=0, second=0, microsecond=0)
            text, restore = None, False
        stamp = [record.timestamp, record.offset, record.partition]
        backfill = is_backfill(record)
        return Change(
            event.person_id, event.booking_id, text, moment.timestamp(), stamp, restore, backfill, accepted_us
        )


def _tombstone(key: bytes | None) -> BookingErasure:
    if key is None:
        raise EventError(None, "the event has no value, and no key to say who is to be erased")
    return validate(BookingErasure, {"person_id": key, "deleted": True})
