"""Step 3: the fusion head scores each pair, and calibration turns that into the log-odds of a link."""

from typing import NamedTuple

import numpy as np

from caselink.engine.graph import Graph
from caselink.engine.linkage.evidence import WIDTH
from caselink.index.machine import compiled

DECIMALS = 4
"""Scores are rounded where they are made, so every interface shows the same number."""
RIVALS = 10
_RAW_STEP = 2.0**-16
_RAW_LIMIT = 100.0


class Calibration(NamedTuple):
    """log-odds = slope × raw − rivalry × the strength of the report's other candidates + intercept."""

    slope: float = 1.0
    rivalry: float = 0.0
    intercept: float = 0.0


class Ranking(NamedTuple):
    """Each report's candidates, best first. All are (reports, top)."""

    arrivals: np.ndarray
    """-1 pads."""
    raw: np.ndarray
    rivals: np.ndarray
    """log(1 + Σ exp raw) over the best RIVALS candidates besides this one."""

    def scores(self, calibration: Calibration) -> np.ndarray:
        """-inf pads."""
        scores = calibration.slope * self.raw - calibration.rivalry * self.rivals + calibration.intercept
        return scores.round(DECIMALS)


class Head:
    """The exported fusion head."""

    def __init__(self, graph: bytes) -> None:
        self._graph = Graph(graph)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Raw scores (...) for features (..., WIDTH)."""
        return self._graph(features=features.reshape(-1, WIDTH))[0].reshape(features.shape[:-1])


def rank(arrivals: np.ndarray, raw: np.ndarray, top: int) -> Ranking:
    """The best `top` of each shortlist. The later arrival wins a tie."""
    packed = _pack(arrivals, raw)
    packed.sort(axis=1)
    return _unpack(packed, top)


@compiled
def _pack(arrivals: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Score and arrival in one integer, since numpy sorts those several times faster than it ranks floats."""
    packed = np.empty(arrivals.shape, np.int64)
    for index in range(arrivals.shape[0]):
        for place in range(arrivals.shape[1]):
            steps = np.int64(
                (min(max(np.float64(raw[index, place]), -_RAW_LIMIT), _RAW_LIMIT) + _RAW_LIMIT) / _RAW_STEP
            )
            packed[index, place] = steps << 32 | arrivals[index, place]  # A pad stays -1, and sorts first.
    return packed


@compiled
def _unpack(packed: np.ndarray, top: int) -> Ranking:
    shape, size = (len(packed), top), packed.shape[1]
    ranking = Ranking(np.empty(shape, np.int64), np.empty(shape), np.empty(shape))
    strengths = np.empty(RIVALS + 1)
    for index, row in enumerate(packed):
        for place in range(RIVALS + 1):
            real = place < size and row[size - 1 - place] >= 0
            strengths[place] = np.exp((row[size - 1 - place] >> 32) * _RAW_STEP - _RAW_LIMIT) if real else 0.0
        rivals = 0.0
        for place in range(top):
            if place <= RIVALS:
                rivals = 1.0
                for other in range(RIVALS + 1):
                    rivals += strengths[other] * (other != place)
                rivals = np.log(rivals)
            real = place < size and row[size - 1 - place] >= 0
            ranking.arrivals[index, place] = row[size - 1 - place] & 0xFFFFFFFF if real else -1
            ranking.raw[index, place] = (row[size - 1 - place] >> 32) * _RAW_STEP - _RAW_LIMIT if real else -np.inf
            ranking.rivals[index, place] = rivals
    return ranking
