"""What chosen scores rest on, kept aside so that they can be explained without a second search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.evidence import WIDTH
from caselink.engine.linkage.rescore import Calibration, Ranking
from caselink.engine.linkage.retrieve import Pairs


class Grounds(NamedTuple):
    """Each array has a row for each pair."""

    rows: np.ndarray
    """Which of the reports that were matched."""
    arrivals: np.ndarray
    """Its candidate."""
    scores: np.ndarray
    context: np.ndarray
    """What the report's other candidates add to the score."""
    features: np.ndarray

    @classmethod
    def of(cls, pairs: Pairs, ranking: Ranking, calibration: Calibration, chosen: np.ndarray, first: int) -> "Grounds":
        """For the places in a ranking that `chosen` (reports, top) marks. Its reports are numbered from `first`."""
        rows, _ = places = np.nonzero(chosen)
        arrivals = ranking.arrivals[places]
        picked = Ranking(arrivals, ranking.raw[places], ranking.rivals[places], ranking.crowd[rows, 0])
        features = pairs.features[rows, (pairs.arrivals[rows] == arrivals[:, None]).argmax(axis=1)]
        return cls(rows + first, arrivals, picked.scores(calibration), picked.context(calibration), features)

    @classmethod
    def joined(cls, parts: Sequence["Grounds"]) -> "Grounds":
        """End to end."""
        return cls._make(map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def some(self, chosen: slice | np.ndarray) -> "Grounds":
        """Some of the pairs."""
        return Grounds._make(array[chosen] for array in self)


_NONE = Grounds(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros((0, WIDTH), np.float32))
