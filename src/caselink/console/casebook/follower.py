"""A thread that tails the topics into a casebook, and lends it to requests."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import tzinfo
from typing import Self

from caselink.console.casebook.book import TOPICS, Casebook
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.errors import CaselinkError
from caselink.workers.logs import log
from caselink.workers.outage import Outage
from caselink.workers.transport.interface import Transport

_CHECK_SECONDS = 5.0
_STOPPED = "The console has stopped following reports and erasures, so it shows nothing. See its log, and restart it."


class Follower:
    """Entering waits until everything so far has been read: a part of the ledger could show an erased report."""

    def __init__(self, transport: Transport, model: LinkageModel, zone: tzinfo) -> None:
        self.revision = 0
        """Changes whenever the casebook does."""
        self.problem: str | None = None
        self._transport = transport
        self._blank = lambda: Casebook(model, zone)
        self._book = self._blank()
        self._changed = threading.Condition()
        self._loaded: Future[None] = Future()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="console-follower", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self._loaded.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._book.close()

    @contextmanager
    def casebook(self) -> Iterator[Casebook]:
        """The casebook, which stays as it is until the block ends."""
        with self._changed:
            if self.problem == _STOPPED:
                raise CaselinkError(_STOPPED)
            yield self._book

    def wait_for(self, holds: Callable[[Casebook], bool], seconds: float) -> bool:
        """Whether the condition came to hold in time."""
        with self._changed:
            return self._changed.wait_for(lambda: holds(self._book), seconds)

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                self._follow()
            except Exception as error:
                if not self._loaded.done():
                    return self._loaded.set_exception(error)
                if not isinstance(error, Outage):
                    self._announce(_STOPPED)
                    return log.exception("the console stopped following the ledger")
                self._announce(f"{error.service.title()} is not answering, so this may be out of date. Trying again.")
                self._stop.wait(1)

    def _follow(self) -> None:
        """Reads from the start, since an outage can hide tombstones. Returns if a topic is made anew."""
        with self._transport.reader(TOPICS) as reader:
            identities = self._identities()
            book = self._blank()
            for records in reader.catch_up():
                if self._stop.is_set():
                    return book.close()
                book.take(records)
            book.warm_up()
            with self._changed:
                self._book.close()
                self._book = book
                self._announce(None)
            if not self._loaded.done():
                self._loaded.set_result(None)

            checked = time.monotonic()
            while not self._stop.is_set():
                if records := reader.read(timeout=0.25):
                    with self._changed:
                        book.take(records)
                        self._announce(None)
                if time.monotonic() - checked > _CHECK_SECONDS:
                    if self._identities() != identities:
                        return
                    checked = time.monotonic()

    def _identities(self) -> list[str]:
        return [self._transport.identity(topic) for topic in TOPICS]

    def _announce(self, problem: str | None) -> None:
        with self._changed:
            self.problem = problem
            self.revision += 1
            self._changed.notify_all()
