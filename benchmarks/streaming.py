"""Both workers as processes of their own, on real Kafka and Redis or on the embedded transport."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import orjson
import psutil
import redis
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import commands, latency, linking
from benchmarks.workshop import Reports, command, read, run
from caselink.files.writing import write_lines
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Message
from scripts.servers.kinds import Kafka, Redis
from scripts.servers.process import free_port
from tests.services import http_get, wait_until

_PATIENCE_SECONDS = 3_600
_BOOKED_PEOPLE = 25_000
_CORRECTED_EVERY = 50
_PASS_IN, _PASS_OUT = Topic("pass-in", "input"), Topic("pass-out", "output")


class _Broker(Kafka):
    """With the heap and the collector that Kafka's own start script sets.

    The tests' thrifty JVM stops for 1% of the time, so a 99th percentile would measure its collector and little else.
    """

    jvm = ("-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35")


@contextmanager
def _process(argv: list[str]) -> Iterator[psutil.Process]:
    with subprocess.Popen(argv) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def _worker(kind: str, model: Path, port: int, flags: list[str]) -> Iterator[psutil.Process]:
    """A worker that is ready."""
    with _process(command("work", kind, "--model", model, "--metrics-port", port, *flags)) as worker:
        wait_until(lambda: http_get(port, "/readyz")[0] == 200, "the worker", _PATIENCE_SECONDS, 0.05)
        yield worker


def _idle(process: psutil.Process) -> None:
    wait_until(lambda: process.cpu_percent(1.0) < 10, "the worker to be idle", _PATIENCE_SECONDS, 0)


def _cost_us(process: psutil.Process, send: Callable[[], object], events: int) -> float:
    """The process's CPU time for each event of a backlog. It is paused while they are sent, for under a timeout."""
    _idle(process)
    before = sum(process.cpu_times()[:2])
    process.suspend()
    send()
    process.resume()
    _idle(process)
    return round((sum(process.cpu_times()[:2]) - before) / events * 1e6, 1)


def _mostly_unsolved(data: Reports, folder: Path) -> Path:
    """The history with one report in ten still labelled, which is about how much crime is solved."""
    lines = (
        orjson.dumps(report if number % 10 == 0 else report | {"offenders": []})
        for number, report in enumerate(read(data.history))
    )
    write_lines(folder / "history.jsonl", lines)
    return folder / "history.jsonl"


def _metric(port: int, name: str) -> float:
    families = text_string_to_metric_families(http_get(port, "/metrics")[1])
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


def _megabytes(files: Iterable[Path]) -> int:
    return round(sum(file.stat().st_size for file in files) / 1e6)


def _redis_bytes(given: dict[str, str]) -> int:
    return int(redis.Redis.from_url(given["redis"]).info("memory")["used_memory"])


def _link_us(data: Reports) -> float:
    ours = linking.Ours(data)
    costs = []
    for _ in range(3):
        ours.load()
        costs.append(ours.link())
    return median(costs)


def restart(data: Reports) -> dict[str, Any]:
    """From snapshots and then without, on Kafka and Redis, with every report solved: the most to restore."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=data.folder)))
        flags = [f"--data={folder / 'data'}", f"--kafka={stack.enter_context(_Broker(folder / 'kafka')).address}"]
        run("publish", "reports", data.history, "--backfill", *flags)
        flags.append(f"--redis={stack.enter_context(Redis(folder / 'redis')).url}")
        run("work", "linkage", "--model", data.model, "--until-idle", *flags)
        snapshots = folder / "data" / "snapshots"
        figures: dict[str, Any] = {
            "snapshot_megabytes": _megabytes(snapshots.iterdir()),
            "ledger_megabytes": _megabytes(folder.glob(f"kafka/data/{topics.LEDGER.name}-*/*.log")),
        }
        for start in ("restart", "without_snapshots"):
            started = time.perf_counter()
            with _worker("linkage", data.model, free_port(), flags) as worker:
                figures[f"{start}_seconds"] = round(time.perf_counter() - started, 1)
                figures[f"{start}_megabytes"] = round(worker.memory_info().rss / 1e6)
            shutil.rmtree(snapshots, ignore_errors=True)
        return figures


def stream(data: Reports, on_kafka: bool) -> dict[str, Any]:
    """Backfills the history, restarts from the snapshot, and then measures the new reports and some bookings."""
    lines, figures = data.new.read_bytes().splitlines(), dict[str, Any]()
    paced, backlog = lines[: latency.REPORTS] if on_kafka else [], lines[latency.REPORTS :]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=data.folder)))
        given = {"data": str(folder / "data")}
        if on_kafka:
            given["kafka"] = stack.enter_context(_Broker(folder / "kafka")).address
        publishing = [f"--{name}={value}" for name, value in given.items()]
        if on_kafka:
            given["redis"] = stack.enter_context(Redis(folder / "redis")).url
        flags, port = [f"--{name}={value}" for name, value in given.items()], free_port()
        transport = stack.enter_context(Client(Settings.model_validate(given))).transport

        def sender(topic: Topic, values: Sequence[bytes]) -> Callable[[], object]:
            return lambda: transport.send(Message(topic, None, value) for value in values)

        history = data.count - data.new_count
        published = run("publish", "reports", _mostly_unsolved(data, folder), "--backfill", *publishing)
        loaded = run("work", "linkage", "--model", data.model, "--until-idle", *flags)
        for name, cost in (("publish_us", published), ("backfill_us", loaded)):
            figures[name] = round(cost.cpu_seconds / history * 1e6, 1)

        started = time.perf_counter()
        with _worker("linkage", data.model, port, flags) as worker:
            figures["restart_seconds"] = round(time.perf_counter() - started, 1)
            _idle(worker)
            if on_kafka:
                backfilled = _redis_bytes(given)
                transport.create([_PASS_IN, _PASS_OUT])
                route = (_PASS_IN.name, _PASS_OUT.name)
                with _process([sys.executable, "-m", "benchmarks.peers.pass_through", given["kafka"], *route]) as peer:
                    _idle(peer)
                    routes = {"latency": (topics.REPORTS.name, topics.ALERTS.name), "pass_through_latency": route}
                    figures |= latency.compare(given["kafka"], routes, paced)
                    figures["link_us"] = _link_us(data)
                    figures["pass_through_us"] = _cost_us(peer, sender(_PASS_IN, backlog), len(backlog))
            figures["linkage_us"] = _cost_us(worker, sender(topics.REPORTS, backlog), len(backlog))
            if on_kafka:
                figures["redis_bytes_a_backfilled_report"] = round(backfilled / history)
                figures["redis_bytes_a_new_report"] = round((_redis_bytes(given) - backfilled) / len(lines))
            figures["alerts"] = _metric(port, "caselink_alerts_total")
            figures["worker_megabytes"] = round(worker.memory_info().rss / 1e6)
            if _metric(port, "caselink_index_reports") != history + len(paced) + len(backlog):
                sys.exit("The worker went idle before it had every report.")
            corrections = [orjson.dumps(orjson.loads(line) | {"lat": 53.0}) for line in backlog[::_CORRECTED_EVERY]]
            figures["correction_us"] = _cost_us(worker, sender(topics.REPORTS, corrections), len(corrections))

        bookings = commands.bookings(data.folder, _BOOKED_PEOPLE).read_bytes().splitlines()
        with _worker("risk", commands.risk_model(data.folder), port, flags) as worker:
            figures["risk_us"] = _cost_us(worker, sender(topics.BOOKINGS, bookings), len(bookings))
        figures["predict_us"] = commands.predicting(data.folder, _BOOKED_PEOPLE)["predict_us"]
    return figures
