"""The order in which an analyst reads leads: best first, but something new each time."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import timedelta

from caselink.schemas.events import Report
from caselink.schemas.findings import Finding

# Each repeat triples a lead's place in the list, counted from 10: the second goes to about 24th, and a third to 100th.
# Places, unlike scores, mean the same in every model.
_SETBACK, _HEAD_START = 3, 10
_SCENE_KM = 0.25
_SCENE_TIME = timedelta(hours=2)


def reading_order(findings: Iterable[Finding], reports: Mapping[str, Report]) -> list[Finding]:
    """By best score, but a lead moves down for each better one at its address or on one of its incidents.

    Otherwise a shop's daily thefts, or one incident's victims, fill the first page. No lead is dropped.
    """
    seen: Counter[Hashable] = Counter()
    placed = []
    ranked = sorted(findings, key=lambda finding: (-finding.candidates[0].score, finding.report_id))
    for place, finding in enumerate(ranked, _HEAD_START):
        best = finding.candidates[0]
        report, candidate = reports[finding.report_id], reports[best.report_id]
        subjects: list[Hashable] = [("new", _incident(report)), ("earlier", _incident(candidate))]
        if report.place_kind:
            subjects.append((report.lat, report.lon, report.x, report.y))
        one_scene = best.distance_km is not None and best.distance_km <= _SCENE_KM and _together(report, candidate)
        repeats = max(seen[subject] for subject in subjects) + one_scene
        placed.append((math.log(place) + repeats * math.log(_SETBACK), finding))
        seen.update(subjects)
    return [finding for _, finding in sorted(placed, key=lambda entry: entry[0])]


def _incident(report: Report) -> tuple[str | None, str | None]:
    return (report.incident_id, None) if report.incident_id else (None, report.report_id)


def _together(*pair: Report) -> bool:
    """Most likely one event written up twice, with slightly different times: the analyst knows of it already."""
    end = max(report.occurred_to or report.occurred_from for report in pair)
    return end - min(report.occurred_from for report in pair) <= _SCENE_TIME
