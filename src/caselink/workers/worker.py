"""A worker: its stages on a thread each, kept going through outages."""

import random
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol, Self

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.health import Health
from caselink.workers.interpreter import release_free_memory, tune_interpreter
from caselink.workers.logs import log
from caselink.workers.loop import run_stage
from caselink.workers.outage import Outage
from caselink.workers.stage import Stage
from caselink.workers.stores.interface import ScoreStore
from caselink.workers.topics import SEGMENT_SHARE
from caselink.workers.transport.interface import Offsets, Transport, reached

_FIRST_WAIT_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 5.0
_STOP_SECONDS = 25.0
_UPKEEP_SECONDS = 2.0
_TIDY_SECONDS = 60.0


class Follower(Protocol):
    """Keeps up something that every stage reads."""

    name: str
    ready: threading.Event

    def follow(self, health: Health, stop: threading.Event) -> None:
        """Runs until told to stop, and sets `ready` once the stages may begin."""


class Worker:
    """Use it as a context manager to run in the background, or call `run`. It closes the transport and the store."""

    def __init__(
        self,
        settings: Settings,
        transport: Transport,
        store: ScoreStore,
        stages: Sequence[Stage],
        follower: Follower | None = None,
    ) -> None:
        self.health = Health()
        self._settings = settings
        self._transport = transport
        self._store = store
        self._stages = stages
        self._follower = follower
        self._stop = threading.Event()
        self._stop_following = threading.Event()
        self._signalled = False
        self.failure: Exception | None = None
        self._threads: list[tuple[threading.Thread, threading.Event]] = []

    def start(self) -> None:
        """Starts work in the background."""
        for stage in self._stages:
            self._spawn(stage.name, partial(self._run_stage, stage), self._stop)
        self._spawn("upkeep", self._upkeep, self._stop)
        if self._follower:  # It stops last, since a stage may need it to finish a batch.
            follow = partial(self._follower.follow, self.health, self._stop_following)
            self._spawn(self._follower.name, follow, self._stop_following)

    def stop(self) -> None:
        """Finishes the batches in hand and leaves the groups. Raises whatever ended the work early."""
        deadline = time.monotonic() + _STOP_SECONDS
        for thread, stop in self._threads:
            stop.set()
            thread.join(max(1, deadline - time.monotonic()))
        if any(thread.is_alive() for thread, _ in self._threads):
            log.warning("gave up waiting for a batch, which will be done again")
        else:
            self._transport.close()
            self._store.close()
        if self.failure:
            raise self.failure

    def run(self, *, until_idle: bool = False) -> None:
        """Works until SIGTERM or SIGINT, or until it is idle. Call it from the main thread."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_signal)
        tune_interpreter()
        with self:
            if until_idle:
                self.wait_until_idle()
            else:
                self._wait_for(lambda: False, None)

    def wait_until_idle(self, timeout: float | None = None) -> None:
        """Returns when all that was published before the call has been dealt with, by this worker or another."""
        deadline = None if timeout is None else time.monotonic() + timeout

        def finished(stage: Stage, ends: Offsets) -> bool:
            if not ends:
                ends |= self._transport.ends(stage.inputs)
            return reached(self._transport.committed(stage.group), ends) and not stage.busy

        self._wait_for(lambda: not self.health.unready(), deadline)
        for stage in self._stages:
            self._wait_for(partial(finished, stage, {}), deadline)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _on_signal(self, *_: object) -> None:
        self._signalled = True  # A handler must not take a lock that the interrupted code may hold.

    def _wait_for(self, condition: Callable[[], object], deadline: float | None) -> None:
        while not self._signalled:
            with suppress(Outage):
                if condition():
                    return
            if self._stop.wait(0.03):
                raise self.failure or CaselinkError("The worker was stopped before it was idle.")
            if deadline is not None and time.monotonic() > deadline:
                raise CaselinkError(f"The worker was not idle in time: {self.health.unready() or 'it is still busy'}.")

    def _spawn(self, name: str, work: Callable[[], None], stop: threading.Event) -> None:
        self.health.beat(name, waiting_for="start-up")
        thread = threading.Thread(target=self._persist, args=(name, work, stop), name=name, daemon=True)
        self._threads.append((thread, stop))
        thread.start()

    def _persist(self, name: str, work: Callable[[], None], stop: threading.Event) -> None:
        wait = _FIRST_WAIT_SECONDS
        while not stop.is_set():
            started = time.monotonic()
            try:
                work()
            except Outage as outage:
                if time.monotonic() - started > 60:
                    wait = _FIRST_WAIT_SECONDS
                metrics.RETRIES.labels(outage.service).inc()
                self.health.beat(name, waiting_for=outage.service)
                log.warning(f"waiting for {outage.service}", step=name, error=outage, seconds=round(wait, 1))
                stop.wait(wait * random.uniform(0.75, 1.25))
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
            except Exception as error:
                log.exception("a step failed, so the worker is stopping", step=name)
                self.failure = self.failure or error
                self._stop.set()
                return

    def _run_stage(self, stage: Stage) -> None:
        # A worker that joined its groups now would hold work that it could not do.
        while self._follower and not self._follower.ready.wait(0.1):
            self.health.beat(stage.name, waiting_for="the ledger")
            if self._stop.is_set():
                return
        self._store.identity()
        run_stage(stage, self._transport, self._settings, self.health, self._stop)

    def _upkeep(self) -> None:
        """Tidies now and then. It also asks after the servers, whose absence an idle stage would not notice."""
        next_tidy = 0.0
        while not self._stop.is_set():
            self._transport.ends(self._stages[0].inputs)
            self._store.identity()
            if time.monotonic() >= next_tidy:
                self._transport.tidy()
                self._store.tidy()
                next_tidy = time.monotonic() + min(_TIDY_SECONDS, self._settings.erasure_seconds * SEGMENT_SHARE)
            release_free_memory()
            self.health.beat("upkeep")
            self._stop.wait(_UPKEEP_SECONDS)
