"""The long fault runs, on real Kafka and Redis and on the embedded transport: `python -m benchmarks.faults`.

Simulated events go through worker processes three times. The first run is undisturbed. The second must give the same
bytes although faults strike. The third adds corrections, erasures and verdicts, and must leave nothing stale.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.settings import Settings
from scripts.servers.kinds import Kafka, Redis
from tests.faults import faults
from tests.faults.faults import flush_redis, kill, kill_broker, restart_broker, restart_redis, scale, stall
from tests.faults.runs import Run, check_equal, check_nothing_stale, eventually, outputs, simulate, with_changes
from tests.workers.models import risk_model

FAULTS = [
    *(kill, restart_redis, scale(3), kill, flush_redis, stall, kill, restart_broker, scale(1)),
    *faults.CRASHES,
    *(kill, scale(3), stall, kill, kill_broker, kill, restart_redis, kill, stall, scale(1)),
    *(kill, scale(2), kill, flush_redis, kill, scale(1)),
]
EMBEDDED_FAULTS = [kill, kill, scale(3), kill, kill, kill, scale(1), kill, kill, kill]
RUNS = ("equal", "changes", "embedded")

say = partial(print, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=100_000)
    parser.add_argument("--bookings", type=int, default=50_000)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--folder", type=Path, help="An empty folder in which to keep the logs and data.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_all(arguments.folder or Path(scratch), arguments.reports, arguments.bookings, arguments.runs)


def run_all(folder: Path, reports: int, bookings: int, runs: list[str]) -> None:
    folder = folder.resolve()
    crimes = list(simulate_reports(reports, seed=11))
    train_linkage(crimes[:5_000]).save(folder / "linkage")
    risk_model().save(folder / "risk")
    events = simulate(crimes, bookings)
    with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as redis:

        def deployment(name: str, **servers: str) -> Run:
            say(f"run: {name}")
            settings = Settings(data=folder / name, prefix=f"{name}.", snapshot_minutes=0.5, **servers)
            return Run(folder, settings, kafka, redis, say=say)

        served = {"kafka": kafka.address, "redis": redis.url}
        if {"equal", "embedded"} & set(runs):
            with deployment("undisturbed", **served).through(events, []) as client:
                expected = outputs(client, events)
        if "equal" in runs:
            with deployment("equal", **served).through(events, FAULTS) as client:
                say(json.dumps(eventually(partial(check_equal, client, events, expected), 600)))
        if "changes" in runs:
            changed, model = with_changes(events, share=0.01), LinkageModel.load(folder / "linkage")
            with deployment("changes", **served).through(changed, FAULTS) as client:
                say(json.dumps(eventually(partial(check_nothing_stale, client, changed, model), 600)))
        if "embedded" in runs:
            with deployment("embedded").through(events, EMBEDDED_FAULTS) as client:
                say(json.dumps(eventually(partial(check_equal, client, events, expected), 600)))
    say("passed")


if __name__ == "__main__":
    main()
