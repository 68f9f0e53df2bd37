"""An import from start to finish, and its account of every row."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from caselink.files.importing.bookings import booking_lines
from caselink.files.importing.profile import BookingProfile, Profile, codec
from caselink.files.importing.reports import report_lines
from caselink.files.importing.sheet import Sheet
from caselink.files.lines import TABLE_SUFFIXES
from caselink.files.spreadsheets import write_csv
from caselink.files.tables import FAULT, ROW, quoted, read_table
from caselink.files.writing import check_output, is_stream, replacing
from caselink.schemas.errors import CaselinkError
from caselink.schemas.progress import Progress, silent


@dataclass(frozen=True)
class Summary:
    """Every row read was kept as an event, merged into one, or refused."""

    kind: str
    read: int
    kept: int
    merged: int
    refused: int
    lost_fields: int
    counts: dict[str, int]
    """How many of the events are so, such as "with no place"."""
    notes: list[str]

    def __str__(self) -> str:
        total = f"{self.read:,} rows read: {self.kept:,} kept, {self.merged:,} merged, {self.refused:,} refused."
        counts = [f"{self.kind.capitalize()} {what}: {count:,}." for what, count in self.counts.items() if count]
        return "\n  ".join([total, *counts, *self.notes])


def import_export(
    export: Path,
    profile: Profile,
    out: Path,
    *,
    codes: Path | None = None,
    encoding: str | None = None,
    beside: Path | None = None,
    progress: Progress = silent,
) -> Summary:
    """Writes `out` as JSON Lines. Refused rows, and fields that were lost, go to CSV files beside it or `beside`.

    `codes` is a code list for the profile's first column of behaviours; `encoding` overrides the profile's.
    """
    if out.suffix.lower() in TABLE_SUFFIXES:
        raise CaselinkError(f"{out}: an import is written as JSON Lines. Name a .jsonl file.")
    refused_file, warnings_file = (side_file(beside or out, kind) for kind in ("refused", "warnings"))
    for path in (out, refused_file, warnings_file):
        check_output(path, export, codes)
    if codes:
        profile = _with_codes(profile, codes)
    sheet = _open(export, profile, encoding, progress)

    counts: Counter[str] = Counter()
    if isinstance(profile, BookingProfile):
        batches: Iterable[pl.Series] = [booking_lines(sheet, profile, ZoneInfo(profile.zone))]
    else:
        batches = report_lines(sheet, profile, counts, progress)
    kept = 0
    with replacing(out) as file:
        for lines in batches:
            lines.to_frame().write_csv(file, include_header=False, quote_style="never")
            kept += len(lines)
        refusals, warnings = sheet.refusals(), sheet.warnings()
        if not kept:
            raise CaselinkError(f"No row could be imported. {sheet.describe(*refusals.row(0))}")
        originals = sheet.table.cells.drop(FAULT).join(refusals, left_on=ROW, right_on="row", how="semi").sort(ROW)
        _record(sheet, refused_file, refusals, originals.drop(ROW), "Refused rows")
        _record(sheet, warnings_file, warnings, pl.DataFrame(), f"Fields that were left out ({warnings.height:,})")
    if sheet.withheld:
        sheet.notes.append(f"Values kept out as sensitive: {sheet.withheld:,}.")
    read, refused = len(sheet.rows), refusals.height
    return Summary(profile.kind, read, kept, read - kept - refused, refused, warnings.height, counts, sheet.notes)


def write_feature_map(profile: Profile, out: Path) -> Path | None:
    """Writes the profile's groups beside `out`, if it has any, as `caselink train linkage --map` reads them."""
    if isinstance(profile, BookingProfile) or not profile.groups:
        return None
    write_csv(path := side_file(out, "map"), ("behaviour", "group"), profile.feature_map.items())
    return path


def side_file(out: Path, kind: str) -> Path:
    """The CSV file of this kind that goes with an output: in the working folder, if that is a pipe."""
    return Path(f"import.{kind}.csv") if is_stream(out) else out.with_name(f"{out.stem}.{kind}.csv")


def encoding_named(name: str) -> str:
    """The codec for an `--encoding` option."""
    try:
        return codec(name)
    except ValueError as error:
        raise CaselinkError(f"{error}.") from None


def _with_codes(profile: Profile, codes: Path) -> Profile:
    if isinstance(profile, BookingProfile) or not profile.behaviours:
        raise CaselinkError(f"{codes} has nothing to name: the profile has no [[behaviours]].")
    first, *others = profile.behaviours
    return profile.model_copy(update={"behaviours": (first.model_copy(update={"codes": codes}), *others)})


def _open(export: Path, profile: Profile, encoding: str | None, progress: Progress) -> Sheet:
    encoding = encoding_named(encoding) if encoding else profile.encoding
    table = read_table(export, profile.columns, encoding=encoding, progress=progress)
    needed = (column for column in profile.columns if column not in profile.optional)
    table.require(needed, "Check the profile, or draft one with `caselink profile draft`.")
    if table.cells.is_empty():
        raise CaselinkError(f"{export} has a header and no rows. Export it again.")
    sheet = Sheet(table)
    if absent := [column for column in profile.columns if column not in table.cells.schema]:
        sheet.notes.append(f"The export has no column {quoted(absent)}.")
    return sheet


def _record(sheet: Sheet, path: Path, problems: pl.DataFrame, originals: pl.DataFrame, what: str) -> None:
    """Writes the problems, or removes an earlier import's, which no longer hold."""
    if problems.is_empty():
        path.unlink(missing_ok=True)
        return
    rows = problems.rows()
    if originals.width:
        rows = [problem + cells for problem, cells in zip(rows, originals.iter_rows(), strict=True)]
    write_csv(path, problems.columns + originals.columns, rows)
    sheet.notes.append(f"{what} are in {path}. The first: {sheet.describe(*problems.row(0))}")
