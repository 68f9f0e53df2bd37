"""One person's bookings, and the rules by which repeats, corrections and erasures change them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import orjson

from caselink.schemas import limits
from caselink.schemas.errors import EventError
from caselink.schemas.events import Booking
from caselink.workers.risk.changes import Change, Stamp
from caselink.workers.risk.formats import HISTORIES, pack, unpack

# About a thousand bookings. With its escapes and bookkeeping, a full history still fits one Kafka record.
HISTORY_BYTES = limits.EVENT_BYTES
_MARK_BYTES = 48
NEVER: Stamp = []


@dataclass
class Held:
    """The latest version of one booking."""

    text: str
    booked_at: float
    stamp: Stamp
    restored: Stamp

    @cached_property
    def booking(self) -> Booking:
        return Booking.model_validate_json(self.text)


@dataclass
class History:
    """Stamps, not the order of arrival, decide which version stands and what an erasure covers."""

    held: dict[str, Held] = field(default_factory=dict)
    erased_bookings: dict[str, Stamp] = field(default_factory=dict)
    erased: Stamp = field(default_factory=list)
    erased_before: float | None = None
    """The start of the day on which the person was erased. Bookings made since then are new data."""
    revision: int = 0
    changed_us: int = 0
    """Rises with the revision. It orders writes to the score store, and dates the prediction."""

    @classmethod
    def from_record(cls, value: bytes) -> Self:
        fields = unpack(value, HISTORIES)
        held = {booking_id: Held(*parts) for booking_id, parts in fields.pop("held").items()}
        del fields["format"]
        return cls(held, **fields)

    def to_record(self) -> bytes | None:
        """None when there is nothing left to remember."""
        if not (self.held or self.erased_bookings or self.erased):
            return None
        held = {name: (each.text, each.booked_at, each.stamp, each.restored) for name, each in self.held.items()}
        return pack(vars(self) | {"held": held})

    def bookings(self) -> list[Booking]:
        return [each.booking for each in self.held.values()]

    def oldest(self) -> float | None:
        """When the earliest booking was made."""
        return min((each.booked_at for each in self.held.values()), default=None)

    def apply(self, change: Change) -> bool:
        """Whether the change alters the bookings. Raises EventError for one that is refused."""
        if change.booking_id is None:
            altered = self._erase_person(change)
        elif change.booking is None:
            altered = self._erase_booking(change.booking_id, change.stamp)
        else:
            restored = change.stamp if change.restore else NEVER
            altered = self._book(change.booking_id, Held(change.booking, change.time, change.stamp, restored))
        if altered:
            self._revise(change.accepted_us)
        return altered

    def expire(self, before: float) -> int:
        """Drops the bookings made before a time, and counts them."""
        old = [booking_id for booking_id, each in self.held.items() if each.booked_at < before]
        for booking_id in old:
            del self.held[booking_id]
        if old:
            self._revise(0)  # Losing an old booking must not lengthen the prediction's life.
        return len(old)

    def _revise(self, accepted_us: int) -> None:
        self.revision += 1
        self.changed_us = max(self.changed_us + 1, accepted_us)

    def _book(self, booking_id: str, new: Held) -> bool:
        old = self.held.get(booking_id)
        if old:
            old.restored = new.restored = max(old.restored, new.restored)
            if new.stamp < old.stamp:
                return False
        if self._is_erased(booking_id, new):
            raise EventError("booking_id", 'was erased. To accept it again, publish it with "restore": true')
        self._check_room(len(new.text.encode()) - (len(old.text.encode()) if old else 0))
        self.held[booking_id] = new
        return old is None or old.text != new.text

    def _erase_booking(self, booking_id: str, stamp: Stamp) -> bool:
        held = self.held.get(booking_id)
        if not held and booking_id not in self.erased_bookings:
            self._check_room(_mark_bytes(booking_id))
        self._mark(booking_id, stamp)
        if held and self._is_erased(booking_id, held):
            del self.held[booking_id]
            return True
        return False

    def _erase_person(self, change: Change) -> bool:
        if change.stamp > self.erased:
            self.erased, self.erased_before = change.stamp, change.time
        gone = [booking_id for booking_id, each in self.held.items() if self._is_erased(booking_id, each)]
        for booking_id in gone:
            # The date alone would let this one pass for new data, were it published again.
            if not self._predates_erasure(self.held.pop(booking_id)):
                self._mark(booking_id, self.erased)
        return bool(gone)

    def _mark(self, booking_id: str, stamp: Stamp) -> None:
        self.erased_bookings[booking_id] = max(stamp, self.erased_bookings.get(booking_id, NEVER))

    def _predates_erasure(self, held: Held) -> bool:
        return self.erased_before is not None and held.booked_at < self.erased_before

    def _is_erased(self, booking_id: str, held: Held) -> bool:
        with_person = held.stamp < self.erased or self._predates_erasure(held)
        return held.restored < max(self.erased_bookings.get(booking_id, NEVER), self.erased if with_person else NEVER)

    def _check_room(self, more_bytes: int) -> None:
        size = sum(len(each.text.encode()) for each in self.held.values()) + sum(map(_mark_bytes, self.erased_bookings))
        if size + more_bytes > HISTORY_BYTES:
            raise EventError(
                "person_id",
                f"would hold over {HISTORY_BYTES:,} bytes of bookings, the limit. Check that it is one person's id",
            )


def _mark_bytes(booking_id: str) -> int:
    return len(orjson.dumps(booking_id)) + _MARK_BYTES
