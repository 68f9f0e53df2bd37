"""A job: the work that one batch of the ledger calls for. It holds no report's content."""

from typing import NamedTuple, Self

from caselink.workers.linkage.ledger import decode, encode
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Message, Record

_SMALL = 64
"""Scoring this many reports takes less time than handing them to another worker, so publishing scores them itself."""


class Job(NamedTuple):
    """Covers the ledger's entries with `after < sequence <= self.sequence`, so jobs form a chain."""

    after: int
    sequence: int
    first: int
    stop: int
    """The new reports have arrival numbers from `first` up to `stop`."""
    corrected: list[int]
    erased: dict[str, int]
    """The arrival number that each had."""
    scored_by: str | None = None
    """The version of the model that scored the new reports, once one has."""
    over_threshold: list[int] | None = None

    @property
    def is_small(self) -> bool:
        return self.stop - self.first <= _SMALL

    def message(self, topic: Topic) -> Message:
        """The job, on its way to a topic."""
        return Message(topic, job_key(self.after), encode(self._asdict()))

    @classmethod
    def read(cls, record: Record) -> Self:
        """The job that a record carries."""
        return cls(**decode(record))


def job_key(after: int) -> bytes:
    """The key of the job that follows this sequence."""
    return b"job:%d" % after
