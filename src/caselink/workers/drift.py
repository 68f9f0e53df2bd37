"""How far new reports, their scores and analysts' verdicts have moved from what the model was trained on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.events import Report
from caselink.workers import metrics

DECILES = 10


@dataclass(frozen=True)
class Drift:
    """Counts over some new reports, beside the training data's figures. A share of nothing is None."""

    reports: int
    no_place: int
    behaviours: int
    unseen: Counter[str]
    """How often each behaviour that the model has never seen occurs."""
    top_scores: list[int]
    """How many reports have their best score in each decile of the best scores at training."""
    trained_behaviours_per_report: float
    trained_no_place_share: float

    @property
    def unseen_share(self) -> float | None:
        """The share of behaviours that the model can make no use of."""
        return _share(self.unseen.total(), self.behaviours)

    @property
    def behaviours_per_report(self) -> float | None:
        return _share(self.behaviours, self.reports)

    @property
    def no_place_share(self) -> float | None:
        return _share(self.no_place, self.reports)

    @property
    def score_shift(self) -> float | None:
        """The share of best scores that would have to change decile to look as at training: 0 to 0.9."""
        scored = sum(self.top_scores)
        return _share(sum(abs(count - scored / DECILES) for count in self.top_scores) / 2, scored)

    def record(self) -> None:
        """Adds these counts to the worker's metrics."""
        metrics.DRIFT_REPORTS.inc(self.reports)
        metrics.DRIFT_NO_PLACE.inc(self.no_place)
        metrics.DRIFT_BEHAVIOURS.inc(self.behaviours)
        metrics.DRIFT_UNSEEN.inc(self.unseen.total())
        for decile, count in enumerate(self.top_scores, start=1):
            if count:
                metrics.DRIFT_SCORES.labels(decile).inc(count)
        metrics.DRIFT_REFERENCE.labels("behaviours_per_report").set(self.trained_behaviours_per_report)
        metrics.DRIFT_REFERENCE.labels("no_place_share").set(self.trained_no_place_share)


def measure_drift(
    model: LinkageModel, reports: Sequence[Report] = (), top_scores: Sequence[float] | np.ndarray = ()
) -> Drift:
    """Compares reports, or reports' best scores (-inf where there is no candidate), or both, with the model's."""
    reference = model.manifest.fitted["reference"]
    scores = np.asarray(top_scores, dtype=float)
    deciles = np.searchsorted(reference["top_score_deciles"], scores[np.isfinite(scores)])
    return Drift(
        reports=len(reports),
        no_place=sum(report.place_kind is None for report in reports),
        behaviours=sum(len(report.behaviours) for report in reports),
        unseen=Counter(chain.from_iterable(map(model.vocabulary.unseen, reports))),
        top_scores=np.bincount(deciles, minlength=DECILES).tolist(),
        trained_behaviours_per_report=reference["behaviours_per_report"],
        trained_no_place_share=reference["no_place_share"],
    )


def verdict_precision(verdicts: Iterable[str]) -> float | None:
    """The share of decided leads that analysts confirmed. "unsure" counts neither way."""
    counts = Counter(verdicts)
    return _share(counts["linked"], counts["linked"] + counts["unlinked"])


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
