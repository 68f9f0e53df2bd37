"""Series from a whole file, built as the stream would build them."""

from collections.abc import Iterable, Sequence

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.series.book import SeriesBook
from caselink.engine.series.grouping import Rules
from caselink.schemas.events import Report, Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.progress import Progress, silent
from caselink.schemas.series import Series

_BATCH = 1000


def link_series(
    model: LinkageModel,
    reports: Sequence[Report],
    *,
    history: Sequence[Report] = (),
    verdicts: Iterable[Verdict] = (),
    progress: Progress = silent,
) -> list[Series]:
    """Matches `reports` in order, and builds series. The history gives candidates and labels, but no alerts."""
    linker, alerts = Linker(model), []
    linker.add([*history, *reports])
    for start in range(0, len(reports), _BATCH):
        batch = [report.report_id for report in reports[start : start + _BATCH]]
        alerts += linker.match(batch).alerts()
        progress("Linking", start + len(batch), len(reports))
    return build_series([*history, *reports], alerts, verdicts)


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
