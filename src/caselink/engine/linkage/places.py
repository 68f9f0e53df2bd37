"""Places as kilometres from a model's centre, which float32 holds to the metre."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

from caselink.index.machine import in_place
from caselink.schemas.errors import EventError
from caselink.schemas.events import PlaceKind, Report

EARTH_RADIUS_KM = 6371.0088


class Frame(BaseModel):
    """Axes that point east, north and up at the centre. Distances between points are true anywhere on Earth."""

    kind: PlaceKind | None = None
    """None if no training report had a place."""
    lat: float = 45.0
    lon: float = 0.0
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def fit(cls, reports: Sequence[Report]) -> Self:
        """Centred on the median place, to the nearest degree or 10 km so that it reveals no address."""
        kind = check_kind(reports, None)
        if kind is None:
            return cls()
        if kind == "degrees":
            lat, lon = np.median([(r.lat, r.lon) for r in reports if r.place_kind == kind], axis=0).round()
            return cls(kind=kind, lat=lat, lon=lon)
        x, y = np.median([(r.x, r.y) for r in reports if r.place_kind == kind], axis=0).round(-4)
        return cls(kind=kind, x=x, y=y)

    @cached_property
    def centre(self) -> tuple[float, float, float, float]:
        return self.lat, self.lon, self.x, self.y


def check_kind(reports: Sequence[Report], kind: PlaceKind | None) -> PlaceKind | None:
    """The one kind of place that these reports and a case base of `kind` have between them."""
    for report in reports:
        own = report.place_kind
        if own and kind and own != kind:
            given, held = ("lat", "x and y") if own == "degrees" else ("x", "lat and lon")
            reason = f"this model and case base hold places as {held}, and the two kinds can't be compared"
            raise EventError(given, reason)
        kind = kind or own
    return kind


@in_place
def locate(
    centre: tuple[float, float, float, float], lat: float, lon: float, x: float, y: float
) -> tuple[float, float, float]:
    """A place given one way or the other, the rest NaN, in a frame's axes. All NaN if it is unknown."""
    if np.isnan(lat):
        return (x - centre[2]) / 1000, (y - centre[3]) / 1000, x * 0
    north, east, middle = np.radians(lat), np.radians(lon - centre[1]), np.radians(centre[0])
    outward = np.cos(north) * np.cos(east)
    return (
        EARTH_RADIUS_KM * np.cos(north) * np.sin(east),
        EARTH_RADIUS_KM * (np.sin(north) * np.cos(middle) - outward * np.sin(middle)),
        EARTH_RADIUS_KM * (np.sin(north) * np.sin(middle) + outward * np.cos(middle) - 1),
    )


def surface_km(straight_km: float, kind: PlaceKind | None) -> float:
    """The distance over the ground between two points that are `straight_km` apart."""
    if kind != "degrees":
        return straight_km
    return 2 * EARTH_RADIUS_KM * math.asin(min(straight_km / (2 * EARTH_RADIUS_KM), 1))
