"""A stage: a function from a batch of records to messages, with state that a changelog can restore."""

import base64
from abc import ABC, abstractmethod

from caselink.schemas import limits
from caselink.schemas.alerts import DeadLetter
from caselink.schemas.errors import EventError
from caselink.workers import topics
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Ends, Message, Record

_KEY_BYTES = 4 * limits.TEXT_LENGTH


class Stage(ABC):
    """Runs on one thread. State may be changed freely, since any failure is followed by `restore`."""

    name: str
    inputs: tuple[Topic, ...]
    outputs: tuple[Topic, ...]
    changelog: Topic | None = None
    shared = False
    """Whether workers divide the partitions. Otherwise one worker takes them all, and the rest stand by."""
    batch = 2_000
    busy = False
    """Whether it has work of its own, and so should not wait for input."""

    @property
    def group(self) -> str:
        """The consumer group's name."""
        return f"caselink.{self.name}"

    def restore(self, partitions: list[int]) -> None:  # noqa: B027
        """Drops all state, and loads that of these partitions, if any."""

    def await_handover(self, timeout: float) -> bool:
        """Waits for work from another stage of this worker. False, at once, if the next must come from the inputs."""
        return False

    @abstractmethod
    def process(self, records: list[Record]) -> list[Message] | None:
        """Writes to the score store, and returns what to commit. Called with no records too, about twice a second.

        None puts the commit off: the records gave no message, and can safely be taken again after a crash.
        """

    def committed(self, messages: list[Message], ends: Ends) -> None:  # noqa: B027
        """The last batch is now permanent."""

    def stopping(self) -> None:  # noqa: B027
        """The worker is stopping in good order, with every message committed."""


def is_backfill(record: Record) -> bool:
    """Whether the record carries the backfill header, with any value but a plain no."""
    value = record.header(topics.BACKFILL)
    return value is not None and value.strip().lower() not in (b"false", b"0", b"no")


def dead_letter(record: Record, error: EventError, keep_value: bool = True) -> Message:
    """Says why the record was refused. Without `keep_value` nothing of its content is kept."""
    value, key = (record.value, record.key) if keep_value else (None, None)
    letter = DeadLetter(
        topic=record.topic.name,
        partition=record.partition,
        offset=record.offset,
        timestamp=record.timestamp,
        field=error.field,
        reason=error.reason,
        value_base64=None if value is None else base64.b64encode(value[: limits.EVENT_BYTES]).decode(),
        truncated=len(value or b"") > limits.EVENT_BYTES,
        key_base64=None if key is None else base64.b64encode(key[:_KEY_BYTES]).decode(),
        backfill=is_backfill(record),
    )
    return Message(topics.DEAD_LETTERS, None, letter.model_dump_json().encode())
