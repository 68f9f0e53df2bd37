"""The parts that several pages share, and how each is made."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from fastapi import HTTPException
from pydantic import BaseModel, Field

from caselink.console.casebook.book import Casebook
from caselink.console.casebook.reports import area_of
from caselink.console.casebook.verdicts import Status
from caselink.schemas.events import Report
from caselink.schemas.findings import Candidate
from caselink.schemas.series import Series


class Behaviour(BaseModel):
    """A behaviour, and which of a page's reports have it."""

    behaviour: str
    name: str
    share: float | None = Field(description="Of the reports that the model was trained on; null if it never saw it.")
    report_ids: list[str]


class Match(BaseModel):
    """Another report, and how well it matches the one in hand."""

    report: Report
    scored: Candidate
    status: Status


class SeriesSummary(BaseModel):
    """A series in one line."""

    series_id: str
    reports: int
    solved: int
    confirmed_links: int
    suggested_links: int
    first: datetime | None
    last: datetime | None
    areas: list[str]


def held(book: Casebook, *report_ids: str) -> dict[str, Report]:
    """The reports in order of arrival, or a 404."""
    reports = book.reports.get(report_ids)
    for report_id in report_ids:
        if report_id not in reports:
            raise HTTPException(404, f'There is no report "{report_id}". It was never published, or has been erased.')
    return reports


def name_of(book: Casebook, behaviour: str) -> str:
    """The model's name for a behaviour or, for one that it has not met, the reports' own."""
    name = book.model.vocabulary.name(behaviour)
    if name == behaviour and behaviour in book.reports.names:
        return f"{book.reports.names[behaviour]} ({behaviour})"
    return name


def behaviours_of(book: Casebook, reports: Iterable[Report]) -> list[Behaviour]:
    """Those that the most reports share first, and among equals the rarest first."""
    vocabulary = book.model.vocabulary
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    members: dict[str, set[str]] = defaultdict(set)
    for report in reports:
        for behaviour in report.behaviours:
            # What a feature map merges is shared, as it is in the score.
            group = vocabulary.group(behaviour) or behaviour
            holders[group][report.report_id] = None
            if behaviour.casefold() != group.casefold():
                members[group].add(name_of(book, behaviour))
    found = [
        Behaviour(
            behaviour=group,
            name=name_of(book, group) + (f": {', '.join(sorted(members[group]))}" if members[group] else ""),
            share=vocabulary.share(group),
            report_ids=list(report_ids),
        )
        for group, report_ids in holders.items()
    ]
    return sorted(found, key=lambda one: (-len(one.report_ids), one.share or 0, one.name))


def matches_of(book: Casebook, report_id: str | None, candidates: list[Candidate]) -> list[Match]:
    """Candidates with their reports, and with the verdict on each where `report_id` is a stored report."""
    reports = book.reports.get(candidate.report_id for candidate in candidates)
    return [
        Match(
            report=reports[candidate.report_id],
            scored=candidate,
            status=book.verdicts.status(report_id, candidate.report_id) if report_id else "open",
        )
        for candidate in candidates
    ]


def summarise(book: Casebook, series: Series) -> SeriesSummary:
    """A series in one line."""
    reports = book.reports.get(series.report_ids).values()
    times = [report.occurred_from for report in reports]
    return SeriesSummary(
        series_id=series.series_id,
        reports=len(reports),
        solved=len(series.solved_report_ids),
        confirmed_links=sum(link.basis == "confirmed" for link in series.links),
        suggested_links=sum(link.basis == "suggested" for link in series.links),
        first=min(times, default=None),
        last=max(times, default=None),
        areas=sorted(set(filter(None, map(area_of, reports)))),
    )
