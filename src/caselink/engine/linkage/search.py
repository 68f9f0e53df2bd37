"""Steps 2 and 3 for a batch of reports: their shortlists, ranked, and the grounds of any score that is asked about."""

from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.evidence import WIDTH
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.rescore import Ranking, rank
from caselink.engine.linkage.retrieve import BATCH, Retriever
from caselink.index.records import Encoded
from caselink.index.shortlist import Shortlists


class Grounds(NamedTuple):
    """What chosen scores rest on. Each array has a row for each pair."""

    rows: np.ndarray
    """Which of the reports that were matched."""
    arrivals: np.ndarray
    """Its candidate."""
    scores: np.ndarray
    context: np.ndarray
    """What the report's other candidates add to the score."""
    features: np.ndarray

    def some(self, chosen: slice | np.ndarray) -> "Grounds":
        """Some of the pairs."""
        return Grounds._make(array[chosen] for array in self)


class Search:
    """Each step runs over all the reports before the next begins, which keeps its part of the index in the cache."""

    def __init__(
        self,
        model: LinkageModel,
        retriever: Retriever,
        reports: Encoded,
        stops: np.ndarray,
        lists: Shortlists,
        top: int,
    ) -> None:
        self._reports, self._stops, self._lists = reports, stops, lists
        self._retriever, self._calibration = retriever, model.fitted.calibration
        raw = np.empty(lists.arrivals.shape, np.float32)
        for start in range(0, len(stops), BATCH):
            rows = slice(start, start + BATCH)
            raw[rows] = model.head(self._features(rows))
        self.ranking = rank(lists.arrivals, raw, top)
        self.scores = self.ranking.scores(self._calibration)

    def grounds(self, chosen: np.ndarray) -> Grounds:
        """For the places that `chosen` (reports, top) marks. Comparing again costs less than keeping all evidence."""
        ranking, places = self.ranking, np.nonzero(chosen)
        rows, arrivals = places[0], ranking.arrivals[places]
        features, distinct = np.empty((len(rows), WIDTH), np.float32), np.flatnonzero(chosen.any(axis=1))
        for start in range(0, len(distinct), BATCH):
            some = distinct[start : start + BATCH]
            pairs = slice(*rows.searchsorted([some[0], some[-1] + 1]))
            listed = ((some[:, None] << 32) + self._lists.arrivals[some]).ravel()
            order = listed.argsort()
            found = order[listed.searchsorted((rows[pairs] << 32) + arrivals[pairs], sorter=order)]
            features[pairs] = self._features(some).reshape(-1, WIDTH)[found]
        picked = Ranking(arrivals, ranking.raw[places], ranking.rivals[places], ranking.crowd[rows, 0])
        return Grounds(rows, arrivals, self.scores[places], picked.context(self._calibration), features)

    def _features(self, rows: slice | np.ndarray) -> np.ndarray:
        lists = Shortlists(self._lists.arrivals[rows], self._lists.crowding[rows])
        return self._retriever.features(self._reports.rows(rows), lists, self._stops[rows])
