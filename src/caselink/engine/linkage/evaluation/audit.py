"""Alert and error rates by area, offence or any other group named in the reports' details."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.stats import fisher_exact

from caselink.engine.linkage.evaluation.groups import check_details, group_by
from caselink.engine.linkage.evaluation.held_out import hold_out
from caselink.engine.linkage.evaluation.replay import Replay, replay
from caselink.engine.linkage.evaluation.summary import label_warnings
from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN, UNLINKED
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.reporting.statistics import Estimate, share_of
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

RATES = {
    "alerted": "Reports that raise an alert",
    "wrong_alerts": "Alerts that are wrong",
    "false_alarms": "Solved reports with no earlier link that raise an alert",
    "missed": "Reports whose link is not in the first ten",
}
LEAST_REPORTS = 20
"""Smaller groups are pooled: their rates say little, and their names could identify someone."""
MOST_GROUPS = 40
_POOLED = "(smaller groups)"
_LEVEL = 0.05


class GroupRates(BaseModel):
    """`rates` and `stands_out` use the names in RATES."""

    group: str
    reports: int
    rates: dict[str, Estimate]
    stands_out: list[str] = []
    """The rates that differ from all other reports' by more than chance."""
    predicted: float | None
    """The mean probability of the best candidate, where the labels can judge it."""
    observed: Estimate
    """How often that candidate is linked."""


class Audit(BaseModel):
    """The shape of an audit's JSON."""

    model_version: str
    stand_in: bool
    warnings: list[str]
    overall: GroupRates
    groupings: dict[str, list[GroupRates]]


def audit_linkage(
    model: LinkageModel,
    reports: Sequence[Report],
    *,
    by: Sequence[str] = (),
    history: Sequence[Report] | None = None,
    verdicts: Sequence[Verdict] = (),
    progress: Progress = silent,
) -> Audit:
    """`by` names details, in any letter case. Without it, area and offence are used where reports have them."""
    check_details(reports, by)
    held = hold_out(model, reports, history, verdicts, progress)
    replayed = replay(held.model, held.history, held.new, verdicts, progress)
    return Audit(
        model_version=model.version,
        stand_in=held.stand_in,
        warnings=[*held.warnings, *label_warnings(replayed)],
        overall=_rates(replayed, "All reports", np.ones(len(held.new), bool)),
        groupings={name: _compare_groups(replayed, groups) for name, groups in group_by(held.new, by).items()},
    )


def _compare_groups(replayed: Replay, groups: Sequence[str]) -> list[GroupRates]:
    """The rates of each group, largest first, given each replayed report's group."""
    common = [name for name, count in Counter(groups).most_common(MOST_GROUPS) if count >= LEAST_REPORTS]
    numbers = {name: number for number, name in enumerate(common)}
    member = np.array([numbers.get(name, len(common)) for name in groups])
    present = np.unique(member)
    results = []
    for number in present:
        rows = member == number
        rates = _rates(replayed, [*common, _POOLED][number], rows)
        for name, (counted, cases) in _cases(replayed).items():
            table = [np.bincount(cases[counted & side], minlength=2) for side in (rows, ~rows)]
            # Bonferroni's correction: among many groups, some differ by luck.
            if fisher_exact(table).pvalue < _LEVEL / (len(present) * len(RATES)):
                rates.stands_out.append(name)
        results.append(rates)
    return results


def _cases(replayed: Replay) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each rate: which reports it is over, and which of them it counts."""
    alerted, outcomes = replayed.alerted, replayed.top_outcomes
    return {
        "alerted": (np.ones(len(alerted), bool), alerted),
        "wrong_alerts": (alerted & (outcomes != UNKNOWN), outcomes == UNLINKED),
        "false_alarms": (replayed.truth.solved[replayed.rows] & ~replayed.has_link, alerted),
        "missed": (replayed.has_link, replayed.first_ranks > 10),
    }


def _rates(replayed: Replay, group: str, rows: np.ndarray) -> GroupRates:
    judged, probabilities = rows & (replayed.top_outcomes != UNKNOWN), replayed.top_probabilities
    return GroupRates(
        group=group,
        reports=rows.sum(),
        rates={name: share_of(cases[counted & rows]) for name, (counted, cases) in _cases(replayed).items()},
        predicted=probabilities[judged].mean() if probabilities is not None and judged.any() else None,
        observed=share_of(replayed.top_outcomes[judged] == LINKED),
    )
