"""Starts and stops the console."""

import json
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from caselink.console.access_log import AccessLog
from caselink.console.app import build_app
from caselink.console.casebook.follower import Follower
from caselink.console.desk import Desk
from caselink.console.signin.choice import choose_sign_in
from caselink.console.signin.token import TokenSignIn
from caselink.engine.folder import Kind
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.risk.model import RiskModel
from caselink.schemas.console import ConsoleSettings
from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from caselink.workers.interpreter import tune_interpreter
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.risk.worker import risk_worker

ACCESS_LOG = "access-log.jsonl"
_BASE_MAP_BYTES = 50 * 2**20


def serve_console(settings: Settings, model_folder: Path, risk_folder: Path | None = None) -> None:
    """Prints the console's link, and serves until Ctrl-C or SIGTERM. Call it from the main thread."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Opening the console. A large case base takes a while to read.", file=sys.stderr)
    try:
        with open_console(settings, model_folder, risk_folder) as link:
            tune_interpreter()
            print(f"The console is open at {link}\nPress Ctrl-C to stop it.", flush=True)
            while True:
                time.sleep(3600)
    except KeyboardInterrupt:
        pass


@contextmanager
def open_console(settings: Settings, model_folder: Path, risk_folder: Path | None = None) -> Iterator[str]:
    """Serves in the background, and gives the link to open. Without Kafka it runs the workers too."""
    console = settings.console
    sign_in = choose_sign_in(console)
    base_map = _read_base_map(console.base_map) if console.base_map else None
    model = LinkageModel.load(model_folder)
    models: dict[Kind, tuple[Path, str]] = {"linkage": (model_folder, model.version)}
    risk_model = None
    if risk_folder:
        risk_model = RiskModel.load(risk_folder)
        models["risk"] = (risk_folder, risk_model.version)
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(console))
        client = stack.enter_context(Client(settings))
        access_log = AccessLog(settings.data / ACCESS_LOG)
        follower = stack.enter_context(Follower(client.transport, model, settings.tzinfo))
        workers = []
        if not settings.kafka:
            workers.append(stack.enter_context(linkage_worker(model, settings)))
            if risk_model:
                workers.append(stack.enter_context(risk_worker(risk_model, settings)))
        desk = Desk(settings, client, follower, access_log, models, base_map, workers)
        stack.enter_context(_serving(build_app(desk, sign_in), listener))

        host = f"[{console.host}]" if ":" in console.host else console.host
        link = str(console.public_url or f"http://{host}:{listener.getsockname()[1]}/")
        # A browser sends nothing after the # to any server, so the token is in no log.
        yield f"{link}#token={sign_in.token}" if isinstance(sign_in, TokenSignIn) else link


def _bind(console: ConsoleSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in console.host else socket.AF_INET
    try:
        listener = socket.create_server((console.host, console.port), family=family)
    except OSError as error:
        raise CaselinkError(
            f"The console cannot listen on {console.host}, port {console.port}: {error.strerror}. "
            "Stop whatever holds that port, or choose another with --port."
        ) from None
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    # uvicorn's own access log would print report ids, and a forwarded address must not pass for a trusted proxy's.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, proxy_headers=False, server_header=False, timeout_graceful_shutdown=10
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _read_base_map(path: Path) -> bytes:
    if path.stat().st_size > _BASE_MAP_BYTES:
        raise CaselinkError(f"{path} is over the base map's limit of 50 MiB. Simplify it, or use console.tile_url.")
    try:
        shapes = json.loads(path.read_bytes())
        if shapes["type"] == "Feature" or isinstance(shapes["features"], list):
            return json.dumps(shapes, separators=(",", ":")).encode()
    except (ValueError, KeyError, TypeError):
        pass
    raise CaselinkError(f"{path} is not GeoJSON features. Export the base map as a GeoJSON FeatureCollection.")
