"""Findings as people use them. The file's suffix picks the format."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from caselink.files.spreadsheets import Cell, write_csv, write_xlsx
from caselink.files.writing import replacing, write_lines
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.findings import Candidate, Finding

_FOR_PEOPLE = frozenset({".csv", ".xlsx", ".geojson"})
_UNWRITTEN = frozenset({".tsv", ".xls", ".ods", ".parquet", ".shp", ".gpkg", ".kml", ".html", ".pdf"})
_REASONS = 6
_LEAD = ("report_id", "candidate_id", "rank", "score", "probability", "distance_km", "gap_days", "why")
_FACTS = ("occurred_from", "occurred_to", "lat", "lon", "x", "y", "behaviours", "details")
COLUMNS = (*_LEAD, *(f"{side}_{fact}" for side in ("report", "candidate") for fact in _FACTS), "model_version")


def is_json_lines(path: Path) -> bool:
    """Whether results go to `path` as JSON Lines, which needs no reports. Refuses a format that isn't written."""
    if path.suffix.lower() in _UNWRITTEN:
        raise CaselinkError(f"{path}: results are written as .jsonl, .csv, .xlsx or .geojson. Choose one of those.")
    return path.suffix.lower() not in _FOR_PEOPLE


def write_results(path: Path, findings: Iterable[Finding], reports: Mapping[str, Report]) -> None:
    """JSON Lines has a line for each finding; the others have a row or a feature for each candidate."""
    if is_json_lines(path):
        write_lines(path, (finding.model_dump_json(exclude_defaults=True).encode() for finding in findings))
    elif path.suffix.lower() == ".csv":
        write_csv(path, COLUMNS, _rows(findings, reports))
    elif path.suffix.lower() == ".xlsx":
        write_xlsx(path, "Leads", COLUMNS, _rows(findings, reports))
    else:
        _write_geojson(path, findings, reports)


def why(candidate: Candidate) -> str | None:
    """The weightiest evidence for and against, each with what it adds to the score."""
    parts = [part for part in candidate.explanation or () if part.evidence != "base_rate" and round(part.log_odds, 1)]
    weightiest = sorted(parts, key=lambda part: -abs(part.log_odds))[:_REASONS]
    return " | ".join(f"{part.label} [{part.log_odds:+.1f}]" for part in weightiest) or None


def _leads(findings: Iterable[Finding]) -> Iterator[tuple[Finding, Candidate, list[Cell]]]:
    for finding in findings:
        for rank, candidate in enumerate(finding.candidates, 1):
            figures = (candidate.score, candidate.probability, candidate.distance_km, candidate.gap_days)
            yield finding, candidate, [finding.report_id, candidate.report_id, rank, *figures, why(candidate)]


def _facts(report: Report) -> list[Cell]:
    names = report.behaviour_names
    behaviours = " | ".join(f"{names[code]} ({code})" if code in names else code for code in report.behaviours)
    details = " | ".join(f"{name}: {value}" for name, value in report.details.items())
    place = (report.lat, report.lon, report.x, report.y)
    return [report.occurred_from, report.occurred_to, *place, behaviours or None, details or None]


def _rows(findings: Iterable[Finding], reports: Mapping[str, Report]) -> Iterator[list[Cell]]:
    for finding, candidate, lead in _leads(findings):
        pair = (*_facts(reports[finding.report_id]), *_facts(reports[candidate.report_id]))
        yield [*lead, *pair, finding.model_version]


def _write_geojson(path: Path, findings: Iterable[Finding], reports: Mapping[str, Report]) -> None:
    if any(report.place_kind == "metres" for report in reports.values()):
        raise CaselinkError(
            f"{path}: GeoJSON holds longitude and latitude, and these reports have x and y on an unnamed grid."
            " Import them with the grid's `epsg` code, or write .csv and give your GIS the grid."
        )
    with replacing(path) as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        for number, feature in enumerate(_features(findings, reports)):
            file.write((b",\n" if number else b"\n") + orjson.dumps(feature))
        file.write(b"\n]}\n")


def _features(findings: Iterable[Finding], reports: Mapping[str, Report]) -> Iterator[dict[str, Any]]:
    """A line for each lead, then a point for each report in one. An unknown place gives a null geometry."""
    involved: dict[str, Report] = {}
    for finding, candidate, lead in _leads(findings):
        pair = (reports[candidate.report_id], reports[finding.report_id])
        involved |= {report.report_id: report for report in pair}
        ends = [[report.lon, report.lat] for report in pair if report.lat is not None]
        properties = {"kind": "lead", **dict(zip(_LEAD, lead, strict=True)), "model_version": finding.model_version}
        yield _feature("LineString", ends if len(ends) == len(pair) else None, properties)
    for report_id, report in involved.items():
        properties = {"kind": "report", "report_id": report_id, **dict(zip(_FACTS, _facts(report), strict=True))}
        yield _feature("Point", None if report.lat is None else [report.lon, report.lat], properties)


def _feature(shape: str, coordinates: object, properties: Mapping[str, Cell]) -> dict[str, Any]:
    geometry = None if coordinates is None else {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}
