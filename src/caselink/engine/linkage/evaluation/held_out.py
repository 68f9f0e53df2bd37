"""Chooses what to replay, so that a model is never marked on its own training reports without a warning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.engine.linkage.evaluation.truth import Truth
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

_TRAINING_SHARE = 0.7


@dataclass(frozen=True)
class HeldOut:
    """A model, its case base, and the reports to score."""

    model: LinkageModel
    history: list[Report]
    new: list[Report]
    stand_in: bool = False
    """Whether `model` was trained here, in place of the one given."""
    warnings: list[str] = field(default_factory=list)


def arrived_at(report: Report) -> datetime:
    """When a report could first have been matched."""
    return report.reported_at or report.occurred_from


def feature_map_of(model: LinkageModel) -> dict[str, str]:
    """The map that the model was trained with, as far as its vocabulary goes."""
    terms = model.vocabulary.terms
    return {behaviour: terms.groups[position] for behaviour, position in terms.positions.items()}


def count_seen(model: LinkageModel, reports: Iterable[Report]) -> int:
    """How many of the reports the model may have trained on. A model keeps no ids, so this goes by their dates."""
    return len(_by_training_period(model, reports)[0])


def hold_out(
    model: LinkageModel,
    reports: Sequence[Report],
    history: Sequence[Report] | None = None,
    verdicts: Sequence[Verdict] = (),
    progress: Progress = silent,
) -> HeldOut:
    """With a `history`, all other `reports` are scored. Otherwise, those dated after the model's training reports.

    If that leaves nothing to measure, a stand-in with the model's settings is trained on the earliest reports.
    """
    reports = _latest(reports)
    if history is not None:
        known = {report.report_id for report in history}
        new = sorted((report for report in reports if report.report_id not in known), key=arrived_at)
        if not new:
            raise CaselinkError(
                "Every report is also in the history, so none is left to replay. Leave out the history."
            )
        warning = (
            f"{count_seen(model, new):,} of the {len(new):,} replayed reports are dated within the model's training "
            "period. If it trained on them, these figures flatter it."
        )
        return HeldOut(model, _latest(history), new, warnings=[warning] if count_seen(model, new) else [])

    ordered = sorted(reports, key=arrived_at)
    earlier, later = _by_training_period(model, ordered)
    if later:
        with_links = Truth([*earlier, *later], verdicts).linked_pairs[:, 0]
        if not len(with_links) or with_links.max() >= len(earlier):
            return HeldOut(model, earlier, later)
    split = round(_TRAINING_SHARE * len(ordered))
    earlier, later = ordered[:split], ordered[split:]
    metrics = model.manifest.metrics
    try:
        stand_in = train_linkage(  # It gets no kind of label that the model went without.
            earlier if metrics["solved_reports"] else without_offenders(earlier),
            feature_map=feature_map_of(model),
            verdicts=verdicts if metrics["verdicts"] else (),
            options=model.options,
            progress=progress,
        )
    except CaselinkError as error:
        raise CaselinkError(
            f"No report to test on is later than the model's training reports, and a stand-in can't be trained: {error}"
        ) from None
    warning = (
        f"These figures are a stand-in's. The file has nothing to test {model.version} on that is later than its "
        f"training reports, so a model with the same settings was trained on the earliest {len(earlier):,} reports "
        f"and tested on the other {len(later):,}."
    )
    return HeldOut(stand_in, earlier, later, stand_in=True, warnings=[warning])


def _latest(reports: Iterable[Report]) -> list[Report]:
    return list({report.report_id: report for report in reports}.values())


def _by_training_period(model: LinkageModel, reports: Iterable[Report]) -> tuple[list[Report], list[Report]]:
    last_day = date.fromisoformat(model.manifest.metrics["last_day"])
    earlier: list[Report] = []
    later: list[Report] = []
    for report in reports:
        (later if report.occurred_from.date() > last_day else earlier).append(report)
    return earlier, later
