"""The score store in one SQLite file."""

import hashlib
import time
from collections.abc import Mapping, Sequence

from caselink.schemas.settings import Settings
from caselink.workers.database import Database
from caselink.workers.stores.interface import Entry, ScoreStore

# A version outlives its value, so rows are filed under a digest rather than under an id.
_SCHEMA = """
CREATE TABLE scores (digest BLOB UNIQUE NOT NULL, version INTEGER NOT NULL, expires_at REAL, value BLOB);
CREATE INDEX by_expiry ON scores (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE logs (key TEXT NOT NULL, piece BLOB NOT NULL);
CREATE INDEX by_key ON logs (key)
"""
_GET = "SELECT value FROM scores WHERE digest = ? AND (expires_at IS NULL OR expires_at > ?)"
_PUT = """
INSERT INTO scores VALUES (?, ?, ?, ?) ON CONFLICT (digest) DO UPDATE
SET version = excluded.version, expires_at = excluded.expires_at, value = excluded.value
WHERE excluded.version + ? > version
"""


class EmbeddedStore(ScoreStore):
    """Safe for several processes on one machine."""

    def __init__(self, settings: Settings) -> None:
        self._database = Database(settings.data / f"{settings.prefix}scores.sqlite", _SCHEMA)

    def get_many(self, keys: Sequence[str]) -> list[bytes | None]:
        now = time.time()
        found = (self._database.query(_GET, _digest(key), now) for key in keys)
        return [rows[0][0] if rows else None for rows in found]

    def put(self, entries: Sequence[Entry], *, replace: bool = True) -> None:
        if rows := [(_digest(key), version, expiry, value, replace) for key, value, version, expiry in entries]:
            with self._database.transaction() as database:
                database.executemany(_PUT, rows)

    def append(self, pieces: Mapping[str, bytes]) -> None:
        if pieces:
            with self._database.transaction() as database:
                database.executemany("INSERT INTO logs VALUES (?, ?)", pieces.items())

    def read_log(self, key: str) -> bytes:
        return b"".join(
            row[0] for row in self._database.query("SELECT piece FROM logs WHERE key = ? ORDER BY rowid", key)
        )

    def clear_logs(self, keys: Sequence[str]) -> None:
        with self._database.transaction() as database:
            database.executemany("DELETE FROM logs WHERE key = ?", [(key,) for key in keys])

    def identity(self) -> str:
        return "embedded"

    def tidy(self) -> None:
        with self._database.transaction() as database:
            database.execute("UPDATE scores SET value = NULL, expires_at = NULL WHERE expires_at <= ?", [time.time()])
        self._database.wipe_log()

    def close(self) -> None:
        self._database.close()


def _digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=12).digest()
