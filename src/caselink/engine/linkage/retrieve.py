"""Step 2: each report's shortlist of earlier reports, and the evidence on each pair."""

from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.evidence import Weights, compare
from caselink.index.casebase import CaseBase, Reach
from caselink.index.records import Encoded
from caselink.index.rough import Rough
from caselink.index.shortlist import SHORTLIST

EXHAUSTIVE = Reach(latent=0, newest=2**31)
BATCH = 64
"""Reports handled at once: few enough that their evidence stays in the processor's cache."""


class Pairs(NamedTuple):
    """Reports against their shortlists."""

    arrivals: np.ndarray
    """(reports, shortlist); -1 pads."""
    features: np.ndarray
    """(reports, shortlist, evidence.WIDTH)."""


class Retriever(NamedTuple):
    """A case base, and how a model searches it."""

    base: CaseBase
    rough: Rough
    weights: Weights
    reach: Reach = Reach()

    def __call__(
        self,
        reports: Encoded,
        stops: np.ndarray,
        size: int = SHORTLIST,
        *,
        first: int = 0,
        solved_before: np.ndarray | None = None,
        including: int | None = None,
    ) -> Pairs:
        """Pairs among arrivals from `first` up to each stop. `including` joins every shortlist."""
        lists = self.base.retrieve(reports, first, stops, self.reach, self.rough, size)
        if including is not None:
            lists = lists._replace(arrivals=np.insert(lists.arrivals, size, -1, axis=1))
            lacking = np.flatnonzero((lists.arrivals != including).all(axis=1))
            lists.arrivals[lacking, (lists.arrivals[lacking] >= 0).sum(axis=1)] = including
        known = stops if solved_before is None else solved_before
        return Pairs(lists.arrivals, compare(self.base.held, reports, lists, known, self.rough, self.weights))

    def given(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The features of stored reports (n,) against chosen `others` (n, k), reading no labels."""
        reports = self.base.take(rows)
        lists = self.base.retrieve(reports, 0, rows, self.reach, self.rough, 1)._replace(
            arrivals=others.astype(np.int32, order="C")
        )
        return compare(self.base.held, reports, lists, np.zeros_like(rows), self.rough, self.weights)
