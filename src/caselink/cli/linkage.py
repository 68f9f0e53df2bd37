"""Commands that train a linkage model, run it over files, and simulate reports."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from caselink.cli import options
from caselink.cli.app import app, simulate, train
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError


class Scorer(StrEnum):
    fusion = "fusion"
    paper = "paper"


@train.command("linkage")
def train_linkage_model(
    history: Annotated[Path, typer.Argument(help="JSON Lines of reports, in their order of arrival.")],
    model: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the model to.")],
    feature_map: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="A CSV of behaviour,group that merges behaviours.")
    ] = None,
    verdicts: Annotated[Path | None, typer.Option(metavar="FILE", help="Analysts' verdicts, as more labels.")] = None,
    alert_precision: Annotated[
        float | None, typer.Option(help="The share of alerts whose best candidate should be linked: 0.8 unless set.")
    ] = None,
    alerts_per_day: Annotated[float | None, typer.Option(help="Alert by this daily budget instead.")] = None,
    scorer: Annotated[Scorer, typer.Option(help="`paper` ranks by the latent distance alone.")] = Scorer.fusion,
    network: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Vary the autoencoder, such as depth=4 or layers=siren. May repeat."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same history and seed give the same model.")] = 0,
    zone: options.Zone = None,
) -> None:
    """Train a linkage model. Without solved links or verdicts it ranks, but gives no probabilities."""
    from caselink.engine.folder import CARD, MANIFEST, check_writable, read_manifest
    from caselink.engine.linkage.options import LinkageOptions
    from caselink.files.events import read_feature_map, read_reports, read_verdicts
    from caselink.schemas.settings import load_settings

    if alert_precision is not None and alerts_per_day is not None:
        raise CaselinkError("Give --alert-precision or --alerts-per-day, not both.")
    given = {"seed": seed, "scorer": scorer.value, "alert_precision": alert_precision, "alerts_per_day": alerts_per_day}
    chosen = options.from_flags(LinkageOptions, {**given, "network": _network_fields(network or [])}, blame="network")
    check_writable(model, "linkage")
    tzinfo = load_settings(zone=zone).tzinfo
    reports = read_reports(history, tzinfo)
    groups = read_feature_map(feature_map) if feature_map else None
    decided = read_verdicts(verdicts, tzinfo) if verdicts else []

    from caselink.engine.linkage.training import train_linkage

    with progress_bars() as progress:
        trained = train_linkage(reports, feature_map=groups, verdicts=decided, options=chosen, progress=progress)
    if (model / MANIFEST).exists():
        typer.echo(f"Replacing {read_manifest(model, 'linkage').model_version} in {model}.", err=True)
    trained.save(model)
    metrics = trained.manifest.metrics
    typer.echo(
        f"Wrote {trained.version} to {model}: {len(reports):,} reports, {metrics['linked_pairs']:,} linked pairs."
    )
    if trained.calibrated:
        found = metrics["held_out"].get("hit@10", 0)
        typer.echo(f"Of held-out reports with an earlier link, {found:.0%} had one among their first ten candidates.")
    else:
        typer.echo("It is uncalibrated: scores rank candidates, probabilities are null, and alerts go by a budget.")
    typer.echo(f"Expect alerts on {metrics['alerts']['share_of_reports']:.1%} of reports. See {model / CARD}.")


def _network_fields(settings: list[str]) -> dict[str, str | int]:
    pairs = (setting.partition("=") for setting in settings)
    return {name.replace("-", "_"): int(value) if value.isdecimal() else value for name, _, value in pairs}


@app.command(rich_help_panel="Files")
def link(
    new: Annotated[Path, typer.Argument(help="JSON Lines of reports, in their order of arrival.")],
    model: Annotated[Path, typer.Option(metavar="DIR", help="A folder from `caselink train linkage`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="JSON Lines, or .csv, .xlsx or .geojson by its ending.")],
    history: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines of earlier reports.")] = None,
    top: Annotated[int, typer.Option(min=1, max=10_000, help="Candidates for each report.")] = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Explain each score in JSON Lines too. Slower.")] = False,
    zone: options.Zone = None,
) -> None:
    """Rank the earlier crimes most likely to be linked to each new report."""
    from caselink.engine.linkage.linker import Linker
    from caselink.engine.linkage.matches import Matches
    from caselink.engine.linkage.model import LinkageModel
    from caselink.files.events import read_reports
    from caselink.files.linking import link_file, load_reports, write_matches
    from caselink.files.results import is_json_lines, write_results
    from caselink.files.writing import check_output
    from caselink.schemas.settings import load_settings
    from caselink.workers.interpreter import tune_interpreter

    sources = [history, new] if history else [new]
    check_output(out, *sources)
    plain = is_json_lines(out) and not explain
    tzinfo = load_settings(zone=zone).tzinfo
    linker = Linker(LinkageModel.load(model))
    tune_interpreter()
    with progress_bars() as progress:
        if history:
            load_reports(linker, history, tzinfo, progress)
        earlier, sizes = len(linker), list[int]()

        def counted(matches: Matches) -> Matches:
            sizes.append(len(matches.report_ids))
            return matches

        batches = map(counted, link_file(linker, new, top, tzinfo, progress))
        if plain:
            write_matches(out, batches)
        else:
            shown = [] if is_json_lines(out) else sources
            reports = {report.report_id: report for path in shown for report in read_reports(path, tzinfo)}
            write_results(out, (finding for matches in batches for finding in matches.findings(explain=True)), reports)
    typer.echo(f"Wrote {out}, from {sum(sizes):,} new reports and {earlier:,} earlier ones.", err=True)


@simulate.command("reports")
def simulate_report_file(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    count: Annotated[int, typer.Option(min=1, max=100_000_000, help="How many reports.")] = 10_000,
    behaviours: Annotated[int, typer.Option(min=0, max=20_000, help="The size of the vocabulary.")] = 446,
    towns: Annotated[int | None, typer.Option(min=1, help="One for each 500 reports unless set.")] = None,
    no_place_share: Annotated[float, typer.Option(min=0, max=1, help="The share of reports with no place.")] = 0.0,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same reports.")] = 0,
) -> None:
    """Write simulated crime reports in time order, labelled with their offenders."""
    from collections.abc import Iterator

    from caselink.engine.linkage.simulation import simulate_reports
    from caselink.files.writing import check_output, write_lines

    check_output(out)
    reports = simulate_reports(count, seed, behaviours=behaviours, towns=towns, no_place_share=no_place_share)
    with progress_bars() as progress:

        def lines() -> Iterator[bytes]:
            for done, report in enumerate(reports, 1):
                if done % 1000 == 0 or done == count:
                    progress("Simulating", done, count)
                yield report.to_json()

        write_lines(out, lines())
    typer.echo(f"Wrote {count:,} simulated reports to {out}.", err=True)
