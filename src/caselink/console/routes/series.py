"""The list of series, and one series in full."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from caselink.console.desk import AtDesk, Viewer
from caselink.console.routes.shapes import Behaviour, SeriesSummary, behaviours_of, summarise
from caselink.schemas.events import Report, Verdict
from caselink.schemas.series import Series

router = APIRouter(tags=["Series"])


class SeriesList(BaseModel):
    """Active series, largest first. Those in which every crime is solved come last."""

    series: list[SeriesSummary]
    total: int


class SeriesPage(BaseModel):
    """A series with all that a briefing needs."""

    series: Series
    summary: SeriesSummary
    reports: list[Report] = Field(description="In the order that they occurred.")
    behaviours: list[Behaviour] = Field(description="Those that the most reports share first.")
    verdicts: list[Verdict] = Field(description="The one that counts on each pair that names a member.")


@router.get("/series-list", response_model=SeriesList)
def series_list(
    viewer: Viewer,
    desk: AtDesk,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Response:
    """The active series."""
    with desk.follower.casebook() as book:
        summaries = [summarise(book, series) for series in book.series.page(offset, limit)]
        page = SeriesList(series=summaries, total=book.series.count())
    return viewer.show(page, "series_list", series_ids=[summary.series_id for summary in summaries])


@router.get("/series", response_model=SeriesPage)
def one_series(series_id: str, viewer: Viewer, desk: AtDesk) -> Response:
    """One series. A merged one names the series that took its reports."""
    with desk.follower.casebook() as book:
        series = book.series.get(series_id)
        if series is None:
            raise HTTPException(404, f'There is no series "{series_id}". Look for its reports by their ids.')
        reports = book.reports.get(series.report_ids)
        # An erased report leaves the ledger a moment before its series is announced without it.
        series.report_ids = list(reports)
        series.solved_report_ids = [report_id for report_id in series.solved_report_ids if report_id in reports]
        series.links = [link for link in series.links if link.report_id in reports and link.candidate_id in reports]
        ordered = sorted(reports.values(), key=lambda report: report.occurred_from)
        page = SeriesPage(
            series=series,
            summary=summarise(book, series),
            reports=ordered,
            behaviours=behaviours_of(book, ordered),
            verdicts=book.verdicts.standing(reports),
        )
    return viewer.show(page, "series", series_id=series_id, report_ids=series.report_ids)
