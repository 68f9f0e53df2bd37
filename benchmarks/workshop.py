"""Simulated data and models for the benchmarks, made once and kept in a folder, and the clocks that they use."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from caselink.engine.folder import MANIFEST
from caselink.engine.linkage.simulation import simulate_reports
from caselink.files.writing import replacing, write_lines

TRAINING_REPORTS = 50_000


class Cost(NamedTuple):
    """Of one command, start-up included."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: int


def command(*arguments: object) -> list[str]:
    """`caselink` with these arguments."""
    return [sys.executable, "-m", "caselink", *map(str, arguments)]


def run(*arguments: object) -> Cost:
    """Runs `caselink` to its end."""
    started = time.perf_counter()
    process = subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"caselink {arguments[0]} failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds, cpu_seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return Cost(round(seconds, 2), round(cpu_seconds, 2), round(peak_bytes / 1e6))


def microseconds(work: Callable[[], object], units: int) -> float:
    """This process's CPU time for each unit of some work."""
    started = time.process_time()
    work()
    return round((time.process_time() - started) / units * 1e6, 1)


def read(path: Path) -> Iterator[dict[str, Any]]:
    """The lines of a JSON Lines file."""
    with path.open("rb") as file:
        yield from map(orjson.loads, file)


@dataclass(frozen=True)
class Reports:
    """A labelled history, and the new reports that follow it. `kind` is passed to the simulator."""

    folder: Path
    count: int
    new_count: int
    kind: tuple[tuple[str, Any], ...] = ()
    seed: int = 11

    @cached_property
    def home(self) -> Path:
        name = "-".join(map(str, ["reports", self.count, self.new_count, self.seed, *sum(self.kind, ())]))
        home = self.folder / name
        if not (home / "new.jsonl").exists():
            self._simulate(home)
        return home

    @property
    def history(self) -> Path:
        return self.home / "history.jsonl"

    @property
    def new(self) -> Path:
        """Without labels."""
        return self.home / "new.jsonl"

    @property
    def training(self) -> Path:
        """The end of the history, which is all that a model or a peer learns from."""
        return self.home / "training.jsonl"

    @cached_property
    def model(self) -> Path:
        """Trained afresh in each run, since the code may have changed."""
        (self.home / "model" / MANIFEST).unlink(missing_ok=True)
        run("train", "linkage", self.training, "--model", self.home / "model")
        return self.home / "model"

    def hit_at_10(self, links: Path, first: int | None = None) -> float:
        """Among the `first` new reports, the share of those with an earlier link that have one in their first ten."""
        offenders, earliest = self._truth
        hits = []
        for found in islice(read(links), first):
            own = offenders[found["report_id"]]
            if earliest[own] != found["report_id"]:
                hits.append(any(offenders[one["report_id"]] == own for one in found["candidates"][:10]))
        return round(sum(hits) / len(hits), 3)

    @cached_property
    def _truth(self) -> tuple[dict[str, str], dict[str, str]]:
        offenders = dict(line.split() for line in (self.home / "truth.txt").read_text().splitlines())
        return offenders, {offender: report_id for report_id, offender in reversed(offenders.items())}

    def _simulate(self, home: Path) -> None:
        reports, history = simulate_reports(self.count, self.seed, **dict(self.kind)), self.count - self.new_count
        with replacing(home / "truth.txt") as truth, replacing(home / "training.jsonl") as training:

            def lines(count: int, labelled: bool) -> Iterator[bytes]:
                for number, report in enumerate(islice(reports, count)):
                    truth.write(f"{report.report_id} {report.offenders[0]}\n".encode())
                    report.offenders, report.details = report.offenders if labelled else [], {}
                    line = report.to_json()
                    if labelled and number >= history - TRAINING_REPORTS:
                        training.write(line + b"\n")
                    yield line

            write_lines(home / "history.jsonl", lines(history, True))
            write_lines(home / "new.jsonl", lines(self.new_count, False))
