"""What surrounds every page: whether anything has changed, what filters can offer, and what the map is drawn on."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from caselink.console.casebook.reports import Box
from caselink.console.desk import AtDesk
from caselink.console.routes.shapes import name_of
from caselink.console.signin.caller import analyst
from caselink.schemas.events import PlaceKind

router = APIRouter(tags=["Context"], dependencies=[Depends(analyst)])

_PLACES = 4_000
_WORKER_STOPPED = "A worker has stopped, so new events and verdicts are waiting. See the log, and restart caselink."
Coordinate = Annotated[float, Query(allow_inf_nan=False)]


class Pulse(BaseModel):
    """Cheap enough to ask for every second."""

    revision: int = Field(description="Changes whenever a report, alert, verdict or series does.")
    problem: str | None = Field(description="Why the console may be out of date.")
    reports: int
    place_kind: PlaceKind | None
    zone: str = Field(description="That of a description's time, if it carries no offset.")
    threshold: float = Field(description="The score from which a candidate is alerted.")
    tile_url: str | None
    tile_credit: str
    has_base_map: bool


class Choice(BaseModel):
    """A behaviour in the case base."""

    behaviour: str
    name: str


class Choices(BaseModel):
    """The areas and behaviours that some report has."""

    areas: list[str]
    behaviours: list[Choice] = Field(description="The most common first.")


@router.get("/status")
def status(desk: AtDesk) -> Pulse:
    """The state of the console."""
    settings = desk.settings.console
    with desk.follower.casebook() as book:
        return Pulse(
            revision=desk.follower.revision,
            problem=_WORKER_STOPPED if any(worker.failure for worker in desk.workers) else desk.follower.problem,
            reports=len(book.linker),
            place_kind=book.linker.place_kind,
            zone=desk.settings.zone,
            threshold=book.model.threshold,
            tile_url=settings.tile_url,
            tile_credit=settings.tile_credit,
            has_base_map=desk.base_map is not None,
        )


@router.get("/choices")
def choices(desk: AtDesk) -> Choices:
    """What the filters can be set to."""
    with desk.follower.casebook() as book:
        return Choices(
            areas=sorted(filter(None, book.reports.areas)),
            behaviours=[Choice(behaviour=b, name=name_of(book, b)) for b, _ in book.reports.behaviours.most_common()],
        )


@router.get("/places")
def places(
    west: Coordinate, south: Coordinate, east: Coordinate, north: Coordinate, desk: AtDesk
) -> list[tuple[float, float]]:
    """East and north of the latest 4,000 crimes in a part of the map, and nothing else about them."""
    with desk.follower.casebook() as book:
        return book.reports.places(Box(west, south, east, north), _PLACES)


@router.get("/base-map", response_class=Response, responses={200: {"content": {"application/geo+json": {}}}})
def base_map(desk: AtDesk) -> Response:
    """The GeoJSON file that `console.base_map` names."""
    if desk.base_map is None:
        raise HTTPException(404, "There is no base map. Set console.base_map to a GeoJSON file.")
    return Response(desk.base_map, media_type="application/geo+json")
