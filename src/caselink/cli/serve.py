"""`caselink serve`."""

from pathlib import Path
from typing import Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app


@app.command(rich_help_panel="Stream")
def serve(
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The linkage model that the workers use: DATA/model unless set.")
    ] = None,
    risk_model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The risk model, to show its evaluation and audit.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on: 127.0.0.1 unless set. Any other needs sign-in.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port: 8642 unless set. 0 picks a free one.")
    ] = None,
    person_lookups: Annotated[
        bool, typer.Option("--person-lookups", help="Let whoever holds the link look up a person's prediction.")
    ] = False,
    kafka: options.Kafka = None,
    redis: options.Redis = None,
    data: options.Data = None,
    zone: options.Zone = None,
) -> None:
    """Open the analyst's console: review leads on a map, see why, and record verdicts.

    Without Kafka it runs the workers too. With Kafka, run `caselink work` beside it.
    """
    from caselink.console.server import serve_console
    from caselink.schemas.settings import load_settings
    from caselink.workers.logs import configure_logs

    flags = {"host": host, "port": port, "person_lookups": person_lookups or None}
    console = {name: value for name, value in flags.items() if value is not None}
    settings = load_settings(kafka=kafka, redis=redis, data=data, zone=zone, console=console)
    # The workers' routine lines would push the link off the screen.
    configure_logs(settings.log_level if "log_level" in settings.model_fields_set else "warning", settings.secrets())
    serve_console(settings, model or settings.data / "model", risk_model)
