"""Groups a few reports into series: the surest links first, and each only if it breaks no rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from caselink.engine.series.evidence import Entry
from caselink.schemas.series import Basis, SeriesLink

MOST_REPORTS = 150
"""Bounds the cost of an update and the size of a message, even where one label such as "unknown" is on everything."""


@dataclass(frozen=True)
class Rules:
    """How far the model's own links are trusted."""

    least_probability: float = 0.7
    """A weaker link is an alert, but builds no series."""
    least_cohesion: float = 0.6
    """The probabilities along the links between any two members must multiply to this much."""
    most_suggested: int = 30
    """Suggested links in one series. Confirming one makes room for another."""
    uncalibrated_probability: float = 0.8
    """What a report's best alert counts as where the model gives no probability: two chain, and three don't."""


@dataclass(slots=True)
class Group:
    """Reports joined so far."""

    report_ids: list[str]
    solved: bool
    rejected: set[str]
    """The reports that some member must stay apart from."""
    links: list[SeriesLink] = field(default_factory=list)
    suggested: int = 0


def group_reports(report_ids: list[str], entries: Mapping[str, Entry], rules: Rules) -> list[Group]:
    """The groups of two or more among these reports, which come earliest first."""
    group_of = {
        report_id: Group(
            [report_id],
            bool(entries[report_id].offenders),
            {other for other, linked in entries[report_id].verdicts.items() if not linked},
        )
        for report_id in report_ids
    }

    def join(one: str, other: str, basis: Basis, probability: float | None = None) -> bool:
        small, large = sorted((group_of[one], group_of[other]), key=lambda group: len(group.report_ids))
        if small is large or len(small.report_ids) + len(large.report_ids) > MOST_REPORTS:
            return False
        if not large.rejected.isdisjoint(small.report_ids):
            return False
        large.report_ids += small.report_ids
        large.solved |= small.solved
        large.rejected |= small.rejected
        large.links += [
            *small.links,
            SeriesLink(report_id=one, candidate_id=other, basis=basis, probability=probability),
        ]
        large.suggested += small.suggested + (basis == "suggested")
        group_of.update(dict.fromkeys(small.report_ids, large))
        return True

    for one, other, basis in _firm_links(report_ids, entries):
        join(one, other, basis)

    # Firm links are certain, so each firm group is one node of the tree that suggested links make.
    node = {report_id: group.report_ids[0] for report_id, group in group_of.items()}
    tree: dict[str, dict[str, float]] = {name: {} for name in node.values()}
    suggestions = [
        (rules.uncalibrated_probability if probability is None else probability, one, other, probability)
        for one in report_ids
        for other, probability in entries[one].links.items()
        if other in group_of
    ]
    for strength, one, other, probability in sorted(suggestions, key=lambda suggestion: -suggestion[0]):
        first, second = group_of[one], group_of[other]
        # Two solved groups that share no offender are known to be different, whatever the model says.
        if first is second or (first.solved and second.solved):
            continue
        if first.suggested + second.suggested >= rules.most_suggested:
            continue
        cohesion = _weakest_path(tree, node[one]) * strength * _weakest_path(tree, node[other])
        if cohesion >= rules.least_cohesion and join(one, other, "suggested", probability):
            tree[node[one]][node[other]] = tree[node[other]][node[one]] = strength

    groups = list({id(group): group for group in group_of.values() if group.links}.values())
    for group in groups:
        group.report_ids.sort(key=lambda report_id: entries[report_id].order)
        group.links.sort(key=lambda link: (entries[link.report_id].order, entries[link.candidate_id].order))
    return groups


def _firm_links(report_ids: list[str], entries: Mapping[str, Entry]) -> Iterator[tuple[str, str, Basis]]:
    latest: dict[str, str] = {}
    for report_id in report_ids:
        for offender in entries[report_id].offenders:
            if offender in latest:
                yield report_id, latest[offender], "solved"
            latest[offender] = report_id
    earlier = set()
    for report_id in report_ids:
        for other, linked in entries[report_id].verdicts.items():
            if linked and other in earlier:
                yield report_id, other, "confirmed"
        earlier.add(report_id)


def _weakest_path(tree: Mapping[str, Mapping[str, float]], start: str, parent: str | None = None) -> float:
    weakest = 1.0
    for end, strength in tree[start].items():
        if end != parent:
            weakest = min(weakest, strength * _weakest_path(tree, end, start))
    return weakest
