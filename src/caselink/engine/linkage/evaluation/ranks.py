"""How high the first true link is ranked."""

import numpy as np
from pydantic import BaseModel

from caselink.engine.linkage.evaluation.replay import DEPTH, Replay
from caselink.engine.reporting.statistics import Estimate, bootstrap

DEPTHS = (1, 10, DEPTH)


class Ranks(BaseModel):
    """Over the reports that have an earlier link. Intervals resample whole series."""

    hit_at: dict[int, Estimate]
    """The share with a linked report among their first so many candidates."""
    hit_curve: list[float]
    """The same at every depth from 1."""
    median_first_rank: int | None
    """Null where it is beyond the candidates read."""


class Comparison(BaseModel):
    """Another ranking of the same reports."""

    name: str
    ranks: Ranks
    lead_at: dict[int, Estimate]
    """Our hit rate minus theirs, with a paired interval."""


def measure_ranks(replay: Replay, first_ranks: np.ndarray | None = None) -> Ranks:
    """The replay's own ranks, or those of another ranking of its reports."""
    ranks = (replay.first_ranks if first_ranks is None else first_ranks)[replay.has_link]
    median = np.sort(ranks)[(len(ranks) - 1) // 2] if len(ranks) else np.inf
    return Ranks(
        hit_at={depth: _mean(replay, ranks <= depth) for depth in DEPTHS},
        hit_curve=[np.mean(ranks <= depth) for depth in range(1, DEPTH + 1)] if len(ranks) else [],
        median_first_rank=int(median) if np.isfinite(median) else None,
    )


def compare_ranks(replay: Replay, name: str, first_ranks: np.ndarray) -> Comparison:
    """`first_ranks` is another replay's, or comes from `replay.ranks_of`."""
    ours, theirs = replay.first_ranks[replay.has_link], first_ranks[replay.has_link]
    lead = {depth: _mean(replay, (ours <= depth).astype(int) - (theirs <= depth)) for depth in DEPTHS}
    return Comparison(name=name, ranks=measure_ranks(replay, first_ranks), lead_at=lead)


def _mean(replay: Replay, values: np.ndarray) -> Estimate:
    series = replay.truth.series[replay.rows[replay.has_link]]
    return bootstrap(lambda rows: float(values[rows].mean()), len(values), clusters=series)
