"""Inputs to calibrated, coherent probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from caselink.engine.graph import Graph
from caselink.engine.risk.features import Features, Inputs, Queries, by_length

PARTS = 1_000_000
"""Probabilities are whole millionths, so that they are coherent as written and not only before rounding."""

# onnxruntime rounds a lone row, and the rows left over from its vector width, differently from the rest.
_ROW_MULTIPLE = 8
_FRESH_HALF_LIFE_DAYS = 7
_PRIOR_EXAMPLES = 80.0


class Committee:
    """The graphs of one model. Each gives (queries, 4) probabilities, and their log-odds are averaged."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._graphs = [Graph(files[name]) for name in sorted(files)]

    def log_odds(self, inputs: Inputs) -> np.ndarray:
        """(queries, 4) Before calibration."""
        members = [_run(graph, inputs)[0].astype(np.float64).clip(1e-6, 1 - 1e-6) for graph in self._graphs]
        total: np.ndarray = np.add.reduce([np.log(member / (1 - member)) for member in members])
        return total / len(members)

    def feature_weights(self, inputs: Inputs) -> np.ndarray:
        """(queries, 4, sequence features) From an architecture that weighs its features. Each row adds up to 1."""
        return _run(self._graphs[0], inputs)[1]

    def score(self, features: Features, queries: Queries) -> np.ndarray:
        """`log_odds`, without holding every query's inputs at once."""
        return np.concatenate([np.empty((0, 4)), *(self.log_odds(features(block)) for block in queries.blocks())])


def _run(graph: Graph, inputs: Inputs) -> list[np.ndarray]:
    if "sequence" not in inputs:
        return _run_evenly(graph, inputs)
    rows, parts = zip(*by_length(inputs), strict=True)
    order = np.argsort(np.concatenate(rows))
    return [np.concatenate(output)[order] for output in zip(*(_run_evenly(graph, part) for part in parts), strict=True)]


def _run_evenly(graph: Graph, inputs: Inputs) -> list[np.ndarray]:
    count = len(next(iter(inputs.values())))
    if spare := -count % _ROW_MULTIPLE:
        inputs = {name: np.concatenate([values, values[:1].repeat(spare, axis=0)]) for name, values in inputs.items()}
    return [output[:count] for output in graph(**inputs)]


class Calibration(BaseModel):
    """For each question, a straight line in the log-odds, with a further shift in the days just after a booking."""

    slope: list[float]
    shift: list[float]
    fresh_shift: list[float]

    @classmethod
    def fit(cls, slope: np.ndarray, log_odds: np.ndarray, since_days: np.ndarray, outcomes: np.ndarray) -> Self:
        """The shifts that make predictions match outcomes, on dates and at bookings alike."""
        columns = np.column_stack([np.ones(len(log_odds)), _freshness(since_days)])
        shifts = np.array([_correct(slope[q] * log_odds[:, q], columns, outcomes[:, q]) for q in range(4)])
        return cls(slope=slope.tolist(), shift=shifts[:, 0].tolist(), fresh_shift=shifts[:, 1].tolist())

    def __call__(self, log_odds: np.ndarray, since_days: np.ndarray) -> np.ndarray:
        """(queries, 4) Coherent probabilities."""
        shifted = log_odds * self.slope + self.shift + _freshness(since_days)[:, None] * self.fresh_shift
        return coherent(sigmoid(shifted))


@dataclass(frozen=True)
class Scorer:
    """A committee and its calibration."""

    committee: Committee
    calibration: Calibration

    def __call__(self, features: Features, queries: Queries) -> np.ndarray:
        """(queries, 4) Calibrated, coherent probabilities."""
        return self.calibration(self.committee.score(features, queries), queries.since_days(features.histories))


def fit_slope(log_odds: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(4,) How far to trust the spread of the log-odds. Only people kept out of training can show that."""
    centred = log_odds - log_odds.mean(axis=0)
    ones = np.ones(len(log_odds))
    changes = [_correct(log_odds[:, q], np.column_stack([ones, centred[:, q]]), outcomes[:, q])[1] for q in range(4)]
    return np.maximum(1 + np.array(changes), 0.1)


def coherent(probabilities: np.ndarray) -> np.ndarray:
    """`any` moved to between the likeliest level and the levels' sum."""
    parts: np.ndarray = np.rint(probabilities * PARTS).clip(1, PARTS - 1)
    # One part short of the sum, which a reader adding floats could otherwise find exceeded.
    parts[:, 0] = parts[:, 0].clip(parts[:, 1:].max(axis=1), parts[:, 1:].sum(axis=1) - 1)
    return parts / PARTS


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Log-odds to probabilities."""
    probabilities: np.ndarray = 1 / (1 + np.exp(-log_odds))
    return probabilities


def _freshness(since_days: np.ndarray) -> np.ndarray:
    fresh: np.ndarray = np.exp2(-since_days / _FRESH_HALF_LIFE_DAYS)
    return fresh


def _correct(offset: np.ndarray, columns: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Logistic regression on top of `offset`, drawn towards no change, so few or no positives still give an answer."""
    change = np.zeros(columns.shape[1])
    for _ in range(50):
        predicted = sigmoid(offset + columns @ change)
        gradient = columns.T @ (outcomes - predicted) - _PRIOR_EXAMPLES / 4 * change
        curvature = (columns.T * (predicted * (1 - predicted))) @ columns + _PRIOR_EXAMPLES / 4 * np.eye(len(change))
        step = np.linalg.solve(curvature, gradient).clip(-0.5, 0.5)
        change += step
        if np.abs(step).max() < 1e-9:
            break
    return change.round(6)  # The last digits depend on how many threads summed them.
