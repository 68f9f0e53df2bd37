"""A peer: a logistic regression on distance, time gap and Jaccard similarity, over every earlier report."""

from collections.abc import Iterator

import numpy as np
import orjson
from sklearn.linear_model import LogisticRegression

from benchmarks.peers.table import Table


class Scan:
    """What a competent analyst would script."""

    def __init__(self, table: Table) -> None:
        self._table = table
        later, earlier = table.links.T
        strangers = np.random.default_rng(0).integers(0, later.repeat(10))
        evidence = np.column_stack(self._evidence(np.r_[later, later.repeat(10)], np.r_[earlier, strangers]))
        fitted = LogisticRegression(max_iter=500).fit(evidence, np.arange(len(evidence)) < len(later))
        self._weights = fitted.coef_[0].astype(np.float32)

    def lines(self, count: int, top: int) -> Iterator[bytes]:
        """The first `count` new reports' candidates."""
        ids = self._table.ids
        for row in range(self._table.history, self._table.history + count):
            distance, gap, jaccard = self._evidence(row, slice(row))
            misfit = -self._weights[0] * distance - self._weights[1] * gap - self._weights[2] * jaccard
            best = misfit.argpartition(top)[:top]
            candidates = [{"report_id": ids[other]} for other in best[misfit[best].argsort()].tolist()]
            yield orjson.dumps({"report_id": ids[row], "candidates": candidates})

    def _evidence(self, one: int | np.ndarray, other: slice | np.ndarray) -> tuple[np.ndarray, ...]:
        table = self._table
        shared = np.bitwise_count(table.words[0, one] & table.words[0, other])
        for word in table.words[1:]:
            shared += np.bitwise_count(word[one] & word[other])
        squared_km = np.square(table.east_km[one] - table.east_km[other]) + np.square(
            table.north_km[one] - table.north_km[other]
        )
        both = shared.astype(np.float32)
        jaccard = both / (table.size[other] + (table.size[one] + 1e-3) - both)
        return np.log(squared_km + 0.0025), np.log(np.abs(table.day[one] - table.day[other]) + 1), jaccard
