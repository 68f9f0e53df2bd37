"""A server process that keeps everything, its process id included, in one folder."""

import os
import random
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from .programs import ServiceError, program

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180

_given_out: set[int] = set()


def free_port(preferred: int | None = None) -> int:
    """A port that nothing listens on, below the range that the system gives to outgoing connections."""
    port = preferred
    while True:
        if port is not None and port not in _given_out:
            with socket.socket() as probe, suppress(OSError):
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((HOST, port))
                _given_out.add(port)
                return port
        port = random.SystemRandom().randrange(12_000, 32_000)


def end_process(folder: Path, how: signal.Signals = signal.SIGKILL) -> None:
    """Ends the server that was started in `folder`, if it still runs, and waits until it has gone."""
    record = folder / "pid"
    if not record.exists():
        return
    pid = int(record.read_text())

    def show(column: str) -> bytes:
        return subprocess.run([program("ps"), "-ww", "-o", f"{column}=", "-p", str(pid)], capture_output=True).stdout

    def running() -> bool:
        # A zombie has closed its sockets only once its other threads, shown by an l, have gone too.
        state = show("stat").strip()
        return bool(state) and (not state.startswith(b"Z") or b"l" in state)

    deadline = time.monotonic() + PATIENCE_SECONDS
    # Ids are reused, so the process counts as ours only if its command line names our folder.
    if os.fsencode(folder) in show("args"):
        with suppress(ProcessLookupError):
            os.kill(pid, how)
            while running():
                if time.monotonic() > deadline:
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.1)
    record.unlink()


class Server:
    """Starts empty in a new folder, and keeps its data and its port across restarts."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder = folder.resolve()
        self.port = free_port(port)
        self.address = f"{HOST}:{self.port}"
        self.log = self.folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.folder.mkdir(parents=True, exist_ok=True)

    def command(self) -> list[str]:
        """The command line, which must name the folder."""
        raise NotImplementedError

    def answers(self) -> bool:
        """Whether a client would be served. May raise OSError instead of saying no."""
        raise NotImplementedError

    def start(self) -> None:
        """Returns when the server answers."""
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        (self.folder / "pid").write_text(str(self.process.pid))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                if self.answers():
                    return
            time.sleep(0.1)
        self.kill()
        ending = self.log.read_text(errors="replace")[-3000:]
        raise ServiceError(f"{type(self).__name__} did not start. {self.log} ends:\n{ending}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Shuts down cleanly."""
        end_process(self.folder, how)
        if self.process:
            self.process.wait()

    def kill(self) -> None:
        """Ends it as a crash would."""
        self.stop(signal.SIGKILL)

    def restart(self) -> None:
        """A clean shutdown, then a start."""
        self.stop()
        self.start()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()

    def _reply_to(self, request: bytes) -> bytes:
        with socket.create_connection((HOST, self.port), timeout=5) as connection:
            connection.sendall(request)
            return connection.recv(4096)
