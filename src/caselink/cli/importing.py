"""`caselink import` and `caselink profile`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from caselink.cli.app import app
from caselink.cli.progress import progress_bars
from caselink.schemas.errors import CaselinkError

Export = Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, Parquet or JSON Lines file.", show_default=False)]
ProfileName = Annotated[
    str, typer.Option("--profile", metavar="NAME_OR_TOML", help="lapd, nypd, chicago, police-uk, or a TOML file.")
]
Codes = Annotated[
    Path | None,
    typer.Option(help="A table of codes and descriptions, to name the profile's first column of behaviours."),
]
Encoding = Annotated[
    str | None, typer.Option(help="The export's encoding if it isn't UTF-8, such as cp1252 or utf-16.")
]

profiles = typer.Typer(help="Draft or show a profile: what an export's columns mean.", no_args_is_help=True)
app.add_typer(profiles, name="profile", rich_help_panel="Files")


@app.command("import", rich_help_panel="Files")
def import_(
    export: Export,
    profile: ProfileName,
    out: Annotated[Path, typer.Option(help="The JSON Lines file to write. Refused rows go to a CSV beside it.")],
    codes: Codes = None,
    encoding: Encoding = None,
) -> None:
    """Turn an agency's export into reports or bookings, and account for every row."""
    from caselink.files.importing.profile import load_profile
    from caselink.files.importing.run import import_export, write_feature_map
    from caselink.files.writing import check_output, is_stream

    check_output(out, Path(profile))
    chosen = load_profile(profile)
    with progress_bars() as progress:
        summary = import_export(export, chosen, out, codes=codes, encoding=encoding, progress=progress)
    typer.echo(summary, err=is_stream(out))
    if not is_stream(out) and (feature_map := write_feature_map(chosen, out)):
        typer.echo(f"  The profile groups codes that repeat one another. Train with `--map {feature_map}`.")


@profiles.command()
def draft(
    export: Export,
    out: Annotated[Path | None, typer.Option(help="The TOML file to write. Without it, the draft is printed.")] = None,
    zone: Annotated[str | None, typer.Option(help="The zone of the export's times, such as Europe/London.")] = None,
    codes: Codes = None,
    encoding: Encoding = None,
) -> None:
    """Draft a profile from an export's header and cells, for you to check."""
    from caselink.files.importing.drafting import draft_profile
    from caselink.files.importing.run import encoding_named
    from caselink.files.writing import replacing

    if out and out.is_file():
        raise CaselinkError(f"{out} exists, and may hold your changes. Name another file, or delete it first.")
    listed = (os.path.relpath(codes, out.parent) if out else str(codes.resolve())) if codes else None
    with progress_bars() as progress:
        text = draft_profile(
            export, zone=zone, codes=listed, encoding=encoding_named(encoding or "utf-8"), progress=progress
        )
    if out is None:
        typer.echo(text, nl=False)
        return
    with replacing(out) as file:
        file.write(text.encode())
    typer.echo(f"Wrote {out}. Check each line, then give it to `caselink import` or `caselink leads` as --profile.")


@profiles.command()
def show(name: Annotated[str, typer.Argument(help="lapd, nypd, chicago or police-uk.")]) -> None:
    """Print a built-in profile."""
    from caselink.files.importing.profile import built_in_text

    typer.echo(built_in_text(name), nl=False)
