"""Series from a whole file, built as the stream would build them."""

from collections.abc import Iterable

from caselink.engine.series.book import SeriesBook
from caselink.engine.series.grouping import Rules
from caselink.schemas.events import Report, Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.series import Series


def build_series(
    reports: Iterable[Report], alerts: Iterable[Finding], verdicts: Iterable[Verdict] = (), rules: Rules | None = None
) -> list[Series]:
    """The active series, largest first. `reports` come in order of arrival; evidence on any other is left out."""
    book = SeriesBook(rules)
    offenders = {report.report_id: report.offenders for report in reports}
    candidates = {alert.report_id: alert.candidates for alert in alerts}
    for report_id, labels in offenders.items():
        book.label(report_id, labels)
        if report_id in candidates:
            book.link(report_id, [candidate for candidate in candidates[report_id] if candidate.report_id in offenders])
    for verdict in verdicts:
        if verdict.report_id in offenders and verdict.candidate_id in offenders:
            book.judge(verdict)
    active = (series for series in book if series.status == "active")
    return sorted(active, key=lambda series: -len(series.report_ids))
