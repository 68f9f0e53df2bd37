"""Commands that run the workers, and that send them files of events."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli import options
from caselink.cli.app import publish, work
from caselink.cli.progress import progress_bars

if TYPE_CHECKING:
    from caselink.schemas.settings import Settings
    from caselink.workers.client import AnyEvent
    from caselink.workers.worker import Worker

Model = Annotated[Path, typer.Option(metavar="DIR", help="The folder that `caselink train` wrote.")]
MetricsPort = Annotated[
    int | None, typer.Option(min=1, max=65535, metavar="N", help="Serve /metrics, /healthz and /readyz on this port.")
]
UntilIdle = Annotated[bool, typer.Option("--until-idle", help="Deal with what has been published so far, then exit.")]


@work.command("linkage")
def work_linkage(
    model: Model,
    metrics_port: MetricsPort = None,
    until_idle: UntilIdle = False,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Turn reports and verdicts into alerts, series and each report's candidates. SIGTERM stops it cleanly."""
    from caselink.engine.linkage.model import LinkageModel
    from caselink.schemas.settings import load_settings
    from caselink.workers.linkage.worker import linkage_worker

    settings = load_settings(kafka=kafka, redis=redis, data=data, zone=zone)
    _work(linkage_worker(LinkageModel.load(model), settings), settings, metrics_port, until_idle)


@work.command("risk")
def work_risk(
    model: Model,
    metrics_port: MetricsPort = None,
    until_idle: UntilIdle = False,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Turn bookings into predictions. SIGTERM stops it cleanly."""
    from caselink.engine.risk.model import RiskModel
    from caselink.schemas.settings import load_settings
    from caselink.workers.risk.worker import risk_worker

    settings = load_settings(kafka=kafka, redis=redis, data=data, zone=zone)
    _work(risk_worker(RiskModel.load(model), settings), settings, metrics_port, until_idle)


@publish.command("reports")
def publish_reports(
    file: Annotated[Path, typer.Argument(help="JSON Lines of reports and erasures.")],
    backfill: Annotated[
        bool, typer.Option("--backfill", help="This is history: load it, and raise no alerts.")
    ] = False,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Send reports, in file order. A file with a bad line sends nothing."""
    from caselink.files.events import iter_reports
    from caselink.schemas.settings import load_settings

    _publish(file, iter_reports, backfill, load_settings(kafka=kafka, data=data, zone=zone))


@publish.command("bookings")
def publish_bookings(
    file: Annotated[Path, typer.Argument(help="JSON Lines of bookings and erasures, or a table of charges.")],
    backfill: Annotated[
        bool, typer.Option("--backfill", help="This is history: store its predictions, and publish none.")
    ] = False,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Send bookings, in file order. A file with a bad line sends nothing."""
    from caselink.files.events import iter_bookings
    from caselink.schemas.settings import load_settings

    _publish(file, iter_bookings, backfill, load_settings(kafka=kafka, data=data, zone=zone))


@publish.command("verdicts")
def publish_verdicts(
    file: Annotated[Path, typer.Argument(help="JSON Lines of verdicts.")],
    backfill: Annotated[bool, typer.Option("--backfill", help="This is history. Verdicts count all the same.")] = False,
    kafka: options.Kafka = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Send analysts' verdicts, in file order. A file with a bad line sends nothing."""
    from caselink.files.events import iter_verdicts
    from caselink.schemas.settings import load_settings

    _publish(file, iter_verdicts, backfill, load_settings(kafka=kafka, data=data, zone=zone))


def _work(worker: "Worker", settings: "Settings", metrics_port: int | None, until_idle: bool) -> None:
    from contextlib import nullcontext

    from caselink.workers.health import serve_metrics
    from caselink.workers.logs import configure_logs, log

    configure_logs(settings.log_level, settings.secrets())
    folder = settings.data.resolve()
    log.info("starting", events=settings.kafka or folder, scores="Redis" if settings.redis else folder)
    with serve_metrics(worker.health, metrics_port, settings.metrics_host) if metrics_port else nullcontext():
        worker.run(until_idle=until_idle)


def _publish(
    file: Path, read: Callable[[Path, tzinfo], Iterable["AnyEvent"]], backfill: bool, settings: "Settings"
) -> None:
    from caselink.workers.client import Client

    with Client(settings) as client, progress_bars() as progress:
        count = client.publish(read(file, settings.tzinfo), backfill, progress)
    typer.echo(f"Published {count:,} events to {settings.kafka or settings.data.resolve()}.", err=True)
