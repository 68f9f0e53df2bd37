"""`link` and the Python API against the peers, on the same simulated reports in the same run.

Each takes its turn in every round, so that a machine whose speed wanders treats them alike. A figure is the median.
"""

import gc
from collections import deque
from collections.abc import Callable
from statistics import median
from typing import Any

import psutil

from benchmarks.workshop import Reports, microseconds
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.files.events import read_reports
from caselink.files.linking import link_file, load_reports, write_matches
from caselink.files.writing import write_lines
from caselink.workers.interpreter import tune_interpreter

TOP = 100
_SINGLES, _SPLINK_SINGLES = 1_000, 10
_ROUNDS = 5


class Ours:
    """What `caselink link` does for each new report: read, validate, encode, index, retrieve, rescore and write."""

    def __init__(self, data: Reports) -> None:
        self._data, self._model = data, LinkageModel.load(data.model)
        self.out = data.home / "caselink.jsonl"
        self.linker = Linker(self._model)
        deque(link_file(self.linker, data.new, TOP), 0)  # Loads the compiled code, which is start-up.
        tune_interpreter()

    def load(self) -> float:
        """Starts afresh from the history."""
        data, self.linker = self._data, Linker(self._model)
        return microseconds(lambda: load_reports(self.linker, data.history), data.count - data.new_count)

    def link(self) -> float:
        self.out.unlink(missing_ok=True)
        batches = link_file(self.linker, self._data.new, TOP)
        return microseconds(lambda: write_matches(self.out, batches), self._data.new_count)

    def api(self) -> dict[str, float]:
        """The new reports again, as if they had never come."""
        new, linker = read_reports(self._data.new), self.linker
        gc.freeze()
        singles, rest = new[:_SINGLES], new[_SINGLES:]
        linker.erase([report.report_id for report in new])
        return {
            "api_one_us": microseconds(lambda: [linker.link([one]).findings() for one in singles], len(singles)),
            "api_batch_us": microseconds(lambda: linker.link(rest).findings(), len(rest)),
        }


def compare(data: Reports, count: int) -> dict[str, Any]:
    """The peers, if `count` is not 0, link that many. They are not charged for reading, encoding or probabilities."""
    ours, before = Ours(data), psutil.Process().memory_info().rss
    figures: dict[str, Any] = {"load_us": ours.load(), "link_us": ours.link()}
    figures["bytes_a_report"] = round((psutil.Process().memory_info().rss - before) / data.count)
    if count:
        turns = _peers(data, count, figures)
        gc.freeze()
        rounds: dict[str, list[float]] = {name: [] for name in ("link", *turns)}
        for _ in range(_ROUNDS):
            ours.load()
            for name, turn in {"link": ours.link, **turns}.items():
                rounds[name].append(turn())
        figures |= {f"{name}_us": median(costs) for name, costs in rounds.items()} | {"rounds": rounds}
        figures |= {f"{name}_hit@10": data.hit_at_10(data.home / f"{name}.jsonl") for name in turns}
        figures |= {"compared": count, "our_hit@10": data.hit_at_10(ours.out, count)}
    return figures | ours.api() | {"hit@10": data.hit_at_10(ours.out)}


def _peers(data: Reports, count: int, figures: dict[str, Any]) -> dict[str, Callable[[], float]]:
    """Each peer's turn. Splink's cost for one report at a time goes into `figures`."""
    from benchmarks.peers.fellegi_sunter import Splink
    from benchmarks.peers.scan import Scan
    from benchmarks.peers.table import load

    def turn(name: str, lines: Callable[[], Any]) -> Callable[[], float]:
        return lambda: microseconds(lambda: write_lines(data.home / f"{name}.jsonl", lines()), count)

    table, turns = load(data), {}
    if not data.kind:  # Blocking on place scores every pair where places are missing or the same.
        splink = Splink(table)
        arrivals, singles = splink.arrivals(0, count), [splink.arrivals(skip, 1) for skip in range(_SPLINK_SINGLES)]
        figures["splink_one_us"] = microseconds(lambda: [list(splink.lines(one, 10)) for one in singles], len(singles))
        turns["splink"] = turn("splink", lambda: splink.lines(arrivals, TOP))
    scan = Scan(table)
    return turns | {"scan": turn("scan", lambda: scan.lines(count, TOP))}
