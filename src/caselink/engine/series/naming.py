"""Gives new groups the ids of the series that they continue, and says what changed."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Callable, Mapping

from caselink.engine.series.evidence import Entry
from caselink.engine.series.grouping import Group
from caselink.schemas.series import Series

Lookup = Callable[[str], Series | None]


def announce(before: list[Series], groups: list[Group], entries: Mapping[str, Entry], lookup: Lookup) -> list[Series]:
    """The series that differ once `groups` replace `before`: active ones first, so that every pointer resolves."""
    old = {series.series_id: series for series in before}
    was_in = {report_id: series.series_id for series in before for report_id in series.report_ids}
    shared = Counter(
        (was_in[report_id], number)
        for number, group in enumerate(groups)
        for report_id in group.report_ids
        if report_id in was_in
    )
    names = _names(shared, groups, lookup)
    sources: dict[str, list[str]] = {name: [] for name in names}
    heirs: dict[str, list[str]] = {name: [] for name in old}
    for series_id, number in shared:
        if series_id != names[number]:
            sources[names[number]].append(series_id)
            heirs[series_id].append(names[number])
    merged = {
        series_id: names[number]
        for (series_id, number), count in shared.items()
        if count == len(old[series_id].report_ids) and series_id != names[number]
    }

    changes = []
    for name, group in zip(names, groups, strict=True):
        previous = old.get(name) or lookup(name)
        series = Series(
            series_id=name,
            revision=previous.revision + 1 if previous else 1,
            status="active",
            change="updated" if name in old else "created",
            report_ids=group.report_ids,
            solved_report_ids=[report_id for report_id in group.report_ids if entries[report_id].offenders],
            links=group.links,
            merged_from=[source for source in sources[name] if source in merged],
            split_from=[source for source in sources[name] if source not in merged],
            split_into=heirs.get(name, []),
        )
        if series.split_from or series.split_into:
            series.change = "split"
        elif series.merged_from:
            series.change = "merged"
        if previous is None or _content(previous) != _content(series):
            changes.append(series)
    for name, series in old.items():
        if name not in sources:
            ended = Series(
                series_id=name, revision=series.revision + 1, status="dissolved", change="dissolved", report_ids=[]
            )
            if name in merged:
                ended.status = ended.change = "merged"
                ended.merged_into = merged[name]
            else:
                ended.split_into = heirs[name]
            changes.append(ended)
    return changes


def _content(series: Series) -> tuple[object, ...]:
    return series.report_ids, series.solved_report_ids, series.links


def _names(shared: Counter[tuple[str, int]], groups: list[Group], lookup: Lookup) -> list[str]:
    """An id follows the most of its reports, and at least two. In a tie it is the earlier group's or series'."""
    inherited: dict[int, str] = {}
    for (series_id, number), count in shared.most_common():
        if count > 1 and number not in inherited and series_id not in inherited.values():
            inherited[number] = series_id
    return [inherited.get(number) or _new_name(group.report_ids[0], lookup) for number, group in enumerate(groups)]


def _new_name(first_report_id: str, lookup: Lookup) -> str:
    """From a digest, not a counter, so that a second run over more reports renumbers nothing."""
    for attempt in itertools.count():
        name = "S-" + hashlib.sha256(f"{attempt}:{first_report_id}".encode()).hexdigest()[:12]
        if (series := lookup(name)) is None or series.status != "active":
            break
    return name
