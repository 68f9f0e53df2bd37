"""Who saw what, and when. It holds ids, never what a report or a prediction says."""

import os
import threading
from datetime import UTC, datetime
from pathlib import Path

import orjson

from caselink.console.signin.caller import Caller
from caselink.schemas.errors import CaselinkError

FORMAT_VERSION = 1


class AccessLog:
    """JSON Lines, readable by the owner alone. Opened for each entry, so that it can be rotated at any time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._append(b"")

    def record(self, caller: Caller, action: str, **subject: object) -> None:
        """Call it before answering: what cannot be logged is not shown."""
        entry = {"version": FORMAT_VERSION, "at": datetime.now(UTC), "analyst": caller.name, "action": action}
        self._append(orjson.dumps(entry | subject, option=orjson.OPT_APPEND_NEWLINE))

    def _append(self, line: bytes) -> None:
        try:
            with self._lock, open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(line)
        except OSError as error:
            raise CaselinkError(
                f"The access log {self._path} cannot be written ({error.strerror}). Nothing is shown until it can."
            ) from None
