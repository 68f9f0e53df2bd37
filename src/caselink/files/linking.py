"""Links a file of new reports against a file of history."""

from collections.abc import Iterator
from datetime import UTC, tzinfo
from itertools import groupby, islice
from pathlib import Path
from typing import cast

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.matches import Matches
from caselink.files.events import accepted_reports
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress, silent

_BATCH = 128


def load_reports(linker: Linker, path: Path, zone: tzinfo = UTC, progress: Progress = silent) -> Iterator[list[str]]:
    """Applies a file's reports, corrections and erasures, and yields the ids of each batch that it stores."""
    done = 0
    for is_report, events in groupby(accepted_reports(path, zone), lambda event: type(event) is Report):
        while batch := list(islice(events, _BATCH)):
            report_ids = [event.report_id for event in batch]
            if not is_report:
                linker.erase(report_ids)
                continue
            try:
                linker.add(cast(list[Report], batch))
            except EventError as error:
                raise CaselinkError(f"{path}: {error}. Give every place the same way as in training.") from None
            done += len(batch)
            progress(f"Reading {path.name}", done, 0)
            yield report_ids
    progress(f"Reading {path.name}", done, done)


def link_file(
    linker: Linker, path: Path, top: int = 10, zone: tzinfo = UTC, progress: Progress = silent
) -> Iterator[Matches]:
    """Stores a file's reports, then matches each that still stands among those before it."""
    report_ids = list(
        dict.fromkeys(report_id for batch in load_reports(linker, path, zone, progress) for report_id in batch)
    )
    report_ids = [
        report_id
        for report_id, arrival in zip(report_ids, linker.arrivals(report_ids), strict=True)
        if arrival is not None
    ]
    for start in range(0, len(report_ids), _BATCH):
        yield linker.match(report_ids[start : start + _BATCH], top)
        progress("Linking", min(start + _BATCH, len(report_ids)), len(report_ids))
