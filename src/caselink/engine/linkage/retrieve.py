"""Step 2: each report's shortlist of earlier reports, and the evidence on each pair."""

from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.evidence import Weights, compare
from caselink.index.casebase import CaseBase, Reach
from caselink.index.records import Encoded
from caselink.index.rough import Rough
from caselink.index.shortlist import SHORTLIST, Shortlists

EXHAUSTIVE = Reach(latent=0, newest=2**31)
BATCH = 32
"""Reports compared at once: few enough that their evidence stays in the processor's cache."""


class Retriever(NamedTuple):
    """A case base, and how a model searches it."""

    base: CaseBase
    rough: Rough
    weights: Weights
    reach: Reach = Reach()

    def shortlists(
        self,
        reports: Encoded,
        stops: np.ndarray,
        size: int = SHORTLIST,
        *,
        first: int = 0,
        including: int | None = None,
    ) -> Shortlists:
        """Among arrivals from `first` up to each stop. `including` joins every shortlist."""
        lists = self.base.retrieve(reports, first, stops, self.reach, self.rough, size)
        if including is not None:
            lists = lists._replace(arrivals=np.insert(lists.arrivals, size, -1, axis=1))
            lacking = np.flatnonzero((lists.arrivals != including).all(axis=1))
            lists.arrivals[lacking, (lists.arrivals[lacking] >= 0).sum(axis=1)] = including
        return lists

    def features(self, reports: Encoded, lists: Shortlists, solved_before: np.ndarray) -> np.ndarray:
        """See `evidence.compare`."""
        return compare(self.base.held, reports, lists, solved_before, self.rough, self.weights)

    def given(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The features of stored reports (n,) against chosen `others` (n, k), reading no labels."""
        reports = self.base.take(rows)
        lists = self.shortlists(reports, rows, 1)._replace(arrivals=others.astype(np.int32, order="C"))
        return self.features(reports, lists, np.zeros_like(rows))
