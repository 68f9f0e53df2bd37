"""`link` and the Python API against the peers, on the same simulated reports in the same run."""

import gc
from collections import deque
from typing import Any

import psutil

from benchmarks.workshop import Reports, microseconds
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.files.events import read_reports
from caselink.files.linking import link_file, load_reports
from caselink.files.writing import write_lines
from caselink.workers.interpreter import tune_interpreter

TOP = 100
_SINGLES, _SPLINK_SINGLES = 1_000, 10
_REPEATS = 3


def ours(data: Reports) -> dict[str, Any]:
    """What `caselink link` does for each new report: read, validate, encode, index, retrieve, rescore and write."""
    model, out = LinkageModel.load(data.model), data.home / "caselink.jsonl"
    deque(link_file(Linker(model), data.new, TOP), 0)  # Loads the compiled code, which is start-up.
    tune_interpreter()
    figures: dict[str, Any] = {"link_us": float("inf")}
    for repeat in range(_REPEATS if data.count <= 1_000_000 else 1):
        linker, before = Linker(model), psutil.Process().memory_info().rss
        history = data.count - data.new_count
        figures["load_us"] = microseconds(lambda: deque(load_reports(linker, data.history), 0), history)  # noqa: B023
        out.unlink(missing_ok=True)
        lines = (line for matches in link_file(linker, data.new, TOP) for line in matches.lines())
        figures["link_us"] = min(figures["link_us"], microseconds(lambda: write_lines(out, lines), data.new_count))  # noqa: B023
        if not repeat:
            figures["bytes_a_report"] = round((psutil.Process().memory_info().rss - before) / data.count)

    # The same reports again through the API, as if they had never come.
    new = read_reports(data.new)
    gc.freeze()
    singles = new[:_SINGLES]
    linker.erase([report.report_id for report in new])
    figures["api_one_us"] = microseconds(lambda: [linker.link([one]).findings() for one in singles], len(singles))
    rest = new[len(singles) :]
    figures["api_batch_us"] = microseconds(lambda: linker.link(rest).findings(), len(rest))
    figures["hit@10"] = data.hit_at_10(out)
    return figures


def peers(data: Reports, count: int) -> dict[str, Any]:
    """On the first `count` new reports. Reading and encoding them is not charged to a peer, nor are probabilities."""
    from benchmarks.peers.fellegi_sunter import Splink
    from benchmarks.peers.scan import Scan
    from benchmarks.peers.table import load

    table, out = load(data), data.home / "peer.jsonl"
    figures: dict[str, Any] = {"compared": count, "our_hit@10": data.hit_at_10(data.home / "caselink.jsonl", count)}
    scan, repeats = Scan(table), range(_REPEATS)
    figures["scan_us"] = min(microseconds(lambda: write_lines(out, scan.lines(count, TOP)), count) for _ in repeats)
    figures["scan_hit@10"] = data.hit_at_10(out)
    if not data.kind:  # Blocking on place scores every pair where places are missing or the same.
        splink = Splink(table)
        arrivals = splink.arrivals(0, count)
        figures["splink_us"] = min(
            microseconds(lambda: write_lines(out, splink.lines(arrivals, TOP)), count) for _ in repeats
        )
        figures["splink_hit@10"] = data.hit_at_10(out)
        singles = [splink.arrivals(skip, 1) for skip in range(_SPLINK_SINGLES)]
        figures["splink_one_us"] = microseconds(lambda: [list(splink.lines(one, 10)) for one in singles], len(singles))
    return figures
