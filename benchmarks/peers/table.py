"""Reports as the columns that both peers compare: a flat map in kilometres, days, and behaviours as bits."""

from collections import defaultdict
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from benchmarks.workshop import TRAINING_REPORTS, Reports, read

_KM_A_DEGREE = 111.2
_EARLIER_IN_SERIES = 4


class Table(NamedTuple):
    """History first, then the new reports."""

    ids: list[str]
    east_km: np.ndarray
    north_km: np.ndarray
    day: np.ndarray
    words: np.ndarray
    """(words, reports), 64 behaviours in each."""
    size: np.ndarray
    history: int
    links: np.ndarray
    """(pairs, 2) among the training reports, the later one first."""


def load(data: Reports) -> Table:
    """An unknown place is put at the middle of the map, as a peer with no notion of one must do."""
    history = data.count - data.new_count
    ids, facts, masks, links = [], [], [], []
    bits: dict[str, int] = {}
    series = defaultdict(list)
    for row, report in enumerate(chain(read(data.history), read(data.new))):
        ids.append(report["report_id"])
        day = datetime.fromisoformat(report["occurred_from"]).timestamp() / 86_400
        facts.append((report.get("lon", -1.5), report.get("lat", 53.0), day))
        masks.append(sum(1 << bits.setdefault(name, len(bits)) for name in report["behaviours"]))
        if history - TRAINING_REPORTS <= row < history:
            own = series[report["offenders"][0]]
            links += [(row, earlier) for earlier in own[-_EARLIER_IN_SERIES:]]
            own.append(row)
    lon, lat, day = np.array(facts).T
    width = len(bits) // 64 + 1
    words = np.frombuffer(b"".join(mask.to_bytes(8 * width, "little") for mask in masks), np.uint64)
    words = np.ascontiguousarray(words.reshape(-1, width).T)
    columns = (
        lon * _KM_A_DEGREE * np.cos(np.radians(lat.mean())),
        lat * _KM_A_DEGREE,
        day,
        np.bitwise_count(words).sum(0),
    )
    east_km, north_km, day, size = (column.astype(np.float32) for column in columns)
    return Table(ids, east_km, north_km, day, words, size, history, np.array(links))
