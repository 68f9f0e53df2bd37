"""One report with its matches, and the ways to find one."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from caselink.console.desk import AtDesk, Viewer
from caselink.console.routes.shapes import (
    Behaviour,
    Match,
    SeriesSummary,
    behaviours_of,
    held,
    matches_of,
    summarise,
)
from caselink.schemas import limits
from caselink.schemas.events import Report, Verdict
from caselink.schemas.parsing import validate

router = APIRouter(tags=["Reports"])

_FOUND = 25
_EXAMPLE = {"occurred_from": "2024-01-31T22:15", "lat": 51.5, "lon": -0.12, "behaviours": ["forced rear window"]}


class ReportPage(BaseModel):
    """A report, and the best matches on either side of its arrival."""

    report: Report
    behaviours: list[Behaviour] = Field(description="The rarest first.")
    earlier: list[Match]
    later: list[Match]
    verdicts: list[Verdict] = Field(description="The one that counts on each pair that names this report.")
    series: list[SeriesSummary]


class Found(BaseModel):
    """Reports whose id holds the text. An exact match is first."""

    reports: list[Report]
    more: bool


class Similar(BaseModel):
    """The stored reports most like a description."""

    description: Report
    matches: list[Match]
    unseen: list[str] = Field(description="The description's behaviours that the model was not trained on.")


@router.get("/report", response_model=ReportPage)
def report(report_id: str, viewer: Viewer, desk: AtDesk) -> Response:
    """A report with its earlier and its later matches."""
    top = desk.settings.top
    with desk.follower.casebook() as book:
        (found,) = held(book, report_id).values()
        earlier, later = (
            matches_of(book, report_id, matches.findings(explain=True)[0].candidates)
            for matches in (book.linker.match([report_id], top), book.linker.later(report_id, top))
        )
        page = ReportPage(
            report=found,
            behaviours=behaviours_of(book, [found]),
            earlier=earlier,
            later=later,
            verdicts=book.verdicts.standing([report_id]),
            series=[summarise(book, series) for series in book.series.holding([report_id])],
        )
    return viewer.show(page, "report", report_ids=[report_id, *_ids(earlier + later)])


@router.get("/reports", response_model=Found)
def search(
    text: Annotated[str, Query(min_length=1, max_length=limits.TEXT_LENGTH)], viewer: Viewer, desk: AtDesk
) -> Response:
    """Search by report id, or by a part of one."""
    with desk.follower.casebook() as book:
        report_ids = book.reports.search(text.strip(), _FOUND + 1)
        reports = book.reports.get(report_ids)
    shown = report_ids[:_FOUND]
    page = Found(reports=[reports[report_id] for report_id in shown], more=len(report_ids) > _FOUND)
    return viewer.show(page, "search", report_ids=shown)


@router.post("/similar", response_model=Similar)
def similar(
    fields: Annotated[dict[str, Any], Body(description="A report with no `report_id`.", examples=[_EXAMPLE])],
    viewer: Viewer,
    desk: AtDesk,
) -> Response:
    """Find crimes like a description. It is neither stored nor logged."""
    description = validate(Report, {"behaviours": [], **fields, "report_id": "(description)"}, desk.settings.tzinfo)
    with desk.follower.casebook() as book:
        book.linker.check(description)
        (finding,) = book.linker.search(description, desk.settings.top).findings(explain=True)
        matches = matches_of(book, None, finding.candidates)
        page = Similar(description=description, matches=matches, unseen=book.model.vocabulary.unseen(description))
    return viewer.show(page, "similar", report_ids=_ids(matches))


def _ids(matches: list[Match]) -> list[str]:
    return [match.report.report_id for match in matches]
