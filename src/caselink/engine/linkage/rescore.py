"""Step 3: the fusion head scores each pair, and calibration turns that into the log-odds of a link."""

from typing import NamedTuple

import numpy as np

from caselink.engine.graph import Graph
from caselink.engine.linkage.evidence import WIDTH
from caselink.index.machine import compiled, inlined
from caselink.index.shortlist import SHORTLIST

DECIMALS = 4
"""Scores are rounded where they are made, so every interface shows the same number."""
RIVALS = 10
CROWD = 64
"""A candidate this far down a list is nearly always unrelated, so its score shows what chance alone gives."""
_RAW_STEP = 2.0**-16
_RAW_LIMIT = 100.0


class Calibration(NamedTuple):
    """log-odds = slope × raw − rivalry × the strength of the report's other candidates + intercept.

    If even the crowd of unrelated candidates scores over `crowd_limit`, the model is out of its depth: a rare code has
    become common, say. Each point over the limit then costs `crowd_weight`, which stops a flood of false alerts.
    """

    slope: float = 1.0
    rivalry: float = 0.0
    intercept: float = 0.0
    crowd_limit: float = 0.0
    crowd_weight: float = 0.0


class Ranking(NamedTuple):
    """Each report's candidates, best first. Arrays are (reports, top)."""

    arrivals: np.ndarray
    """-1 pads."""
    raw: np.ndarray
    rivals: np.ndarray
    """log(1 + Σ exp raw) over the best RIVALS candidates besides this one."""
    crowd: np.ndarray
    """(reports, 1): the raw score in place CROWD, or -inf."""

    def context(self, calibration: Calibration) -> np.ndarray:
        """What the other candidates add to each one's log-odds."""
        excess = np.maximum(self.crowd - calibration.crowd_limit, 0)
        context: np.ndarray = -calibration.rivalry * self.rivals - calibration.crowd_weight * excess
        return context

    def scores(self, calibration: Calibration) -> np.ndarray:
        """-inf pads."""
        scores = calibration.slope * self.raw + self.context(calibration) + calibration.intercept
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
    ranking = _unpack(packed, top)
    if arrivals.shape[1] <= SHORTLIST:
        return ranking
    return ranking._replace(crowd=rank(arrivals[:, :SHORTLIST].copy(), raw[:, :SHORTLIST].copy(), 1).crowd)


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


@inlined
def _raw_at(row: np.ndarray, place: int) -> float:
    """The raw score in a place, counted from the best, of one sorted row; -inf if there is none."""
    if place >= len(row) or row[len(row) - 1 - place] < 0:
        return -np.inf
    return float((row[len(row) - 1 - place] >> 32) * _RAW_STEP - _RAW_LIMIT)


@compiled
def _unpack(packed: np.ndarray, top: int) -> Ranking:
    shape = (len(packed), top)
    ranking = Ranking(np.empty(shape, np.int64), np.empty(shape), np.empty(shape), np.empty((len(packed), 1)))
    strengths = np.empty(RIVALS + 1)
    for index, row in enumerate(packed):
        ranking.crowd[index, 0], rivals = _raw_at(row, CROWD - 1), 0.0
        for place in range(RIVALS + 1):
            strengths[place] = np.exp(_raw_at(row, place))
        for place in range(top):
            if place <= RIVALS:
                rivals = 1.0
                for other in range(RIVALS + 1):
                    rivals += strengths[other] * (other != place)
                rivals = np.log(rivals)
            raw = _raw_at(row, place)
            ranking.arrivals[index, place] = row[len(row) - 1 - place] & 0xFFFFFFFF if raw > -np.inf else -1
            ranking.raw[index, place], ranking.rivals[index, place] = raw, rivals
    return ranking
