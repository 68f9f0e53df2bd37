"""Links a file of new reports against a file of history."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC, tzinfo
from itertools import groupby, islice
from pathlib import Path
from typing import cast

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.matches import Matches
from caselink.files.events import accepted_reports
from caselink.files.writing import replacing
from caselink.index.shortlist import SHORTLIST
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress, silent

_READ_AT_ONCE = 256
_PAIRS_AT_ONCE = 1024 * SHORTLIST


def load_reports(linker: Linker, path: Path, zone: tzinfo = UTC, progress: Progress = silent) -> None:
    """Applies a file's reports, corrections and erasures."""
    deque(_apply(linker, path, zone, progress), 0)


def link_file(
    linker: Linker, path: Path, top: int = 10, zone: tzinfo = UTC, progress: Progress = silent
) -> Iterator[Matches]:
    """Stores a file's reports, then matches each that still stands among those before it."""
    stands: dict[str, bool] = {}
    for changes in _apply(linker, path, zone, progress):
        stands |= changes
    report_ids, batch = (
        [report_id for report_id in stands if stands[report_id]],
        max(_PAIRS_AT_ONCE // max(top, SHORTLIST), 1),
    )
    for start in range(0, len(report_ids), batch):
        yield linker.match(report_ids[start : start + batch], top)
        progress("Linking", min(start + batch, len(report_ids)), len(report_ids))


def write_matches(path: Path, batches: Iterable[Matches]) -> None:
    """As JSON Lines, without explanations."""
    with replacing(path) as file:
        for matches in batches:
            matches.write(file)


def _apply(linker: Linker, path: Path, zone: tzinfo, progress: Progress) -> Iterator[dict[str, bool]]:
    """Yields the ids of each batch, and whether the linker now holds them."""
    done = 0
    for is_report, events in groupby(accepted_reports(path, zone), lambda event: type(event) is Report):
        while batch := list(islice(events, _READ_AT_ONCE)):
            report_ids = [event.report_id for event in batch]
            if is_report:
                try:
                    linker.add(cast(list[Report], batch))
                except EventError as error:
                    raise CaselinkError(f"{path}: {error}. Give every place the same way as in training.") from None
                done += len(batch)
                progress(f"Reading {path.name}", done, 0)
            else:
                linker.erase(report_ids)
            yield dict.fromkeys(report_ids, is_report)
    progress(f"Reading {path.name}", done, done)
