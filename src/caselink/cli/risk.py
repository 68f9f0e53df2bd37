"""Commands that train a risk model, run it over files, and simulate bookings."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app, simulate, train
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from datetime import date

    from caselink.engine.risk.options import RiskOptions
    from caselink.engine.risk.predictions import Predictions

ARCHITECTURE_NAMES = (
    "ensemble, combined, trees, logistic, feed-forward, lstm, bilstm, lstm-attention, bilstm-attention or quantum"
)
BOOKINGS_HELP = "JSON Lines of bookings, or a CSV with a row for each charge."
Quick = Annotated[bool, typer.Option("--quick", help="A fraction of the training, for trying things out.")]


def risk_options(**given: object) -> "RiskOptions":
    """The options from flags of the same names. None is a flag that wasn't given."""
    from caselink.engine.risk.options import RiskOptions

    return options.from_flags(RiskOptions, given)


def read_as_of(text: str) -> "date":
    """The day that `--as-of` names."""
    from caselink.schemas.times import is_date_only, read_time

    try:
        day = read_time(text).date()
    except ValueError as error:
        raise CaselinkError(f"--as-of {text} {error}.") from None
    if not is_date_only(text):
        raise CaselinkError(f"--as-of {text} has a time of day. Give a date alone, such as {day}.")
    return day


@train.command("risk")
def train_risk_model(
    bookings: Annotated[Path, typer.Argument(help=BOOKINGS_HELP)],
    model: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the model to.")],
    horizon_days: Annotated[int, typer.Option(help="How far ahead a prediction looks: 7 to 3,650.")] = 730,
    architecture: Annotated[str, typer.Option(metavar="NAME", help=f"One of {ARCHITECTURE_NAMES}.")] = "ensemble",
    seed: Annotated[int, typer.Option(help="The same bookings and seed give the same model.")] = 0,
    quick: Quick = False,
    zone: options.Zone = None,
) -> None:
    """Train a model of whether a new charge is recorded. Race and sex are never inputs."""
    from caselink.engine.folder import CARD, check_writable
    from caselink.engine.risk.card import warnings
    from caselink.files.events import read_bookings
    from caselink.schemas.settings import load_settings

    chosen = risk_options(architecture=architecture, horizon_days=horizon_days, seed=seed, quick=quick)
    check_writable(model, "risk")
    tzinfo = load_settings(zone=zone).tzinfo
    history = read_bookings(bookings, tzinfo)

    from caselink.engine.risk.training import train_risk

    with progress_bars() as progress:
        trained = train_risk(history, chosen, progress, zone=tzinfo)
    trained.save(model)
    metrics = trained.manifest.metrics
    typer.echo(f"Wrote {trained.version} to {model}: {metrics['bookings']:,} bookings of {metrics['people']:,} adults.")
    if (auc := metrics["quality"]["any"]["auc"]) is not None:
        typer.echo(f"On {metrics['held_out_people']:,} held-out people, the AUC for any charge is {auc:.3f}.")
    for warning in warnings(trained.manifest):
        typer.echo(warning, err=True)
    typer.echo(f"Read {model / CARD} before using it.")


@app.command(rich_help_panel="Files")
def predict(
    bookings: Annotated[Path, typer.Argument(help=BOOKINGS_HELP)],
    model: Annotated[Path, typer.Option(metavar="DIR", help="A folder from `caselink train risk`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="JSON Lines, or .csv or .xlsx by its ending.")],
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="Read bookings up to the end of this day. Unless set, each person's latest booking."
        ),
    ] = None,
    zone: options.Zone = None,
) -> None:
    """Give each adult the probability that a new charge is recorded, with its base rate and reasons."""
    from caselink.engine.risk.model import RiskModel
    from caselink.files.events import read_bookings
    from caselink.files.writing import check_output
    from caselink.schemas.settings import load_settings

    day = None if as_of is None else read_as_of(as_of)
    check_output(out, bookings)
    tzinfo = load_settings(zone=zone).tzinfo
    loaded = RiskModel.load(model)
    predictions = loaded.predict(read_bookings(bookings, tzinfo), day, zone=tzinfo)
    _write_predictions(out, predictions)
    typer.echo(f"Wrote predictions for {len(predictions):,} people to {out}.", err=True)
    if withheld := Counter(predictions.withheld.values()):
        typer.echo(f"None for {withheld['minor']:,} under 18 and {withheld['unknown_age']:,} of unknown age.", err=True)
    elif not predictions:
        typer.echo(f"{bookings} holds no booking{f' up to {day}' if day else ''}.", err=True)


def _write_predictions(out: Path, predictions: "Predictions") -> None:
    from caselink.files.writing import write_lines

    if out.suffix.lower() not in (".csv", ".xlsx"):
        write_lines(out, predictions.lines())
        return

    from caselink.files.spreadsheets import write_csv, write_xlsx

    if out.suffix.lower() == ".csv":
        write_csv(out, *predictions.table())
    else:
        write_xlsx(out, "Predictions", *predictions.table())


@simulate.command("bookings")
def simulate_booking_file(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    people: Annotated[int, typer.Option(min=1, max=20_000_000, help="Each has about two bookings.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same bookings.")] = 0,
) -> None:
    """Write seven years of simulated bookings in time order."""
    from caselink.engine.risk.simulation import simulate_bookings
    from caselink.files.writing import check_output, write_lines

    check_output(out)
    with progress_bars() as progress:
        count = write_lines(out, (booking.to_json() for booking in simulate_bookings(people, seed, progress)))
    typer.echo(f"Wrote {count:,} simulated bookings of {people:,} people to {out}.", err=True)
