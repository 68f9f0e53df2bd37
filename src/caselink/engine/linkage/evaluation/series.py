"""How good the series among the replayed reports are."""

from itertools import combinations

import numpy as np
from pydantic import BaseModel

from caselink.engine.linkage.evaluation.replay import Replay, without_offenders
from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN
from caselink.engine.series.batch import build_series
from caselink.engine.series.grouping import Rules


class SeriesQuality(BaseModel):
    """Over pairs of replayed reports. Sizes count replayed reports only."""

    series: int
    pairs: int
    precision: float | None
    """Of the pairs in one series that the labels can judge, the share that are linked."""
    recall: float | None
    """Of the linked pairs, the share that are in one series."""
    largest: int
    largest_true: int


def measure_series(replay: Replay, rules: Rules | None = None) -> SeriesQuality:
    """Builds series from the history's labels and the replay's alerts, with no verdicts, and checks them."""
    row = dict(zip((report.report_id for report in replay.new), replay.rows.tolist(), strict=True))
    built = build_series([*replay.history, *without_offenders(replay.new)], replay.alerts, rules=rules)
    groups = [rows for series in built if (rows := [row[name] for name in series.report_ids if name in row])]
    pairs = np.array([pair for rows in groups for pair in combinations(rows, 2)], np.int64).reshape(-1, 2)
    outcomes = replay.truth.outcomes(*pairs.T)
    right, judged = (outcomes == LINKED).sum(), (outcomes != UNKNOWN).sum()
    true_pairs = replay.truth.linked_pairs[replay.truth.linked_pairs[:, 1] >= len(replay.history)]
    found = set(map(frozenset, pairs.tolist())).intersection(map(frozenset, true_pairs.tolist()))
    return SeriesQuality(
        series=len(groups),
        pairs=len(pairs),
        precision=right / judged if judged else None,
        recall=len(found) / len(true_pairs) if len(true_pairs) else None,
        largest=max(map(len, groups), default=0),
        largest_true=np.bincount(replay.truth.series[replay.rows]).max(),
    )
