"""What the workers need from the store of latest scores. It is a cache: all of it can be made again."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from caselink.workers.transport.interface import Connection


def report_key(report_id: str) -> str:
    """Where a report's candidates are."""
    return f"report:{report_id}"


def series_key(series_id: str) -> str:
    """Where a series is."""
    return f"series:{series_id}"


def person_key(person_id: str) -> str:
    """Where a person's prediction is."""
    return f"person:{person_id}"


class Entry(NamedTuple):
    """One write. A value of None deletes."""

    key: str
    value: bytes | None
    version: int
    """Below 2**53. A write never replaces a higher version, so a replay or a fenced worker does no harm."""
    expires_at: float | None = None
    """In seconds since 1970."""


class ScoreStore(Connection):
    """Keys are given without `caselink:`. Any thread may call it, and each method may raise `Outage`."""

    @abstractmethod
    def get_many(self, keys: Sequence[str]) -> list[bytes | None]:
        """The value of each key."""

    @abstractmethod
    def put(self, entries: Sequence[Entry], *, replace: bool = True) -> None:
        """Writes each entry that is not out of date. Without `replace`, the first write of a version stands."""

    @abstractmethod
    def append(self, pieces: Mapping[str, bytes]) -> None:
        """Adds to the end of each log. A retry may add a piece twice."""

    @abstractmethod
    def read_log(self, key: str) -> bytes:
        """All that was appended."""

    @abstractmethod
    def clear_logs(self, keys: Sequence[str]) -> None:
        """Empties the logs."""

    @abstractmethod
    def identity(self) -> str:
        """Changes when the store may have lost writes, as by a restart from an older file."""

    @abstractmethod
    def tidy(self) -> None:
        """Destroys what has expired or been deleted, where no server does so."""

    def get(self, key: str) -> bytes | None:
        """The value of one key."""
        return self.get_many([key])[0]
