"""How quickly the console answers with many reports. Run `python benchmarks/console.py --help`.

It trains on simulated reports, sends them all through the embedded linkage worker so that each can raise an alert, and
then times requests to a real console over loopback, from the first byte sent to the last received.
"""

import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import httpx2
import numpy as np
import typer

from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.events import Report
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from caselink.workers.linkage.worker import linkage_worker

TARGET_MS = 200
TRAINING_REPORTS = 10_000


def main(
    reports: Annotated[int, typer.Option(min=1_000, help="How many simulated reports the console holds.")] = 100_000,
    requests: Annotated[int, typer.Option(min=1, help="How many requests of each kind to time.")] = 100,
) -> None:
    """Prints a Markdown table, and exits 1 if any request for the queue or a lead took over 200 ms."""
    simulated = list(simulate_reports(reports))
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder))
        model = train_linkage(simulated[:TRAINING_REPORTS])
        model.save(settings.data / "model")
        with Client(settings) as client, linkage_worker(model, settings) as worker:
            client.publish(simulated)
            worker.wait_until_idle()

        gc.disable()  # Or this process's collections over the simulated reports would count as the console's time.
        started = time.perf_counter()
        with _console(settings.data) as http:
            leads = http.get("queue").json()["counts"]["open"]
            print(f"{reports:,} reports and {leads:,} leads; ready in {time.perf_counter() - started:.1f} s.\n")
            print("| request | median ms | 95th percentile ms | slowest ms |\n|---|---|---|---|")
            slowest = 0.0
            for name, (path, queries) in _requests(http, simulated, leads, requests).items():
                times = [_time_ms(http, path, query) for query in queries]
                print(f"| {name} | " + " | ".join(f"{ms:.0f}" for ms in np.percentile(times, [50, 95, 100])) + " |")
                slowest = max(slowest, *times) if path in ("queue", "lead") else slowest
    raise typer.Exit(int(slowest > TARGET_MS))


@contextmanager
def _console(data: Path) -> Iterator[httpx2.Client]:
    """`caselink serve` in a process of its own, on none of the caller's settings."""
    command = [sys.executable, "-m", "caselink", "serve", "--data", str(data), "--port", "0"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("CASELINK_")}
    with subprocess.Popen(command, cwd=data, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, _, token = process.stdout.readline().split()[-1].partition("#token=")
            headers = {"Authorization": f"Bearer {token}", "X-Analyst": "benchmark"}
            with httpx2.Client(base_url=f"{url}api/", headers=headers, timeout=600, trust_env=False) as http:
                yield http
        finally:
            process.terminate()


def _requests(
    http: httpx2.Client, reports: list[Report], leads: int, count: int
) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    chance = random.Random(0)
    some = chance.choices([report for report in reports if report.behaviours], k=count)
    offsets = [chance.randrange(leads) for _ in some]
    alerted = [http.get("queue", params={"offset": offset, "limit": 1}).json()["leads"][0] for offset in offsets]
    pairs = [(lead["report"]["report_id"], lead["candidate"]["report_id"]) for lead in alerted]
    others = [[report.report_id for report in chance.sample(reports, 2)] for _ in some]
    boxes = [{"west": r.lon - 0.1, "east": r.lon + 0.1, "south": r.lat - 0.1, "north": r.lat + 0.1} for r in some]
    return {
        "queue": ("queue", [{}] * count),
        "queue, any later page": ("queue", [{"offset": offset} for offset in offsets]),
        "queue by date and area": (
            "queue",
            [{"since": r.occurred_from.date(), "area": r.details["area"]} for r in some],
        ),
        "queue by behaviour": ("queue", [{"behaviour": chance.choice(r.behaviours)} for r in some]),
        "lead": ("lead", [{"report_id": a, "candidate_id": b} for a, b in pairs]),
        "lead with no alert": ("lead", [{"report_id": a, "candidate_id": b} for a, b in others]),
        "other crimes on the map": ("places", boxes),
        "report": ("report", [{"report_id": r.report_id} for r in some]),
        "search": ("reports", [{"text": r.report_id[-5:]} for r in some]),
        "list of series": ("series-list", [{}] * count),
    }


def _time_ms(http: httpx2.Client, path: str, query: dict[str, Any]) -> float:
    started = time.perf_counter()
    http.get(path, params=query).raise_for_status()
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    typer.run(main)
