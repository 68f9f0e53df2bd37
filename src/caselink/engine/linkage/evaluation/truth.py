"""What the labels say about a set of reports, in the forms that measuring needs."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN
from caselink.engine.linkage.training.labels import Labels
from caselink.engine.series.grouping import MOST_REPORTS
from caselink.schemas.events import Report, Verdict


class Truth:
    """Reports are named by their row. A pair is known if both reports are solved, or an analyst decided it."""

    def __init__(self, reports: Sequence[Report], verdicts: Iterable[Verdict] = ()) -> None:
        self._reports = reports
        self._labels = Labels(reports, verdicts)
        links = self._labels.links
        graph = sparse.csr_array((np.ones(len(links), bool), tuple(links.T)), shape=(len(reports), len(reports)))
        self.series: np.ndarray = connected_components(graph, directed=False)[1]
        """(reports,): a number that linked reports share, co-offenders' included."""
        self.solved = self._labels.solved

    def outcomes(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """LINKED, UNLINKED or UNKNOWN, for arrays that broadcast together. Another of -1 is UNKNOWN."""
        return np.where(self._labels.known(rows, others), self._labels.linked(rows, others), UNKNOWN).astype(np.int8)

    @cached_property
    def linked_pairs(self) -> np.ndarray:
        """(pairs, 2), later report first. Reports of one incident are no link to find.

        A label on more reports than a series can hold is taken in runs of that many, or the pairs would be countless.
        """
        runs: dict[str, list[int]] = {}
        for row, report in enumerate(self._reports):
            for offender in set(report.offenders):
                runs.setdefault(offender, []).append(row)
        pairs = [self._labels.links]
        for rows in runs.values():
            for start in range(0, len(rows) - 1, MOST_REPORTS):
                pairs.append(np.array(list(combinations(rows[start : start + MOST_REPORTS][::-1], 2))))
        distinct = np.unique(np.concatenate(pairs), axis=0)
        incidents: dict[str | int, int] = {}
        incident = np.array([incidents.setdefault(r.incident_id or row, row) for row, r in enumerate(self._reports)])
        later, earlier = distinct.T
        return distinct[(self.outcomes(later, earlier) == LINKED) & (incident[later] != incident[earlier])]
