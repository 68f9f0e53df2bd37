"""Commands that measure a linkage model, reproduce the paper, and build series from files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app, audit, evaluate
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from caselink.engine.linkage.model import LinkageModel
    from caselink.schemas.events import Report, Verdict

Reports = Annotated[Path, typer.Argument(help="JSON Lines of reports. Their offenders are the labels.")]
Model = Annotated[Path, typer.Option(metavar="DIR", help="A folder from `caselink train linkage`.")]
History = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Earlier reports, which are candidates but are not scored.")
]
Verdicts = Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines of analysts' verdicts.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The HTML to write, with JSON beside it. In the model's folder unless set."),
]


@evaluate.command("linkage")
def evaluate_model(
    reports: Reports,
    model: Model,
    history: History = None,
    verdicts: Verdicts = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Compare another model's folder, or a ranking as `link` writes. May repeat."),
    ] = None,
    protocol: Annotated[bool, typer.Option(help="Run the paper's five folds too, which trains five models.")] = True,
    out: Out = None,
    zone: options.Zone = None,
) -> None:
    """Replay reports in time order, and measure ranks, alerts, calibration and series.

    Reports from the model's training period are not scored. If there are no others, a stand-in is trained and tested.
    """
    from caselink.engine.linkage.model import LinkageModel
    from caselink.files.rankings import read_rankings

    out = _report_path(out or model, "evaluation", reports, history, verdicts, *(against or []))
    loaded, new, earlier, decided = _read(model, reports, history, verdicts, zone)
    others = {str(path): LinkageModel.load(path) if path.is_dir() else read_rankings(path) for path in against or []}

    from caselink.engine.linkage.evaluation.evaluate import evaluate_linkage
    from caselink.engine.linkage.evaluation.evaluation_page import evaluation_page, headlines
    from caselink.engine.reporting.page import write_report

    with progress_bars() as progress:
        evaluation = evaluate_linkage(
            loaded, new, history=earlier, verdicts=decided, against=others, protocol=protocol, progress=progress
        )
    lines = [f"{name}: {value}" for name, value in headlines(evaluation).items()]
    lines += [f"Lead in hit@10 over {other.name}: {other.lead_at[10]}" for other in evaluation.comparisons]
    _finish(evaluation.warnings, lines, write_report(out, evaluation_page(evaluation), evaluation))


@audit.command("linkage")
def audit_model(
    reports: Reports,
    model: Model,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="DETAIL", help="A key of the reports' details: area and offence unless set. May repeat."),
    ] = None,
    history: History = None,
    verdicts: Verdicts = None,
    out: Out = None,
    zone: options.Zone = None,
) -> None:
    """Compare alert and error rates between areas, offences or any other groups."""
    out = _report_path(out or model, "audit", reports, history, verdicts)
    loaded, new, earlier, decided = _read(model, reports, history, verdicts, zone)

    from caselink.engine.linkage.evaluation.audit import audit_linkage
    from caselink.engine.linkage.evaluation.audit_page import audit_page, differences
    from caselink.engine.reporting.page import write_report

    with progress_bars() as progress:
        audited = audit_linkage(loaded, new, by=by or (), history=earlier, verdicts=decided, progress=progress)
    _finish(audited.warnings, differences(audited), write_report(out, audit_page(audited), audited))


@evaluate.command("paper")
def reproduce_paper(
    reports: Reports,
    feature_map: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="A CSV of behaviour,group that merges behaviours.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Such as paper, naive, logistic, pca or siren: all unless set. May repeat."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same tables.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write HTML, with JSON beside it.")] = None,
    zone: options.Zone = None,
) -> None:
    """Run the crime linkage paper's experiments, and print them as Markdown beside the published figures."""
    from caselink.files.events import read_feature_map, read_reports
    from caselink.schemas.settings import load_settings

    out = out and _report_path(out, "paper", reports, feature_map)
    labelled = read_reports(reports, load_settings(zone=zone).tzinfo)
    groups = read_feature_map(feature_map) if feature_map else None

    from caselink.engine.linkage.paper.tables import reproduce
    from caselink.engine.reporting.page import write_report

    with progress_bars() as progress:
        tables = reproduce(labelled, groups, method or (), seed, progress)
    typer.echo(tables.markdown())
    if out:
        _finish([], [], write_report(out, tables.page(), tables))


@app.command("series", rich_help_panel="Files")
def find_series(
    reports: Annotated[Path, typer.Argument(help="JSON Lines of reports, in their order of arrival.")],
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE", help="JSON Lines of series, or .csv or .xlsx of their reports.")],
    history: History = None,
    verdicts: Verdicts = None,
    zone: options.Zone = None,
) -> None:
    """Group reports into series, from solved crimes, verdicts and the model's surest links."""
    from caselink.engine.series.batch import link_series
    from caselink.files.series import check_series_output, write_series

    check_series_output(out, reports, history, verdicts)
    loaded, new, earlier, decided = _read(model, reports, history, verdicts, zone)
    with progress_bars() as progress:
        series = link_series(loaded, new, history=earlier or (), verdicts=decided, progress=progress)
    write_series(out, series, {report.report_id: report for report in [*(earlier or ()), *new]})
    members = sum(len(one.report_ids) for one in series)
    typer.echo(f"Wrote {len(series):,} series of {members:,} reports to {out}.", err=True)


def _read(
    model: Path, reports: Path, history: Path | None, verdicts: Path | None, zone: str | None
) -> "tuple[LinkageModel, list[Report], list[Report] | None, list[Verdict]]":
    from caselink.engine.linkage.model import LinkageModel
    from caselink.files.events import read_reports, read_verdicts
    from caselink.schemas.settings import load_settings

    tzinfo, loaded = load_settings(zone=zone).tzinfo, LinkageModel.load(model)
    if not (new := read_reports(reports, tzinfo)):
        raise CaselinkError(f"{reports} holds no reports.")
    earlier = read_reports(history, tzinfo) if history else None
    return loaded, new, earlier, read_verdicts(verdicts, tzinfo) if verdicts else []


def _report_path(out: Path, name: str, *inputs: Path | None) -> Path:
    from caselink.engine.reporting.page import report_paths
    from caselink.files.writing import check_output

    out = out / name if out.is_dir() else out
    for path in report_paths(out):
        check_output(path, *inputs)
    return out


def _finish(warnings: list[str], lines: list[str], written: tuple[Path, Path]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)
    for line in lines:
        typer.echo(line)
    typer.echo(f"Wrote {written[0]} and {written[1]}.", err=True)
