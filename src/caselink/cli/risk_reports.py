"""Commands that evaluate and audit risk models."""

from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli import options
from caselink.cli.app import audit, evaluate
from caselink.cli.progress import progress_bars
from caselink.cli.risk import ARCHITECTURE_NAMES, BOOKINGS_HELP, Quick, read_as_of, risk_options
from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from caselink.engine.risk.model import RiskModel
    from caselink.engine.risk.options import RiskOptions
    from caselink.schemas.events import Booking

Bookings = Annotated[list[Path], typer.Argument(help=f"{BOOKINGS_HELP} Several files are read as one.")]
Model = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="A folder from `caselink train risk`. If it has seen the test period, a model with its settings is "
        "trained on the earlier bookings and tested in its place.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The HTML report; JSON goes beside it. In the model's folder unless set."),
]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="The test date: one horizon before the bookings end unless set.")
]
Architecture = Annotated[
    str | None, typer.Option(metavar="NAME", help="Without --model, what to train and test: ensemble unless set.")
]
HorizonDays = Annotated[int | None, typer.Option(help="Without --model, how far ahead to predict: 730 unless set.")]
Seed = Annotated[int | None, typer.Option(help="Without --model, the seed of training: 0 unless set.")]


def _subject(model: Path | None, **given: object) -> "RiskModel | RiskOptions":
    if model is None:
        return risk_options(**given)
    if flags := [name for name, value in given.items() if value is not None]:
        raise CaselinkError(
            f"--{flags[0].replace('_', '-')} is fixed by the model. Leave it out, or leave out --model."
        )

    from caselink.engine.risk.model import RiskModel

    return RiskModel.load(model)


def _report_path(out: Path | None, model: Path | None, name: str, bookings: list[Path]) -> Path:
    from caselink.files.writing import check_output

    path = model / f"{name}.html" if model and not out else out or Path(f"risk-{name}.html")
    if path.is_dir():
        path /= f"{name}.html"
    for ending in (".html", ".json"):
        check_output(path.with_suffix(ending), *bookings, model and model / "manifest.json")
    return path


def _read(files: list[Path], zone: str | None) -> "tuple[list[Booking], tzinfo]":
    from caselink.files.events import read_bookings
    from caselink.schemas.settings import load_settings

    configured = load_settings(zone=zone).tzinfo
    return [booking for file in files for booking in read_bookings(file, configured)], configured


@evaluate.command("risk")
def evaluate_risk_models(
    bookings: Bookings,
    model: Model = None,
    out: Out = None,
    as_of: AsOf = None,
    compare: Annotated[
        str,
        typer.Option(metavar="NAMES", help=f"What to train beside it: all, none, or any of {ARCHITECTURE_NAMES}."),
    ] = "all",
    architecture: Architecture = None,
    horizon_days: HorizonDays = None,
    seed: Seed = None,
    quick: Quick = False,
    zone: options.Zone = None,
) -> None:
    """Compare every architecture out of time, and run the paper's own analyses. Prints the table as Markdown."""
    from caselink.engine.risk.options import ARCHITECTURES

    subject = _subject(model, architecture=architecture, horizon_days=horizon_days, seed=seed, quick=quick or None)
    names = {name.strip() for name in compare.split(",")}
    if unknown := sorted(names - {*ARCHITECTURES, "all", "none"}):
        raise CaselinkError(f'--compare: "{unknown[0]}" is not all, none, {ARCHITECTURE_NAMES}.')
    others = [name for name in ARCHITECTURES if names & {name, "all"}]
    day = None if as_of is None else read_as_of(as_of)
    path = _report_path(out, model, "evaluation", bookings)
    history, configured = _read(bookings, zone)

    from caselink.engine.reporting.markdown import markdown_table
    from caselink.engine.reporting.page import write_report
    from caselink.engine.risk.evaluation.comparison import evaluate_risk
    from caselink.engine.risk.evaluation.report import evaluation_page, summary_table

    with progress_bars() as progress:
        evaluation = evaluate_risk(history, subject, others, day, progress, zone=configured)
    html, json = write_report(path, evaluation_page(evaluation), evaluation)
    typer.echo(markdown_table(*summary_table(evaluation)))
    typer.echo(f"{evaluation.method}\nWrote {html} and {json}.", err=True)


@audit.command("risk")
def audit_risk_model(
    bookings: Bookings,
    model: Model = None,
    out: Out = None,
    as_of: AsOf = None,
    architecture: Architecture = None,
    horizon_days: HorizonDays = None,
    seed: Seed = None,
    quick: Quick = False,
    zone: options.Zone = None,
) -> None:
    """Compare calibration and errors by race, sex and age band, and test what race would add as an input."""

    subject = _subject(model, architecture=architecture, horizon_days=horizon_days, seed=seed, quick=quick or None)
    day = None if as_of is None else read_as_of(as_of)
    path = _report_path(out, model, "audit", bookings)
    history, configured = _read(bookings, zone)

    from caselink.engine.reporting.page import write_report
    from caselink.engine.risk.audit.gaps import audit_risk
    from caselink.engine.risk.audit.report import audit_page
    from caselink.engine.risk.card import gap_tables

    with progress_bars() as progress:
        found = audit_risk(history, subject, day, progress, zone=configured)
    html, json = write_report(path, audit_page(found), found)
    typer.echo(gap_tables({name: attribute.gaps["any"] for name, attribute in found.attributes.items()}))
    typer.echo(f"{found.method}\nWrote {html} and {json}.", err=True)
