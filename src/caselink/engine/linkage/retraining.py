"""Trains a successor to the model in service, and compares the two on reports that neither was trained on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from caselink.engine.linkage.evaluation.held_out import count_seen, feature_map_of
from caselink.engine.linkage.evaluation.ranks import Ranks, compare_ranks, measure_ranks
from caselink.engine.linkage.evaluation.replay import Replay, replay
from caselink.engine.linkage.evaluation.truth import LINKED, UNKNOWN
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.training.pipeline import fingerprint, train_linkage
from caselink.engine.reporting.statistics import Estimate, proportion
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

HELD_OUT_SHARE = 0.2
MOST_HELD_OUT = 10_000


class Showing(BaseModel):
    """How one model did on the held-out reports."""

    model_version: str
    ranks: Ranks
    alerts: int
    alert_precision: Estimate
    """Of the alerts that labels or verdicts can judge."""
    unseen_behaviours: int


class Contest(BaseModel):
    """The model in service against its successor."""

    reports: int
    with_earlier_link: int
    in_service: Showing
    retrained: Showing
    gain_at: dict[int, Estimate]
    """The successor's hit rate minus the other's, with a paired interval."""

    def conclusion(self) -> str:
        """In one sentence, by hit@10."""
        gain = self.gain_at[10]
        if gain.low is None or gain.high is None:
            return "Too few held-out reports have a known earlier link to say which model is better."
        if gain.low > 0:
            return "The retrained model finds more links."
        if gain.high < 0:
            return "The retrained model finds fewer links. Keep the one in service."
        return "Neither model clearly finds more links."


class Retraining(NamedTuple):
    model: LinkageModel
    contest: Contest | None
    """None where no report is known to be new to the model in service."""


def retrain(
    in_service: LinkageModel,
    reports: Sequence[Report],
    verdicts: Sequence[Verdict],
    feature_map: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Retraining:
    """`reports` are in order of arrival. The options, and by default the feature map, are those in service."""
    new = _new_to(in_service, reports)
    # Half of what is new stays in training, or the successor would have nothing new to learn from.
    count = min(len(new) // 2, int(HELD_OUT_SHARE * len(reports)), MOST_HELD_OUT)
    held_out = new[len(new) - count :]
    withheld = {report.report_id for report in held_out}
    history = [report for report in reports if report.report_id not in withheld]
    if feature_map is None:
        feature_map = feature_map_of(in_service)
    model = train_linkage(
        history, feature_map=feature_map, verdicts=verdicts, options=in_service.options, progress=progress
    )
    if not held_out:
        return Retraining(model, None)
    before, after = (replay(each, history, held_out, verdicts, progress) for each in (in_service, model))
    contest = Contest(
        reports=len(held_out),
        with_earlier_link=int(after.has_link.sum()),
        in_service=_showing(before),
        retrained=_showing(after),
        gain_at=compare_ranks(after, in_service.version, before.first_ranks).lead_at,
    )
    return Retraining(model, contest)


def _new_to(model: LinkageModel, reports: Sequence[Report]) -> list[Report]:
    """A model keeps no ids. A report is new to it if it follows its very history, or its history's last day."""
    trained = model.manifest.metrics["reports"]
    if fingerprint(reports[:trained]) == model.manifest.data_fingerprint:
        return list(reports[trained:])
    return [report for report in reports if not count_seen(model, [report])]


def _showing(replayed: Replay) -> Showing:
    outcomes = replayed.top_outcomes[replayed.alerted]
    return Showing(
        model_version=replayed.model.version,
        ranks=measure_ranks(replayed),
        alerts=len(outcomes),
        alert_precision=proportion(int((outcomes == LINKED).sum()), int((outcomes != UNKNOWN).sum())),
        unseen_behaviours=sum(len(replayed.model.vocabulary.unseen(report)) for report in replayed.new),
    )
