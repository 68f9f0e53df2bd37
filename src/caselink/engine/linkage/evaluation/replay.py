"""Replays reports in order of arrival: each is matched among those before it, as in the stream."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from caselink.engine.linkage.evaluation.thresholds import LINKED
from caselink.engine.linkage.evaluation.truth import Truth
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.progress import Progress, silent

DEPTH = 100
"""Candidates read for each report."""
_BATCH = 1000


@dataclass(frozen=True)
class Replay:
    """What a model found. Each array has one value for each of `new`."""

    model: LinkageModel
    history: Sequence[Report]
    new: Sequence[Report]
    truth: Truth
    """Over the history, then the new reports."""
    has_link: np.ndarray
    first_ranks: np.ndarray
    """The rank of the first linked candidate, from 1; inf if none is within DEPTH."""
    top_scores: np.ndarray
    """-inf with no candidate."""
    top_probabilities: np.ndarray | None
    top_outcomes: np.ndarray
    alerted_candidates: np.ndarray
    alerts: list[Finding]

    @property
    def rows(self) -> np.ndarray:
        """The new reports' rows in `truth`."""
        return len(self.history) + np.arange(len(self.new))

    @property
    def alerted(self) -> np.ndarray:
        return self.alerted_candidates > 0

    def ranks_of(self, ranking: Mapping[str, Sequence[str]]) -> np.ndarray:
        """`first_ranks` for another ranking of the same reports. Later arrivals in it are passed over."""
        row = {report.report_id: number for number, report in enumerate([*self.history, *self.new])}
        candidates, answered = np.full((len(self.new), DEPTH), -1), np.zeros(len(self.new), bool)
        for report_id, names in ranking.items():
            if (own := row.get(report_id, -1)) >= len(self.history):
                earlier = [row[name] for name in names if row.get(name, own) < own][:DEPTH]
                candidates[own - len(self.history), : len(earlier)] = earlier
                answered[own - len(self.history)] = True
        if len(missing := np.flatnonzero(self.has_link & ~answered)):
            raise CaselinkError(
                f"The other ranking has no line for {len(missing):,} of the replayed reports, such as "
                f"{self.new[missing[0]].report_id!r}. Make it from the same reports."
            )
        return _first_ranks(self.truth.outcomes(self.rows[:, None], candidates))


def replay(
    model: LinkageModel,
    history: Sequence[Report],
    new: Sequence[Report],
    verdicts: Iterable[Verdict] = (),
    progress: Progress = silent,
) -> Replay:
    """Scores `new` in the order given. Ids must be distinct, and the model should not have trained on `new`.

    Their offenders are withheld from the case base, since a crime is solved long after the next one is reported.
    """
    if not new:
        raise CaselinkError("There are no reports to replay.")
    truth, linker = Truth([*history, *new], verdicts), Linker(model)
    linker.add(history)
    parts, chances, alerts = [], [], []
    for start in range(0, len(new), _BATCH):
        batch = without_offenders(new[start : start + _BATCH])
        matches = linker.link(batch, top=DEPTH)
        outcomes = truth.outcomes(len(history) + start + np.arange(len(batch))[:, None], matches.arrivals)
        alerted = (matches.scores >= model.threshold).sum(axis=1)
        parts.append((_first_ranks(outcomes), matches.scores[:, 0].copy(), outcomes[:, 0].copy(), alerted))
        if matches.probabilities is not None:
            chances.append(matches.probabilities[:, 0].copy())
        alerts += matches.alerts()
        progress("Replaying reports", start + len(batch), len(new))
    ranks, scores, top_outcomes, counts = map(np.concatenate, zip(*parts, strict=True))
    probabilities = np.concatenate(chances) if chances else None
    has_link = np.isin(len(history) + np.arange(len(new)), truth.linked_pairs[:, 0])
    return Replay(model, history, new, truth, has_link, ranks, scores, probabilities, top_outcomes, counts, alerts)


def without_offenders(reports: Iterable[Report]) -> list[Report]:
    """The reports as they were before anyone solved them."""
    return [report.model_copy(update={"offenders": []}) if report.offenders else report for report in reports]


def _first_ranks(outcomes: np.ndarray) -> np.ndarray:
    linked = outcomes == LINKED
    return np.where(linked.any(axis=1), linked.argmax(axis=1) + 1, np.inf)
