"""The queue, one lead, and the verdict on it."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from caselink.console.casebook.book import Casebook
from caselink.console.casebook.queue import Filters
from caselink.console.casebook.verdicts import Status
from caselink.console.desk import AtDesk, Viewer
from caselink.console.routes.shapes import Behaviour, SeriesSummary, behaviours_of, held, summarise
from caselink.console.signin.caller import Analyst
from caselink.schemas import limits
from caselink.schemas.events import Report, Text, Verdict
from caselink.schemas.findings import Candidate

router = APIRouter(tags=["Leads"])

_INTAKE_SECONDS = 5.0


class Lead(BaseModel):
    """A report and an earlier one that may be the same offender's."""

    report: Report
    candidate: Report
    scored: Candidate = Field(description="As the alert gave it or, with no alert, as the model scores it now.")
    alert_id: str | None
    status: Status


class QueuePage(BaseModel):
    """Leads, best first."""

    leads: list[Lead]
    counts: dict[Status, int] = Field(description="The leads of each status that pass the other filters.")


class LeadPage(Lead):
    """A lead with all that is needed to judge it."""

    behaviours: list[Behaviour] = Field(description="The shared ones first, and the rarest of those first.")
    verdicts: list[Verdict] = Field(description="The latest first, which is the one that counts.")
    series: list[SeriesSummary] = Field(description="The series that either report is in.")
    together: bool = Field(description="Whether the two reports are in one series.")


class Decision(BaseModel):
    """A verdict to record. The analyst is whoever is signed in."""

    model_config = ConfigDict(extra="forbid")

    report_id: Text
    candidate_id: Text
    verdict: Literal["linked", "unlinked", "unsure"]
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.REASON_LENGTH)]


class Receipt(BaseModel):
    """The verdict is safe on `crime.verdicts` either way."""

    verdict: Verdict
    applied: bool = Field(description="False while no linkage worker has taken it in.")


@router.get("/queue", response_model=QueuePage)
def queue(filters: Annotated[Filters, Query()], viewer: Viewer, desk: AtDesk) -> Response:
    """The leads of the open alerts, best first."""
    with desk.follower.casebook() as book:
        pairs = book.queue.pairs(filters)
        reports = book.reports.get(report_id for pair in pairs for report_id in pair)
        leads = [_lead(book, reports[report_id], reports[candidate_id]) for report_id, candidate_id in pairs]
        page = QueuePage(leads=leads, counts=book.queue.counts(filters))
    return viewer.show(page, "queue", report_ids=list(reports))


@router.get("/lead", response_model=LeadPage)
def lead(report_id: str, candidate_id: str, viewer: Viewer, desk: AtDesk) -> Response:
    """Any two reports, given either way round. The one that arrived later is the answer's `report`."""
    with desk.follower.casebook() as book:
        candidate, report = _pair(book, report_id, candidate_id)
        series = book.series.holding([report_id, candidate_id])
        page = LeadPage(
            **dict(_lead(book, report, candidate)),
            behaviours=behaviours_of(book, [report, candidate]),
            verdicts=book.verdicts.history(report_id, candidate_id),
            series=[summarise(book, one) for one in series],
            together=any({report_id, candidate_id} <= set(one.report_ids) for one in series),
        )
    return viewer.show(page, "lead", report_ids=[report.report_id, candidate.report_id])


@router.post("/verdicts")
def record_verdict(decision: Decision, caller: Analyst, desk: AtDesk) -> Receipt:
    """Publishes a verdict to `crime.verdicts`. It replaces any earlier one on the pair, which stays in the history."""
    pair = (decision.report_id, decision.candidate_id)
    with desk.follower.casebook() as book:
        _pair(book, *pair)
    verdict = Verdict(**dict(decision), analyst=caller.name, decided_at=datetime.now(UTC))
    desk.access_log.record(caller, "verdict", report_ids=pair, verdict=verdict.verdict)
    desk.client.publish([verdict])
    applied = desk.follower.wait_for(lambda book: verdict in book.verdicts.history(*pair), _INTAKE_SECONDS)
    return Receipt(verdict=verdict, applied=applied)


def _pair(book: Casebook, report_id: str, candidate_id: str) -> list[Report]:
    if report_id == candidate_id:
        raise HTTPException(422, "A lead needs two different reports.")
    return list(held(book, report_id, candidate_id).values())


def _lead(book: Casebook, report: Report, candidate: Report) -> Lead:
    pair = (report.report_id, candidate.report_id)
    alert_id, scored = book.queue.alerted(*pair) or (None, book.linker.explain(*pair))
    return Lead(
        report=report, candidate=candidate, scored=scored, alert_id=alert_id, status=book.verdicts.status(*pair)
    )
