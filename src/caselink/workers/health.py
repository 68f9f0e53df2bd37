"""Whether a worker is alive and ready, and the HTTP endpoints that say so beside its metrics."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer

import orjson
from prometheus_client import MetricsHandler

from caselink.schemas.errors import CaselinkError
from caselink.workers import metrics

STALL_SECONDS = 300.0


class Health:
    """What each step of one worker last said of itself. Any thread may call it."""

    def __init__(self, stall_seconds: float = STALL_SECONDS) -> None:
        self._stall_seconds = stall_seconds
        self._steps: dict[str, tuple[float, str | None]] = {}

    def beat(self, step: str, waiting_for: str | None = None) -> None:
        """The step is alive. It is also ready, unless it is waiting for something, such as "kafka"."""
        self._steps[step] = (time.monotonic(), waiting_for)

    def stalled(self) -> dict[str, str]:
        """The steps that have gone silent. Waiting out an outage is not a stall: a restart would not help."""
        oldest = time.monotonic() - self._stall_seconds
        return {step: "stalled" for step, (heard, _) in self._steps.copy().items() if heard < oldest}

    def unready(self) -> dict[str, str]:
        """The steps that can't take events now, and why."""
        if not self._steps:
            return {"worker": "starting"}
        return {step: f"waiting for {what}" for step, (_, what) in self._steps.copy().items() if what} | self.stalled()


@contextmanager
def serve_metrics(health: Health, port: int, host: str = "127.0.0.1") -> Iterator[None]:
    """Answers /metrics, /healthz and /readyz from a background thread."""
    checks = {"/healthz": health.stalled, "/readyz": health.unready}

    class Handler(MetricsHandler):
        registry = metrics.REGISTRY
        timeout = 30

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                metrics.READY.set(not health.unready())
                super().do_GET()
            elif path in checks:
                problems = checks[path]()
                self.send_response(HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(orjson.dumps({"ok": not problems, "problems": problems}))
            else:
                self.send_error(HTTPStatus.NOT_FOUND, explain="Try /metrics, /healthz or /readyz")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise CaselinkError(
            f"Metrics can't be served on {host}, port {port}: {error.strerror}. Use another --metrics-port."
        ) from None
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
