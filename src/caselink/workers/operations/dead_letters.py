"""Reading refused events, and sending them again once the cause is mended."""

import base64
import codecs
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from caselink.schemas.alerts import DeadLetter
from caselink.schemas.errors import CaselinkError
from caselink.workers import topics
from caselink.workers.transport.interface import Message, Record, Transport

INPUTS = {topic.name: topic for topic in (topics.REPORTS, topics.VERDICTS, topics.BOOKINGS)}


class Letter(BaseModel):
    """A dead letter as a person reads and edits it."""

    refused_at: AwareDatetime
    topic: Literal["crime.reports", "crime.verdicts", "bookings"]
    partition: int
    offset: int
    timestamp: Annotated[int, Field(lt=2**63)]
    field: str | None
    reason: str
    backfill: bool
    truncated: bool
    key: str | None
    value: str | None
    """Bytes that are not UTF-8 are shown as \\xNN. JSON has no such escape, so they are refused until mended."""

    @classmethod
    def of(cls, record: Record) -> Self:
        """The letter in a record of the dead-letter topic."""
        letter = DeadLetter.model_validate_json(record.value or b"")
        key, value = (
            text and base64.b64decode(text).decode(errors="backslashreplace")
            for text in (letter.key_base64, letter.value_base64)
        )
        refused_at = datetime.fromtimestamp(record.timestamp / 1000, UTC)
        return cls(refused_at=refused_at, key=key, value=value, **letter.model_dump())


class Replayed(NamedTuple):
    sent: int
    incomplete: int
    """Letters with no whole value, which only their producer can send again."""


def read_letters(transport: Transport, topic: str | None = None, since: datetime | None = None) -> Iterator[Letter]:
    """The dead letters that are still kept, oldest first."""
    if topic is not None and topic not in INPUTS:
        raise CaselinkError(f"Dead letters come from {', '.join(INPUTS)}, not from {topic}.")
    for letter in map(Letter.of, transport.scan(topics.DEAD_LETTERS)):
        if topic in (None, letter.topic) and (since is None or letter.refused_at >= since):
            yield letter


def read_listing(path: Path) -> Iterator[Letter]:
    """The letters in a file that `caselink dead-letters list --out` wrote."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if text := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield Letter.model_validate_json(text)
            except ValidationError as error:
                first = error.errors()[0]
                cause = ": ".join([*map(str, first["loc"]), first["msg"]])
                raise CaselinkError(f"{path}, line {number}, is not a dead letter as listed: {cause}.") from None


def replay(transport: Transport, letters: Iterable[Letter]) -> Replayed:
    """Sends each distinct value back to its topic.

    It goes with its first timestamp, so it can't replace a correction, or undo an erasure, made since.
    """
    messages: dict[tuple[str, str], Message] = {}
    incomplete = 0
    for letter in letters:
        if not letter.value or letter.truncated:
            incomplete += 1
            continue
        headers = [(topics.BACKFILL, b"true")] if letter.backfill else []
        key = letter.key.encode() if letter.key else None
        message = Message(INPUTS[letter.topic], key, letter.value.encode(), headers, timestamp=max(0, letter.timestamp))
        messages[letter.topic, letter.value] = message
    return Replayed(transport.send(messages.values()), incomplete)
