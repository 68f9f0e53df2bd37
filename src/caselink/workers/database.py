"""A private SQLite file that several processes share, and that leaves nothing behind of what is deleted."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from caselink.schemas.errors import CaselinkError
from caselink.workers.outage import Outage

FORMAT_VERSION = 1
_BUSY_SECONDS = 30


def private_folder(folder: Path) -> Path:
    """The folder, made for its owner alone if it is missing."""
    if folder.is_file():
        raise CaselinkError(f"{folder} is a file. Name a folder for caselink's data.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def lock(path: Path, timeout: float) -> sqlite3.Connection | None:
    """Holds `path` against other threads and processes, until the connection is closed or its process dies."""
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise Outage("sqlite", f"{path} can't be locked: {error}.") from None
        return None
    return connection


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = private_folder(path.parent) / path.name
        self._turn = threading.RLock()
        if not path.exists():
            path.touch(mode=0o600)
        with self._using():
            # SQLite's own waiting does not cover two processes that turn its write-ahead log on at once.
            if (alone := lock(path.with_suffix(".lock"), _BUSY_SECONDS)) is None:
                raise Outage("sqlite", f"Another process has been opening {path} for too long.")
            with closing(alone):
                self._connection = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
                [(version,)] = self._connection.execute("PRAGMA user_version")
                if version > FORMAT_VERSION:
                    raise CaselinkError(f"{path} is in format {version}. Upgrade caselink to read it.")
                self._connection.executescript("PRAGMA secure_delete = ON; PRAGMA journal_mode = WAL")
                if not version:
                    self._connection.executescript(f"BEGIN; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT")

    def query(self, statement: str, *values: Any) -> list[Any]:
        """All the rows."""
        with self._using():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commits on leaving, or rolls back on an error."""
        with self._using(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def wipe_log(self) -> None:
        """Empties the write-ahead log, which holds old copies of pages."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Closes the connection."""
        with self._turn:
            self._connection.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except sqlite3.OperationalError as error:
                raise Outage("sqlite", f"{self._path} can't be used just now: {error}.") from None
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:
                    raise
                raise CaselinkError(f"{self._path} is damaged ({error}). Restore it from a backup.") from None
