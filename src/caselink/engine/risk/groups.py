"""Errors by race, sex and age band. This is the only place where race and sex are read."""

from collections import Counter

import numpy as np
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate

from caselink.engine.reporting.statistics import Estimate, calibration_error, proportion
from caselink.engine.risk.features import Queries
from caselink.engine.risk.figures import SMALLEST_DENOMINATOR, SMALLEST_GROUP, Comparison, Group
from caselink.engine.risk.histories import Histories

UNRECORDED = ""
_AGE_BANDS = {18: "18 to 24", 25: "25 to 34", 35: "35 to 44", 45: "45 to 54", 55: "55 and over"}


def attributes(histories: Histories, queries: Queries) -> dict[str, np.ndarray]:
    """Each query's race, sex and age band. Race and sex are the latest recorded by the query's day."""
    found = {}
    for attribute in ("race", "sex"):
        stated = [getattr(booking, attribute) or UNRECORDED for booking in histories.bookings]
        spelling = {name.casefold(): name for name, _ in reversed(Counter(stated).most_common())}
        names = np.array([spelling[name.casefold()] for name in stated], dtype=object)
        latest = np.maximum.accumulate(np.where(names != UNRECORDED, np.arange(len(names)), -1))[queries.stop - 1]
        found[attribute] = np.where(latest >= queries.first, names[latest], UNRECORDED)
    band = np.searchsorted(list(_AGE_BANDS), queries.age, side="right") - 1
    return {**found, "age band": np.array(list(_AGE_BANDS.values()), dtype=object)[band]}


def large_groups(names: np.ndarray) -> list[str]:
    """Those that are not suppressed, by name."""
    return sorted(name for name, size in Counter(names).items() if name != UNRECORDED and size >= SMALLEST_GROUP)


def compare(probabilities: np.ndarray, flagged: np.ndarray, outcomes: np.ndarray, names: np.ndarray) -> Comparison:
    """One question's errors in each group. Every array is (people,)."""
    large = large_groups(names)
    suppressed = len(set(names) - {UNRECORDED, *large})
    if not large:
        return Comparison(groups=[], suppressed_groups=suppressed)
    shown = np.isin(names, large)
    rates = MetricFrame(
        metrics={"positive": false_positive_rate, "negative": false_negative_rate},
        y_true=outcomes[shown].astype(int),
        y_pred=flagged[shown].astype(int),
        sensitive_features=names[shown].tolist(),
    ).by_group
    groups = []
    for name in large:
        predicted, charged = probabilities[names == name], outcomes[names == name]
        groups.append(
            Group(
                name=name,
                people=len(charged),
                predicted=predicted.mean(),
                observed=proportion(charged.sum(), len(charged)),
                predicted_minus_observed=_mean(predicted - charged),
                calibration_error=calibration_error(predicted, charged),
                false_positive_rate=_rate(rates["positive"][name], (~charged).sum()),
                false_negative_rate=_rate(rates["negative"][name], charged.sum()),
            )
        )
    return Comparison(groups=groups, suppressed_groups=suppressed)


def _rate(share: float, among: int) -> Estimate:
    return proportion(share * among, among) if among >= SMALLEST_DENOMINATOR else Estimate()


def _mean(values: np.ndarray) -> Estimate:
    value, reach = values.mean(), 1.96 * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(value=value, low=value - reach, high=value + reach)
