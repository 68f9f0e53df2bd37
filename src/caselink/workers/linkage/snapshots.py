"""Snapshots, which only shorten start-up: a topic can always make the same state again."""

import io
import os
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import orjson

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.database import private_folder
from caselink.workers.logs import log
from caselink.workers.topics import COMPACTION_SHARE, RETENTION_SHARE

T = TypeVar("T")

_HEADING = b"caselink snapshot, format 1\n"


class SnapshotFile:
    """One file, which the workers that share a data folder share."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._settings = settings
        self._folder = settings.data / f"{settings.prefix}snapshots"
        self._path = self._folder / f"{name}.snapshot"
        self._interval_seconds = min(60 * settings.snapshot_minutes, settings.erasure_seconds * COMPACTION_SHARE)
        self._next_turn = time.monotonic() + self._interval_seconds

    def due(self) -> bool:
        """True once in each interval."""
        if due := time.monotonic() >= self._next_turn:
            self._next_turn = time.monotonic() + self._interval_seconds
        return due

    def load(self, read: Callable[[io.BufferedReader], T]) -> T | None:
        """What `read` makes of the file. If it raises `CaselinkError`, the file is set aside."""
        if not self._path.is_file():
            return None
        try:
            with self._path.open("rb") as file:
                if file.read(len(_HEADING)) != _HEADING:
                    raise CaselinkError("The snapshot is damaged, or was made by another release.")
                content = read(file)
        except (CaselinkError, OSError, orjson.JSONDecodeError) as error:
            log.warning("set a snapshot aside, and will read the whole topic", file=self._path, error=error)
            metrics.SNAPSHOTS.labels("set_aside").inc()
            with suppress(OSError):
                self._path.replace(self._path.with_suffix(".set-aside"))
            return None
        metrics.SNAPSHOTS.labels("loaded").inc()
        return content

    def save(self, write: Callable[[BinaryIO], None]) -> bool:
        """What `write` writes takes the last snapshot's place once it is whole and on disk. Says whether it did."""
        try:
            private_folder(self._settings.data)
            descriptor, name = tempfile.mkstemp(".partial", dir=private_folder(self._folder))
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.write(_HEADING)
                    write(file)
                    file.flush()
                    os.fsync(descriptor)
                Path(name).replace(self._path)
            finally:
                Path(name).unlink(missing_ok=True)
        except (OSError, CaselinkError) as error:
            log.warning("could not save a snapshot, so the next start will be slower", error=error)
            return False
        metrics.SNAPSHOTS.labels("saved").inc()
        return True

    def sweep(self, *, current: bool) -> None:
        """Deletes the folder's files old enough to hold an erased report. This one stays if it is `current`."""
        oldest = time.time() - self._settings.erasure_seconds * RETENTION_SHARE
        for path in self._folder.glob("*"):
            try:
                if path == self._path and current:
                    os.utime(path)
                elif path.suffix in (".snapshot", ".set-aside", ".partial") and path.stat().st_mtime < oldest:
                    path.unlink()
            except FileNotFoundError:  # Another worker sweeps too.
                pass
            except OSError as error:
                log.error("could not look after a snapshot, which may hold erased reports", error=error)


def write_part(file: BinaryIO, part: bytes | memoryview) -> None:
    """With its length and checksum."""
    file.write(len(part).to_bytes(8) + zlib.crc32(part).to_bytes(4))
    file.write(part)


def read_part(file: io.BufferedReader) -> bytes:
    """What `write_part` wrote."""
    length, checksum = int.from_bytes(file.read(8)), int.from_bytes(file.read(4))
    part = file.read(min(length, os.fstat(file.fileno()).st_size))
    if zlib.crc32(part) != checksum:
        raise CaselinkError("The snapshot is damaged.")
    return part
