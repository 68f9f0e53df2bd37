"""Commands that read the workers' results, on either transport."""

from enum import StrEnum
from itertools import islice
from typing import Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app
from caselink.cli.places import existing
from caselink.schemas.errors import CaselinkError


class Results(StrEnum):
    alerts = "alerts"
    predictions = "predictions"
    series = "series"


class Subject(StrEnum):
    report = "report"
    person = "person"
    series = "series"


@app.command(rich_help_panel="Stream")
def subscribe(
    results: Annotated[Results, typer.Argument(help="Which to print.")],
    follow: Annotated[bool, typer.Option("--follow", help="Go on waiting for more, until Ctrl-C.")] = False,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="Wait for this many, then stop.")] = None,
    kafka: options.Kafka = None,
    data: options.Data = None,
) -> None:
    """Print alerts, predictions or series as JSON Lines, from the oldest that the topic still holds."""
    from caselink.schemas.settings import load_settings

    waits = follow or count is not None
    with existing(load_settings(kafka=kafka, data=data), events=not waits) as client:
        for result in islice(getattr(client, results.value)(follow=waits), count):
            typer.echo(result.model_dump_json())


@app.command(rich_help_panel="Stream")
def lookup(
    subject: Annotated[Subject, typer.Argument(help="What the id names.")],
    name: Annotated[str, typer.Argument(metavar="ID", help="Its id.")],
    redis: options.Redis = None,
    data: options.Data = None,
) -> None:
    """Print a report's latest candidates, a person's latest prediction, or a series."""
    from caselink.schemas.settings import load_settings
    from caselink.workers.stores.interface import person_key, report_key, series_key

    settings = load_settings(redis=redis, data=data)
    key = {Subject.report: report_key, Subject.person: person_key, Subject.series: series_key}[subject](name)
    with existing(settings, events=False, scores=True) as client:
        if (value := client.store.get(key)) is None:
            place = "Redis" if settings.redis else settings.data
            raise CaselinkError(
                f"{place} has no such {subject}: the id is wrong, not processed yet, erased or expired."
            )
    typer.echo(value)
