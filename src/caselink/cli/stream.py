"""Commands that run the workers, and that send them files of events."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli import options
from caselink.cli.app import publish, work
from caselink.cli.progress import progress_bars

if TYPE_CHECKING:
    from caselink.schemas.settings import Settings
    from caselink.workers.worker import Worker


@work.command("linkage", help="Turn reports and verdicts into alerts, series and each report's candidates.")
@work.command("risk", help="Turn bookings into predictions.")
def run_worker(
    context: typer.Context,
    model: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `caselink train` wrote.")],
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Serve /metrics, /healthz and /readyz here.")
    ] = None,
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Deal with what has been published so far, then exit.")
    ] = False,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    from contextlib import nullcontext

    from caselink.schemas.settings import load_settings
    from caselink.workers.health import serve_metrics
    from caselink.workers.logs import configure_logs, log

    settings = load_settings(kafka=kafka, redis=redis, data=data, zone=zone)
    worker = (_linkage_worker if context.info_name == "linkage" else _risk_worker)(model, settings)
    configure_logs(settings.log_level, settings.secrets())
    folder = settings.data.resolve()
    log.info("starting", events=settings.kafka or folder, scores="Redis" if settings.redis else folder)
    with serve_metrics(worker.health, metrics_port, settings.metrics_host) if metrics_port else nullcontext():
        worker.run(until_idle=until_idle)


@publish.command("verdicts", help="Send analysts' verdicts, from JSON Lines.")
@publish.command("bookings", help="Send bookings and erasures from JSON Lines, or bookings from a table of charges.")
@publish.command("reports", help="Send reports and erasures, from JSON Lines.")
def publish_file(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="It is sent in order. A file with a bad line sends nothing.")],
    backfill: Annotated[
        bool, typer.Option("--backfill", help="This is history: load it, and publish no alerts or predictions.")
    ] = False,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    from caselink.files.events import iter_bookings, iter_reports, iter_verdicts
    from caselink.schemas.settings import load_settings
    from caselink.workers.client import Client

    settings = load_settings(kafka=kafka, data=data, zone=zone)
    kind = context.info_name
    read = iter_reports if kind == "reports" else iter_bookings if kind == "bookings" else iter_verdicts
    with Client(settings) as client, progress_bars() as progress:
        count = client.publish(read(file, settings.tzinfo), backfill, progress)
    events = "event" if count == 1 else "events"
    typer.echo(f"Published {count:,} {events} to {settings.kafka or settings.data.resolve()}.", err=True)


def _linkage_worker(model: Path, settings: "Settings") -> "Worker":
    from caselink.engine.linkage.model import LinkageModel
    from caselink.workers.linkage.worker import linkage_worker

    return linkage_worker(LinkageModel.load(model), settings)


def _risk_worker(model: Path, settings: "Settings") -> "Worker":
    from caselink.engine.risk.model import RiskModel
    from caselink.workers.risk.worker import risk_worker

    return risk_worker(RiskModel.load(model), settings)
