"""Worker processes, and the things that can be done to them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from caselink.schemas.settings import Settings
from scripts.servers.process import free_port
from tests.services import http_get, wait_until

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 900


class Fleet:
    """The workers of one kind. They share a data folder, and one log."""

    def __init__(self, kind: str, model: Path, settings: Settings, session_seconds: int | None = None) -> None:
        self.kind = kind
        self.workers: list[subprocess.Popen] = []
        self.log = settings.data.with_name(f"{settings.data.name}-{kind}.log")
        self._model = model
        self._ports: dict[int, int] = {}
        given = {
            "CASELINK_KAFKA": settings.kafka,
            "CASELINK_REDIS": settings.redis and settings.redis.get_secret_value(),
            "CASELINK_DATA": settings.data,
            "CASELINK_PREFIX": settings.prefix,
            "CASELINK_PARTITIONS": settings.partitions,
            "CASELINK_SNAPSHOT_MINUTES": settings.snapshot_minutes,
            "RIGGED_SESSION_SECONDS": session_seconds,
        }
        self._environment = os.environ | {name: str(value or "") for name, value in given.items()}

    def start(self, crash: str = "") -> subprocess.Popen:
        """Starts one more. See `rigged` for `crash`."""
        port = free_port()
        command = ["-m", "tests.faults.rigged", "work", self.kind, "--model", self._model, "--metrics-port", str(port)]
        with self.log.open("ab") as log:
            environment = self._environment | {"RIGGED_CRASH": crash}
            worker = subprocess.Popen([sys.executable, *command], cwd=ROOT, env=environment, stderr=log)
        self.workers.append(worker)
        self._ports[worker.pid] = port
        return worker

    def scale(self, count: int) -> None:
        """Starts workers, or stops the oldest with SIGTERM."""
        while len(self.workers) < count:
            self.start()
        while len(self.workers) > count:
            self.wait_until_ready()
            self.workers[0].terminate()
            assert self.workers.pop(0).wait(PATIENCE_SECONDS) == 0, self._ending()

    def kill(self, position: int = 0) -> None:
        """kill -9. The oldest is the one that runs intake and publishing."""
        self.check()
        worker = self.workers.pop(position)
        worker.kill()
        worker.wait()

    def wait_for_crash(self) -> None:
        """The only worker must end as it was rigged to."""
        assert self.workers[0].wait(PATIENCE_SECONDS) == -signal.SIGKILL, self._ending()
        self.workers.pop()

    def wait_until_ready(self, skip: int = 0) -> None:
        """Waits for all but the oldest `skip`."""

        def ready() -> bool:
            self.check()
            return all(http_get(self._ports[worker.pid], "/readyz")[0] == 200 for worker in self.workers[skip:])

        wait_until(ready, f"{self.kind} workers to be ready", PATIENCE_SECONDS)

    def check(self) -> None:
        """No worker may end by itself."""
        assert all(worker.poll() is None for worker in self.workers), self._ending()

    def close(self) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()
        self.workers.clear()

    def _ending(self) -> str:
        return f"a {self.kind} worker ended unexpectedly:\n{self.log.read_text()[-4000:]}"
