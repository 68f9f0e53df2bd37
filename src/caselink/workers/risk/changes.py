"""What intake hands on: checked bookings and erasures, bundled so that all of one person's go to one partition."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from caselink.schemas import limits
from caselink.workers.risk.formats import CHANGES, pack, unpack
from caselink.workers.transport.interface import Message, Record

# Part of the stored format: a person's bucket decides which partition holds their history.
BUCKETS = 128
BUNDLE_CHANGES = 32

Stamp = list[int]
"""An input record's timestamp (ms), offset and partition. Of two versions, the greater stamp is the later."""


class Change(NamedTuple):
    """A booking, or an erasure of one booking or of a whole person."""

    person_id: str
    booking_id: str | None
    booking: str | None
    """The booking's JSON, with only what a model reads. None in an erasure."""
    time: float
    """In epoch seconds: when the booking was made, or when the day of the erasure began."""
    stamp: Stamp
    restore: bool
    backfill: bool
    accepted_us: int
    """Intake's clock. It is committed with the change, so a replay sees the same."""


def bundle(changes: Iterable[Change]) -> Iterator[Message]:
    """A few records for many changes, with each person's changes in order."""
    buckets: defaultdict[int, list[bytes]] = defaultdict(list)
    for change in changes:
        buckets[zlib.crc32(change.person_id.encode()) % BUCKETS].append(orjson.dumps(tuple(change)))
    for bucket, waiting in buckets.items():
        start = size = 0
        for end, text in enumerate(waiting, start=1):
            size += len(text)
            if end == len(waiting) or end - start == BUNDLE_CHANGES or size + len(waiting[end]) > limits.EVENT_BYTES:
                content = [orjson.Fragment(each) for each in waiting[start:end]]
                yield Message(CHANGES, b"%d" % bucket, pack({"changes": content}))
                start, size = end, 0


def unbundle(record: Record) -> list[Change]:
    """The changes in one record of the changes topic."""
    return [Change(*fields) for fields in unpack(record.value or b"", CHANGES)["changes"]]
