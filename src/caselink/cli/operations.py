"""Commands for whoever runs the workers: dead letters, exports of what is held, and retraining."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from caselink.cli import options
from caselink.cli.app import app
from caselink.cli.places import existing
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from caselink.engine.linkage.retraining import Contest
    from caselink.schemas.settings import Settings
    from caselink.workers.client import Client
    from caselink.workers.operations.dead_letters import Letter

dead_letters = typer.Typer(help="See the events that the workers refused, and send them again.", no_args_is_help=True)
export = typer.Typer(help="Write out everything held on a person or a report.", no_args_is_help=True)
app.add_typer(dead_letters, name="dead-letters", rich_help_panel="Stream")
app.add_typer(export, name="export", rich_help_panel="Stream")

FromTopic = Annotated[
    str | None,
    typer.Option("--topic", metavar="TOPIC", help="Only those of crime.reports, crime.verdicts or bookings."),
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Only those refused since this ISO 8601 date or time.")]
ExportFile = Annotated[Path | None, typer.Option(metavar="FILE", help="The JSON file. Without it, JSON is printed.")]


@dead_letters.command("list")
def list_dead_letters(
    topic: FromTopic = None,
    since: Since = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write them with their content as JSON Lines, to mend and replay."),
    ] = None,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Show where each refused event came from, and why it was refused."""
    from caselink.files.writing import write_lines

    settings = _settings(kafka=kafka, data=data, zone=zone)
    count = 0
    with existing(settings) as client:
        letters = _letters(client, settings, topic, since)
        if out:
            count = write_lines(out, (letter.model_dump_json().encode() for letter in letters))
        for letter in letters:
            count += 1
            cause = f"{letter.field}: {letter.reason}" if letter.field else letter.reason
            place = f"{letter.topic}, partition {letter.partition}, offset {letter.offset}"
            typer.echo(f"{letter.refused_at.astimezone(settings.tzinfo):%Y-%m-%d %H:%M:%S}  {place}  {cause}")
    typer.echo(f"Dead letters: {count:,}.", err=True)


@dead_letters.command("replay")
def replay_dead_letters(
    file: Annotated[
        Path | None, typer.Argument(help="A file from `list --out`, mended. Without it, they go back as they are.")
    ] = None,
    topic: FromTopic = None,
    since: Since = None,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Send refused events back to their topics. They can't undo a later correction or erasure."""
    from caselink.workers.operations.dead_letters import read_listing, replay

    if file and (topic or since):
        raise CaselinkError("A file is replayed whole. Give --topic and --since to `caselink dead-letters list`.")
    settings = _settings(kafka=kafka, data=data, zone=zone)
    with existing(settings) as client:
        replayed = replay(client.transport, read_listing(file) if file else _letters(client, settings, topic, since))
    typer.echo(f"Sent again: {replayed.sent:,}.", err=True)
    if replayed.incomplete:
        typer.echo(f"Not sent, because their content was too large or was withheld: {replayed.incomplete:,}.", err=True)


@export.command("person")
def export_person(
    person_id: Annotated[str, typer.Argument(help="The person's id.")],
    out: ExportFile = None,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
) -> None:
    """A person's bookings, predictions and erasures, and every record that still names them."""
    from caselink.workers.operations import export

    _export(export.export_person, person_id, out, _settings(kafka=kafka, redis=redis, data=data))


@export.command("report")
def export_report(
    report_id: Annotated[str, typer.Argument(help="The report's id.")],
    out: ExportFile = None,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
) -> None:
    """A report, its candidates, alerts, verdicts and series, and every record that still names it."""
    from caselink.workers.operations import export

    _export(export.export_report, report_id, out, _settings(kafka=kafka, redis=redis, data=data))


@app.command(rich_help_panel="Models")
def retrain(
    model: Annotated[Path, typer.Option(metavar="DIR", help="The linkage model in service. It is not changed.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the new model and the comparison.")],
    feature_map: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="A CSV of behaviour,group. By default, the model's own."),
    ] = None,
    kafka: options.Kafka = None,
    data: options.Data = None,
) -> None:
    """Train a linkage model on the ledger and verdicts, and compare it with the one in service."""
    from caselink.engine.folder import check_writable
    from caselink.engine.linkage import retraining
    from caselink.engine.linkage.model import LinkageModel
    from caselink.files.events import read_feature_map
    from caselink.files.writing import write_lines
    from caselink.workers.linkage.ledger import read_ledger

    if out.resolve() == model.resolve():
        raise CaselinkError(f"{out} holds the model in service, which a roll-back needs. Name another folder.")
    check_writable(out, "linkage")
    in_service, groups = LinkageModel.load(model), read_feature_map(feature_map) if feature_map else None
    with existing(_settings(kafka=kafka, data=data)) as client:
        entries, judged = read_ledger(client.transport)
    reports, verdicts = [entry.report for entry in entries], [entry.verdict for entry in judged]
    typer.echo(f"Reports in the ledger: {len(reports):,}. Verdicts: {len(verdicts):,}.")
    with progress_bars() as progress:
        successor, contest = retraining.retrain(in_service, reports, verdicts, groups, progress)
    successor.save(out)
    typer.echo(f"Wrote {successor.version} to {out}.")
    comparison = out / "comparison.json"
    if contest:
        write_lines(comparison, [contest.model_dump_json(indent=1).encode()])
        _show(contest)
    else:
        comparison.unlink(missing_ok=True)
        typer.echo("Too few reports are new to the model in service, so the two can't be fairly compared.")


def _settings(**flags: Any) -> "Settings":
    from caselink.schemas.settings import load_settings

    return load_settings(**flags)


def _letters(client: "Client", settings: "Settings", topic: str | None, since: str | None) -> "Iterator[Letter]":
    from caselink.schemas.times import read_time
    from caselink.workers.operations.dead_letters import read_letters

    try:
        start = None if since is None else read_time(since, settings.tzinfo)
    except ValueError as error:
        raise CaselinkError(f"--since {error}.") from None
    return read_letters(client.transport, topic, start)


def _export(
    gather: "Callable[[Client, str, Path], dict[str, Any]]", name: str, out: Path | None, settings: "Settings"
) -> None:
    import orjson

    from caselink.console.server import ACCESS_LOG
    from caselink.files.writing import write_lines

    with existing(settings, scores=True) as client:
        held = gather(client, name.strip(), settings.data / ACCESS_LOG)
    text, records = orjson.dumps(held, option=orjson.OPT_INDENT_2), len(held["records"])
    typer.echo(f"Records that name {name!r}: {records:,}." + ("" if records else " Check the id."), err=True)
    if out:
        write_lines(out, [text])
    else:
        typer.echo(text)


def _show(contest: "Contest") -> None:
    from rich.console import Console
    from rich.table import Table

    both = contest.in_service, contest.retrained
    table = Table("", "In service", "Retrained", "Gain", box=None)
    for depth, gain in contest.gain_at.items():
        table.add_row(f"hit@{depth}", *(each.ranks.hit_at[depth].percent() for each in both), gain.percent())
    table.add_row("Alerts", *(f"{each.alerts:,}" for each in both))
    table.add_row("Precision", *(each.alert_precision.percent() for each in both))
    table.add_row("Unseen behaviours", *(f"{each.unseen_behaviours:,}" for each in both))
    typer.echo(
        f"On {contest.reports:,} reports that neither model was trained on, {contest.with_earlier_link:,} of them "
        "with a known earlier link (95% intervals):"
    )
    Console(width=100).print(table)
    typer.echo(contest.conclusion())
