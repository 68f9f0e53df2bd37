"""Estimates with 95% intervals, and calibration."""

import math
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel

_Z = 1.959964
_BINS = 10


class Estimate(BaseModel):
    """A figure and its 95% interval. All are null where there was nothing to measure."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return self._spelt(1, 3, "")

    def percent(self) -> str:
        """Such as "12.3% (10.1 to 15.0)"."""
        return self._spelt(100, 1, "%")

    def _spelt(self, scale: int, digits: int, unit: str) -> str:
        if self.value is None:
            return "–"
        text = f"{self.value * scale:.{digits}f}{unit}"
        if self.low is None or self.high is None:
            return text
        return f"{text} ({self.low * scale:.{digits}f} to {self.high * scale:.{digits}f})"


class CalibrationBin(BaseModel):
    """Cases with similar probabilities."""

    count: int
    predicted: float
    observed: Estimate


def proportion(successes: float, trials: float) -> Estimate:
    """A share with Wilson's interval, which stays honest for small groups and shares near 0 or 1."""
    if not trials:
        return Estimate()
    share, weight = successes / trials, _Z**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight)
    return Estimate(value=share, low=min(share, max(0, centre - reach)), high=max(share, min(1, centre + reach)))


def share_of(cases: np.ndarray) -> Estimate:
    """The proportion of the cases that are true."""
    return proportion(int(cases.sum()), len(cases))


def bootstrap(
    statistic: Callable[[np.ndarray], float],
    rows: int,
    clusters: np.ndarray | None = None,
    seed: int = 0,
    rounds: int = 1000,
) -> Estimate:
    """A statistic of row numbers, with its percentile interval. Rows of one cluster are drawn together.

    A statistic that is the difference between two methods on the same rows gives a paired interval.
    """
    if not rows or not math.isfinite(value := statistic(np.arange(rows))):
        return Estimate()
    cluster = np.arange(rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    count = int(cluster.max()) + 1
    if count == 1:
        return Estimate(value=value)
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(rounds))
    values = [statistic(np.repeat(np.arange(rows), times[cluster])) for times in draws]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return Estimate(value=value, low=low, high=high)


def calibration_bins(probabilities: np.ndarray, outcomes: np.ndarray) -> list[CalibrationBin]:
    """Ten bins of equal size, from the lowest probabilities up."""
    return [
        CalibrationBin(
            count=len(rows),
            predicted=float(probabilities[rows].mean()),
            observed=proportion(float(outcomes[rows].sum()), len(rows)),
        )
        for rows in np.array_split(np.argsort(probabilities, kind="stable"), _BINS)
        if len(rows)
    ]


def calibration_error(probabilities: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean gap between predicted and observed shares over those bins. NaN with no cases."""
    bins = calibration_bins(probabilities, outcomes)
    gaps = sum(part.count * abs(part.predicted - (part.observed.value or 0)) for part in bins)
    return gaps / len(probabilities) if bins else math.nan
