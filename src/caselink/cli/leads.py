"""`caselink leads`."""

from pathlib import Path
from typing import Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app
from caselink.cli.importing import Codes, Encoding, Export, ProfileName
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError

_SHOWN = 5


@app.command(rich_help_panel="Files")
def leads(
    export: Export,
    profile: ProfileName,
    out: Annotated[Path, typer.Option(help="The leads: .xlsx, .csv, .geojson or .jsonl.")],
    codes: Codes = None,
    encoding: Encoding = None,
    top: Annotated[int, typer.Option(min=1, help="The most candidates to write for each report.")] = 3,
    new: Annotated[bool, typer.Option("--new", help="Write only the leads that this export raised.")] = False,
    model: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The model, trained first if it isn't there: DATA/model unless set."),
    ] = None,
    alerts_per_day: Annotated[
        float | None, typer.Option(help="How many alerts you can review for each day of crime. Set when training.")
    ] = None,
    data: options.Data = None,
) -> None:
    """Go from an export to ranked leads and a filled alert queue, with no labels and no servers.

    Run it again on next week's export, and it adds only what is new or changed.
    """
    import math
    import shlex
    import tempfile

    from caselink.engine.linkage.model import LinkageModel
    from caselink.engine.linkage.options import LinkageOptions
    from caselink.files.events import read_reports
    from caselink.files.importing.profile import ReportProfile, load_profile
    from caselink.files.importing.run import import_export
    from caselink.files.leads import check_source, fill_queue, is_trained, train_model
    from caselink.files.results import is_json_lines, why, write_results
    from caselink.files.writing import check_output
    from caselink.schemas.settings import load_settings
    from caselink.workers.logs import configure_logs

    settings, chosen = load_settings(data=data), load_profile(profile)
    configure_logs("warning", settings.secrets())
    folder = model or settings.data / "model"
    if not isinstance(chosen, ReportProfile):
        raise CaselinkError(f"{profile} is a profile of bookings, and leads come from reports. Use `caselink import`.")
    if alerts_per_day is not None and not 0 < alerts_per_day < math.inf:
        raise CaselinkError("--alerts-per-day should be a number above 0.")
    if alerts_per_day and is_trained(folder):
        typer.echo(f"{folder} is trained already, and keeps its own budget. To change it, use a new --data folder.")
    is_json_lines(out)
    check_output(out, export, codes, Path(profile))
    check_source(settings.data, chosen)

    with progress_bars() as progress, tempfile.TemporaryDirectory() as scratch:
        # The reports are not left in a file, where an erasure wouldn't reach them.
        events = Path(scratch, "reports.jsonl")
        summary = import_export(export, chosen, events, codes=codes, encoding=encoding, beside=out, progress=progress)
        reports = read_reports(events)
    typer.echo(summary)
    with progress_bars() as progress:
        if not is_trained(folder):
            train_model(folder, reports, chosen.feature_map, LinkageOptions(alerts_per_day=alerts_per_day), progress)
        linkage = LinkageModel.load(folder)
        queue = fill_queue(reports, chosen, linkage, settings, progress)
    typer.echo(queue)

    found = [lead for lead in queue.leads if not new or lead.report_id in queue.new]
    write_results(out, (lead.model_copy(update={"candidates": lead.candidates[:top]}) for lead in found), queue.reports)
    for lead in found[:_SHOWN]:
        typer.echo(f"  {lead.report_id} and {lead.candidates[0].report_id}: {why(lead.candidates[0])}")
    if not linkage.calibrated:
        typer.echo("With too few solved links to learn from, scores rank the leads and are not probabilities.")
    local = ["--kafka", "", "--redis", ""] if settings.kafka or settings.redis else []
    where = ["--model", str(folder), "--data", str(settings.data), "--zone", chosen.zone]
    command = shlex.join(["caselink", "serve", *where, *local])
    typer.echo(f"Wrote {len(found):,} leads to {out}. Review them with:\n  {command}")
