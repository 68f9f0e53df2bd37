"""Series as files. The suffix picks the format."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from caselink.files.results import is_json_lines
from caselink.files.spreadsheets import Cell, write_csv, write_xlsx
from caselink.files.writing import check_output, write_lines
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.series import Series

_COLUMNS = ("series_id", "series_size", "report_id", "occurred_from", "lat", "lon", "x", "y", "offenders", "links")


def check_series_output(path: Path, *inputs: Path | None) -> None:
    """Refuses, before any long work, a path that series can't be written to."""
    check_output(path, *inputs)
    if path.suffix.lower() not in ("", ".jsonl", ".ndjson", ".json", ".csv", ".xlsx"):
        raise CaselinkError(f"{path}: series are written as .jsonl, .csv or .xlsx. Choose one of those.")


def write_series(path: Path, series: Iterable[Series], reports: Mapping[str, Report]) -> None:
    """JSON Lines has a line for each series, and a spreadsheet a row for each report in one."""
    if is_json_lines(path):
        write_lines(path, (one.model_dump_json().encode() for one in series))
    elif path.suffix.lower() == ".csv":
        write_csv(path, _COLUMNS, _rows(series, reports))
    else:
        write_xlsx(path, "Series", _COLUMNS, _rows(series, reports))


def _rows(series: Iterable[Series], reports: Mapping[str, Report]) -> Iterator[list[Cell]]:
    for one in series:
        links: dict[str, list[str]] = {report_id: [] for report_id in one.report_ids}
        for link in one.links:
            basis = link.basis if link.probability is None else f"{link.basis}, {link.probability:.0%}"
            links[link.report_id].append(f"{link.candidate_id} ({basis})")
        for report in map(reports.__getitem__, one.report_ids):
            facts = (report.report_id, report.occurred_from, report.lat, report.lon, report.x, report.y)
            lists = (" | ".join(items) or None for items in (report.offenders, links[report.report_id]))
            yield [one.series_id, len(one.report_ids), *facts, *lists]
