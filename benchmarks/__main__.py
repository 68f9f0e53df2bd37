"""Runs caselink and its peers on the same simulated data, and prints the figures as JSON Lines.

python -m benchmarks [PART ...]      after `scripts/setup dev,benchmarks`, on an otherwise idle machine
"""

import argparse
import json
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks import commands, importing, linking, streaming
from benchmarks.plot import plot_cost
from benchmarks.workshop import Reports

Rows = Iterator[dict[str, Any]]

AWKWARD = {
    "one dense city": ("towns", 1),
    "half at one address": ("one_address_share", 0.5),
    "no places": ("no_place_share", 1),
    "5,000 behaviours": ("behaviours", 5_000),
}


def _apart(measure: Callable[..., dict[str, Any]], *arguments: object) -> dict[str, Any]:
    """In a new process, so that one measurement's memory is not another's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def _sized(folder: Path, count: int, *kind: tuple[str, Any]) -> Reports:
    return Reports(folder, count, min(count * 3 // 10, 30_000), kind)


def _link(data: Reports, compared: int) -> dict[str, Any]:
    _apart(getattr, data, "home")  # Simulates the data, if it is not there yet.
    return {"reports": data.count} | _apart(linking.compare, data, compared)


def link(folder: Path) -> Rows:
    for count, compared in ((22_000, 6_600), (100_000, 5_000), (1_000_000, 2_000)):
        yield _link(_sized(folder, count), compared)


def ten_million(folder: Path) -> Rows:
    yield _link(_sized(folder, 10_000_000), 0)


def awkward(folder: Path) -> Rows:
    for name, kind in AWKWARD.items():
        yield {"data": name} | _link(_sized(folder, 100_000, kind), 2_000)


def whole_commands(folder: Path) -> Rows:
    yield {"help_seconds": commands.help_seconds()}
    for count in (22_000, 220_000):
        yield {"reports": count} | commands.linkage(folder, count)
    for people in (2_500, 25_000):
        yield {"people": people} | _apart(commands.risk, folder, people)
    for rows in (10_000, 1_000_000):
        yield importing.measure(rows)


def stream(folder: Path) -> Rows:
    for transport, count in (("kafka", 1_000_000), ("embedded", 100_000)):
        yield {"transport": transport, "reports": count} | _apart(
            streaming.stream, _sized(folder, count), transport == "kafka"
        )


def restart(folder: Path) -> Rows:
    yield {"reports": 1_000_000} | _apart(streaming.restart, _sized(folder, 1_000_000))


PARTS = {
    "link": link,
    "awkward": awkward,
    "commands": whole_commands,
    "stream": stream,
    "restart": restart,
    "ten-million": ten_million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}; all unless named.")
    parser.add_argument("--folder", type=Path, default=Path("build/benchmarks"), help="Keeps the data and the figures.")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    # Cost is CPU time, and idle threads that spin would be charged to whoever started them.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CASELINK_LOG_LEVEL="warning")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts or PARTS:
        with (arguments.folder / f"{name}.jsonl").open("w") as figures:
            for row in PARTS[name](arguments.folder):
                for file in (figures, None):
                    print(json.dumps({"part": name, **row}), file=file, flush=True)
    plot_cost(arguments.folder)


if __name__ == "__main__":
    main()
