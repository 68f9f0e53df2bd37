"""Snapshots, which only shorten start-up: the ledger can always make the index again."""

import io
import os
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import orjson

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.database import private_folder
from caselink.workers.linkage.register import ROW, Register
from caselink.workers.logs import log
from caselink.workers.topics import COMPACTION_SHARE, RETENTION_SHARE

_HEADING = b"caselink snapshot, format 1\n"


class Snapshot(NamedTuple):
    """The index and the register, with at least everything before `offset` of one ledger."""

    ledger: str
    offset: int
    linker: Linker
    register: Register

    def write(self, file: BinaryIO) -> None:
        """The heading, two checksummed parts, then the linker's own format."""
        file.write(_HEADING)
        fields = {"ledger": self.ledger, "offset": self.offset, **self.register.fields()}
        for part in (orjson.dumps(fields), self.register.rows[: self.register.next_arrival].view(np.uint8).data):
            file.write(len(part).to_bytes(8) + zlib.crc32(part).to_bytes(4))
            file.write(part)
        self.linker.save(file)


class Snapshots:
    """One file a model, which the workers that share a data folder share."""

    def __init__(self, settings: Settings, model: LinkageModel) -> None:
        self._model = model
        self._settings = settings
        self._folder = settings.data / f"{settings.prefix}snapshots"
        self._path = self._folder / f"{model.version}.snapshot"
        self.interval_seconds = min(60 * settings.snapshot_minutes, settings.erasure_seconds * COMPACTION_SHARE)

    def load(self, ledger: str, end: int) -> Snapshot | None:
        """This model's snapshot of this ledger. A file that is anything else is set aside."""
        if not self._path.is_file():
            return None
        try:
            with self._path.open("rb") as file:
                if file.read(len(_HEADING)) != _HEADING:
                    raise CaselinkError("The snapshot is damaged, or was made by another release.")
                fields = orjson.loads(_read_part(file))
                if fields["ledger"] != ledger or fields["offset"] > end:
                    raise CaselinkError("The snapshot is of another ledger.")
                register = Register.from_fields(fields, np.frombuffer(_read_part(file), ROW).copy())
                snapshot = Snapshot(ledger, fields["offset"], Linker.load(file, self._model), register)
        except (CaselinkError, OSError, orjson.JSONDecodeError) as error:
            log.warning("set a snapshot aside, and will read the whole ledger", file=self._path, error=error)
            metrics.SNAPSHOTS.labels("set_aside").inc()
            with suppress(OSError):
                self._path.replace(self._path.with_suffix(".set-aside"))
            return None
        metrics.SNAPSHOTS.labels("loaded").inc()
        return snapshot

    @contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        """A file that takes the last snapshot's place once it is whole and on disk."""
        private_folder(self._settings.data)
        descriptor, name = tempfile.mkstemp(".partial", dir=private_folder(self._folder))
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(self._path)
        finally:
            Path(name).unlink(missing_ok=True)
        metrics.SNAPSHOTS.labels("saved").inc()

    def sweep(self, *, current: bool) -> None:
        """Deletes files old enough to hold an erased report. This model's stays if it is `current`."""
        oldest = time.time() - self._settings.erasure_seconds * RETENTION_SHARE
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):  # Another worker sweeps too.
                if path == self._path and current:
                    os.utime(path)
                elif path.suffix in (".snapshot", ".set-aside", ".partial") and path.stat().st_mtime < oldest:
                    path.unlink()


def _read_part(file: io.BufferedReader) -> bytes:
    length, checksum = int.from_bytes(file.read(8)), int.from_bytes(file.read(4))
    part = file.read(min(length, os.fstat(file.fileno()).st_size))
    if zlib.crc32(part) != checksum:
        raise CaselinkError("The snapshot is damaged.")
    return part
