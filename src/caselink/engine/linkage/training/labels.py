"""Which pairs of training reports are known to be linked, from solved series and analysts' verdicts."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from caselink.schemas.events import Report, Verdict

_NEIGHBOURS_IN_SERIES = 3


class Labels:
    """Reports are named by their row in the history. A verdict overrules the offenders of its pair."""

    def __init__(self, reports: Sequence[Report], verdicts: Iterable[Verdict]) -> None:
        self._count = len(reports)
        series: dict[str, int] = {}
        cells = [
            (row, series.setdefault(name, len(series)))
            for row, r in enumerate(reports)
            for name in dict.fromkeys(r.offenders)
        ]
        rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
        self._members = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(reports), len(series)))
        self.solved = np.diff(self._members.indptr) > 0

        row_of = {report.report_id: row for row, report in enumerate(reports)}
        latest = {
            int(self._key(np.array(row_of[verdict.report_id]), np.array(row_of[verdict.candidate_id]))): verdict.verdict
            for verdict in verdicts
            if verdict.report_id in row_of and verdict.candidate_id in row_of
        }
        self._confirmed = np.array([key for key, verdict in latest.items() if verdict == "linked"], np.int64)
        self._rejected = np.array([key for key, verdict in latest.items() if verdict == "unlinked"], np.int64)
        self.verdicts = len(self._confirmed) + len(self._rejected)
        self.labelled = self.solved.copy()
        """Reports of which something is known about an earlier one."""
        self.labelled[np.r_[self._confirmed, self._rejected] // self._count] = True

    def linked(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For arrays that broadcast together. A row of -1 is linked to nothing."""
        rows, others = np.broadcast_arrays(rows, others)
        shared = self._members[rows.ravel()].multiply(self._members[others.ravel()]).sum(axis=1).reshape(rows.shape) > 0
        keys = self._key(rows, others)
        linked: np.ndarray = (shared | np.isin(keys, self._confirmed)) & ~np.isin(keys, self._rejected) & (others >= 0)
        return linked

    def known(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether `linked` is a fact for each pair, rather than a guess: both are solved, or an analyst decided."""
        judged = np.isin(self._key(rows, others), np.r_[self._confirmed, self._rejected])
        known: np.ndarray = ((self.solved[rows] & self.solved[others]) | judged) & (others >= 0)
        return known

    @cached_property
    def links(self) -> np.ndarray:
        """Linked pairs (pairs, 2), later report first. A long series gives each report with the few before it."""
        by_series = self._members.tocsc()
        rows, series = by_series.indices, np.repeat(np.arange(by_series.shape[1]), np.diff(by_series.indptr))
        keys = [
            self._key(rows[back:], rows[:-back])[series[back:] == series[:-back]]
            for back in range(1, _NEIGHBOURS_IN_SERIES + 1)
        ]
        return np.column_stack(
            np.divmod(np.setdiff1d(np.concatenate([*keys, self._confirmed]), self._rejected), self._count)
        )

    def _key(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        keys: np.ndarray = np.maximum(rows, others).astype(np.int64) * self._count + np.minimum(rows, others)
        return keys
