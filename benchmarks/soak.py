"""Steady load on both workers, through real Kafka and Redis, to see whether memory grows with the case base alone.

In the first part most events are new. In the rest, at the same rate, all are corrections, so the case base stands
still and memory should too. Run it from the checkout: python -m benchmarks.soak
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk
from caselink.schemas.events import Booking, Report
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from scripts.servers.kinds import Kafka, Redis
from scripts.servers.process import free_port
from tests.services import http_get, wait_until

KINDS = ("linkage", "risk")
WARM_SHARE, GROWING_SHARE = 0.15, 0.6
TURN_SECONDS = 0.5
TRAINING_REPORTS = 3_000
# What the case base may cost. Traced allocations put a solved report, with its index rows, series and alert, at 2,500.
BYTES_AN_EVENT = {"linkage": 3_000, "risk": 1_000}
SLACK_BYTES = 5_000_000


class Sample(NamedTuple):
    share: float
    """How far through the run."""
    held: int
    """Reports, and as many bookings."""
    linkage: int
    risk: int


def events(reports: Iterator[Report], growing: int) -> Iterator[tuple[int, Report, Booking]]:
    """Pairs of events, each with the number then held. Of the first `growing`, nine in ten are new; then none are."""
    fresh = zip(reports, simulate_bookings(growing, seed=1), strict=False)
    held: list[tuple[Report, Booking]] = []
    choose = random.Random(0).choice
    for number in count(1):
        if number <= growing and number % 10:
            report, booking = next(fresh)
            held.append((report, booking))
        else:
            report, booking = choose(held)
            report.occurred_from -= timedelta(minutes=1)
            booking.charges[0].level = booking.charges[0].level % 3 + 1
        yield len(held), report, booking


def soak(folder: Path, minutes: float, rate: int) -> list[Sample]:
    """Samples private memory at every turn. Raises if a worker dies or the last events are never processed."""
    turns, each_turn = round(minutes * 60 / TURN_SECONDS), max(1, round(rate * TURN_SECONDS))
    growing = round(turns * GROWING_SHARE) * each_turn
    simulated = simulate_reports(TRAINING_REPORTS + growing)
    train_linkage(islice(simulated, TRAINING_REPORTS)).save(folder / "linkage")
    train_risk(simulate_bookings(1_000), RiskOptions(quick=True)).save(folder / "risk")
    with ExitStack() as stack:
        kafka, redis = stack.enter_context(Kafka(folder / "kafka")), stack.enter_context(Redis(folder / "redis"))
        flags = ["--kafka", kafka.address, "--redis", redis.url, "--data", str(folder / "data")]
        environment = os.environ | {"CASELINK_SNAPSHOT_MINUTES": str(minutes / 10), "CASELINK_LOG_LEVEL": "warning"}
        workers, ports = [], [free_port() for _ in KINDS]
        for kind, port in zip(KINDS, ports, strict=True):
            work = ["work", kind, "--model", str(folder / kind), "--metrics-port", str(port), *flags]
            workers.append(
                stack.enter_context(subprocess.Popen([sys.executable, "-m", "caselink", *work], env=environment))
            )
            stack.callback(workers[-1].kill)
        wait_until(lambda: all(http_get(port, "/readyz")[0] == 200 for port in ports), "the workers", 300)

        client = stack.enter_context(Client(Settings(kafka=kafka.address, redis=redis.url)))
        samples, source, started = [], events(simulated, growing), time.monotonic()
        for turn in range(1, turns + 1):
            held, reports, bookings = zip(*islice(source, each_turn), strict=True)
            client.publish(reports + bookings)
            if any(worker.poll() is not None for worker in workers):
                raise SystemExit("A worker died.")
            if turn % 30 == 0:  # Prometheus would be scraping.
                for port in ports:
                    http_get(port, "/metrics")
            # Pages of libraries are left out: the system takes them back when it likes, which could hide growth.
            usage = (psutil.Process(worker.pid).memory_info() for worker in workers)
            memory = (each.rss - getattr(each, "shared", 0) for each in usage)
            samples.append(Sample(turn / turns, held[-1], *memory))
            time.sleep(max(0, started + turn * TURN_SECONDS - time.monotonic()))
        for kind, port in zip(KINDS, ports, strict=True):
            done = f'caselink_events_total{{step="{kind}-intake"}} {float(turns * each_turn)}'
            wait_until(lambda port=port, done=done: done in http_get(port, "/metrics")[1], f"the {kind} worker", 60)
    return samples


def judge(samples: list[Sample]) -> bool:
    """Prints each worker's growth in each part. A level is the median over a fiftieth of the run."""

    def at(share: float) -> Sample:
        return Sample(*np.median([sample for sample in samples if share - 0.02 < sample.share <= share], axis=0))

    passed = True
    for kind in KINDS:
        for part, start, end in (("growing", WARM_SHARE, GROWING_SHARE), ("steady", GROWING_SHARE + 0.02, 1.0)):
            before, after = getattr(at(start), kind), getattr(at(end), kind)
            added = at(end).held - at(start).held
            allowed = added * BYTES_AN_EVENT[kind] + SLACK_BYTES
            passed &= after - before <= allowed
            print(
                f"{kind:8}{part:8} {added:7,.0f} added  {before / 1e6:6.1f} MB to {after / 1e6:6.1f} MB  "
                f"grew {(after - before) / 1e6:5.1f} MB, allowed {allowed / 1e6:5.1f}"
            )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=int, default=20, help="reports a second, and as many bookings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        samples = soak(Path(folder), arguments.minutes, arguments.rate)
    if not judge(samples):
        sys.exit("Memory grew by more than the case base accounts for.")


if __name__ == "__main__":
    main()
