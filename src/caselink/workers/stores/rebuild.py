"""Noticing that the score store needs to be filled again."""

import time
import uuid

from caselink.workers.stores.interface import Entry, ScoreStore

_CHECK_SECONDS = 1.0


class Rebuild:
    """Leaves a mark in the store as a rebuild starts, and the same mark as it ends. A flush takes them away."""

    def __init__(self, store: ScoreStore, name: str, model_version: str) -> None:
        self._store = store
        self._keys = [f"rebuild:{name}:started", f"rebuild:{name}:finished"]
        self._model_version = model_version
        self._mark = b""
        self._next_check = 0.0

    def due(self) -> bool:
        """True once after each flush, restart, change of model, or rebuild that another worker left unfinished."""
        if time.monotonic() < self._next_check:
            return False
        self._next_check = time.monotonic() + _CHECK_SECONDS
        wanted = f"{self._store.identity()} {self._model_version} ".encode()
        started, finished = self._store.get_many(self._keys)
        if started and started.startswith(wanted) and started in (finished, self._mark):
            return False
        self._mark = wanted + uuid.uuid4().hex.encode()
        self._store.put([Entry(self._keys[0], self._mark, 0)])
        return True

    def finish(self) -> None:
        """Everything has been written."""
        self._store.put([Entry(self._keys[1], self._mark, 0)])
