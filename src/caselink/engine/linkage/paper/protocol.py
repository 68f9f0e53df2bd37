"""The paper's protocol: five folds split by series, each scored on pairs of its own reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from caselink.engine.linkage.evaluation.truth import Truth
from caselink.engine.linkage.places import Frame
from caselink.engine.linkage.training.encoder import behaviour_matrix, geo_time
from caselink.engine.linkage.training.labels import Labels
from caselink.engine.linkage.vocabulary import Vocabulary
from caselink.engine.torching import seeded
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

FOLDS = 5
FALSE_POSITIVE_RATE = 0.15
UNLINKED_PER_LINK = 50
METHOD_NOTE = (
    f"{FOLDS} folds split by series. Each method is trained on four and scored on the other's linked pairs, with "
    f"{UNLINKED_PER_LINK} unlinked pairs drawn for each. Figures are percentages: the mean ± the standard deviation "
    f"over folds. The paper doesn't state its false-positive rate or its share of linked pairs; ours are "
    f"{FALSE_POSITIVE_RATE:.0%} and 1 in {UNLINKED_PER_LINK + 1}."
)
_MOST_TEST_REPORTS = 5_000
_MOST_TEST_LINKS = 5_000


class TooFewSeries(CaselinkError):
    """The labels can't fill the folds."""


@dataclass(frozen=True)
class Fold:
    """No series is on both sides. Everything fitted, the vocabulary included, comes from `train` alone."""

    train: Sequence[Report]
    test: Sequence[Report]
    verdicts: Sequence[Verdict]
    feature_map: Mapping[str, str]
    seed: int
    pairs: np.ndarray
    """(pairs, 2) rows of `test`, later report first."""

    @cached_property
    def labels(self) -> Labels:
        """Of `train`."""
        return Labels(self.train, self.verdicts)

    @cached_property
    def frame(self) -> Frame:
        return Frame.fit(self.train)

    @cached_property
    def behaviours(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Of `train` and of `test`."""
        vocabulary = Vocabulary.fit(self.train, self.feature_map)
        return behaviour_matrix(self.train, vocabulary), behaviour_matrix(self.test, vocabulary)

    @cached_property
    def geo_time(self) -> np.ndarray:
        """Of `pairs`."""
        return geo_time(self.test, self.frame, self.pairs)


class Method(NamedTuple):
    """A way to score pairs."""

    title: str
    score: Callable[[Fold], np.ndarray]
    """Trains on a fold and scores its pairs, higher for likelier links."""
    mapped: bool = True
    """Whether it is given the feature map."""


class Spread(BaseModel):
    """A share, over the folds."""

    mean: float
    deviation: float
    folds: list[float]

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.deviation:.1f}"


class MethodResult(BaseModel):
    """One row of the paper's tables."""

    title: str
    auc: Spread
    true_positives: Spread
    """At FALSE_POSITIVE_RATE."""
    auprc: Spread


def cross_validate(
    reports: Sequence[Report],
    methods: Sequence[Method],
    feature_map: Mapping[str, str] | None = None,
    verdicts: Sequence[Verdict] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> list[MethodResult]:
    """Every method meets the same folds and the same pairs."""
    truth, random = Truth(reports, verdicts), np.random.default_rng(seed)
    figures = np.empty((len(methods), 3, FOLDS))
    progress("Cross-validating", 0, FOLDS * len(methods))
    for number, (train_rows, test_rows) in enumerate(split_by_series(truth, random)):
        pairs, linked = _test_pairs(truth, test_rows, random)
        train, test = ([reports[row] for row in rows] for rows in (train_rows, test_rows))
        mapped, unmapped = (Fold(train, test, verdicts, groups, seed, pairs) for groups in (feature_map or {}, {}))
        for place, method in enumerate(methods):
            with seeded(seed):
                figures[place, :, number] = measure_pairs(linked, method.score(mapped if method.mapped else unmapped))
            progress("Cross-validating", number * len(methods) + place + 1, FOLDS * len(methods))
    results = []
    for method, measures in zip(methods, figures, strict=True):
        auc, found, auprc = (Spread(mean=f.mean(), deviation=f.std(ddof=1), folds=f.tolist()) for f in measures)
        results.append(MethodResult(title=method.title, auc=auc, true_positives=found, auprc=auprc))
    return results


def split_by_series(truth: Truth, random: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training rows and test rows. Only labelled reports are tested."""
    with_links = np.unique(truth.series[truth.linked_pairs[:, 0]])
    if len(with_links) < 2 * FOLDS:
        raise TooFewSeries(
            f"The paper's protocol needs at least {2 * FOLDS} series of linked reports, not {len(with_links)}."
        )
    sizes = np.bincount(truth.series)
    turn = random.random(len(sizes))
    fold_of = np.empty(len(sizes), int)
    # Dealing out the series with links first gives every fold its share of them.
    fold_of[np.lexsort((turn, ~np.isin(np.arange(len(sizes)), with_links)))] = np.arange(len(sizes)) % FOLDS
    folds, labelled = fold_of[truth.series], truth.solved | (sizes[truth.series] > 1)
    splits = []
    for number in range(FOLDS):
        rows = np.flatnonzero((folds == number) & labelled)
        kept = rows[np.argsort(turn[truth.series[rows]], kind="stable")[:_MOST_TEST_REPORTS]]
        splits.append((np.flatnonzero(folds != number), np.sort(kept)))
    return splits


def measure_pairs(linked: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """AUC, the true-positive rate at FALSE_POSITIVE_RATE, and AUPRC."""
    false_positives, true_positives, _ = roc_curve(linked, scores)
    found = np.interp(FALSE_POSITIVE_RATE, false_positives, true_positives)
    return roc_auc_score(linked, scores), float(found), average_precision_score(linked, scores)


def _test_pairs(truth: Truth, rows: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    links = truth.linked_pairs[np.isin(truth.linked_pairs, rows).all(axis=1)]
    links = np.searchsorted(rows, random.permutation(links)[:_MOST_TEST_LINKS])
    drawn = np.sort(random.integers(len(rows), size=(2 * UNLINKED_PER_LINK * len(links), 2)))[:, ::-1]
    series = truth.series[rows][drawn]
    unlinked = drawn[series[:, 0] != series[:, 1]][: UNLINKED_PER_LINK * len(links)]
    if not len(unlinked):
        raise TooFewSeries("The paper's protocol needs linked and unlinked pairs in every fold, and one lacks them.")
    return np.r_[links, unlinked], np.arange(len(links) + len(unlinked)) < len(links)
