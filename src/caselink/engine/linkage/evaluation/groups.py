"""The groups that an audit compares. Details are named in any letter case."""

from collections.abc import Sequence

import numpy as np

from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report

_NOT_RECORDED = "(not recorded)"
_AREA = "area"
_USUAL = (_AREA, "borough", "district", "precinct", "offence", "offense")
_COMPASS = (("South-west", "South", "South-east"), ("West", "Centre", "East"), ("North-west", "North", "North-east"))


def check_details(reports: Sequence[Report], wanted: Sequence[str]) -> None:
    """Refuses a detail that no report has. An area can always be had from the places."""
    held = _details(reports)
    for name in wanted:
        if _folded(name) not in {_AREA, *held}:
            names = ", ".join(map(repr, sorted(held.values())[:20])) or "no details at all"
            raise CaselinkError(f"No report has {name!r} in its details. They have {names}.")


def group_by(reports: Sequence[Report], wanted: Sequence[str]) -> dict[str, list[str]]:
    """Each report's group under each detail. With none wanted: area, offence, and how complete the report is."""
    held, groupings = _details(reports), {}
    for name in map(_folded, wanted or _USUAL):
        if name == _AREA and name not in held:
            groupings["area (thirds of the places, each way)"] = _compass_points(reports)
        elif wanted or name in held:
            groupings[held.get(name, name)] = [_detail(report, name) for report in reports]
    if not wanted:
        groupings["what is recorded"] = [
            f"{'Place' if report.place_kind else 'No place'}, {'' if report.behaviours else 'no '}behaviours"
            for report in reports
        ]
    return groupings


def _folded(name: str) -> str:
    return name.strip().casefold()


def _details(reports: Sequence[Report]) -> dict[str, str]:
    return {_folded(name): name for report in reports for name in report.details}


def _detail(report: Report, detail: str) -> str:
    values = (value for name, value in report.details.items() if value is not None and _folded(name) == detail)
    return str(next(values, "")).strip() or _NOT_RECORDED


def _compass_points(reports: Sequence[Report]) -> list[str]:
    places = np.array([(r.y, r.x) if r.lat is None else (r.lat, r.lon) for r in reports], float)
    known = ~np.isnan(places[:, 0])
    low, high = np.quantile(places[known] if known.any() else np.zeros((1, 2)), [1 / 3, 2 / 3], axis=0)
    thirds = (places >= low).astype(int) + (places > high)
    return [_COMPASS[north][east] if ok else _NOT_RECORDED for (north, east), ok in zip(thirds, known, strict=True)]
