"""The order in which an analyst reads leads: best first, but something new each time."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import timedelta
from itertools import count

from caselink.schemas.events import Report
from caselink.schemas.findings import Finding

# Each repeat triples a lead's place in the list, counted from 10. Places, unlike scores, mean the same in every model.
_SETBACK, _HEAD_START = 3, 10
_ADDRESS_KM = 0.025
_SCENE_KM, _SCENE_TIME = 0.4, timedelta(hours=1)


def reading_order(findings: Iterable[Finding], reports: Mapping[str, Report]) -> list[Finding]:
    """By best score, except that what an analyst can already see moves down. No lead is dropped.

    Pairs at one address, which sorting by address would show, get one place in four. A lead moves down for each better
    one at its address or on one of its incidents, and further if it looks like one event written up twice.
    """
    seen: Counter[Hashable] = Counter()
    apart, at_one_address = count(_HEAD_START), count(_HEAD_START, _SETBACK)
    placed = []
    for finding in sorted(findings, key=lambda finding: (-finding.candidates[0].score, finding.report_id)):
        best = finding.candidates[0]
        report, candidate = reports[finding.report_id], reports[best.report_id]
        km = math.inf if best.distance_km is None else best.distance_km
        subjects: list[Hashable] = [("new", _incident(report)), ("earlier", _incident(candidate))]
        if report.place_kind:
            subjects.append((report.lat, report.lon, report.x, report.y))
        one_event = km <= _SCENE_KM and _span(report, candidate) <= _SCENE_TIME
        repeats = max(seen[subject] for subject in subjects) + 2 * one_event
        place = next(at_one_address if km <= _ADDRESS_KM else apart)
        placed.append((math.log(place) + repeats * math.log(_SETBACK), finding))
        seen.update(subjects)
    return [finding for _, finding in sorted(placed, key=lambda entry: entry[0])]


def _incident(report: Report) -> tuple[str | None, str | None]:
    return (report.incident_id, None) if report.incident_id else (None, report.report_id)


def _span(*pair: Report) -> timedelta:
    end = max(report.occurred_to or report.occurred_from for report in pair)
    return end - min(report.occurred_from for report in pair)
