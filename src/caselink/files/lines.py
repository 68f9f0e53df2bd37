"""JSON Lines, with faults placed by file and line."""

import codecs
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import TypeVar

from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.progress import Progress, silent

T = TypeVar("T")

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"})
_PROGRESS_LINES = 10_000
# Reading stops here, so a file with no line ends is refused without being loaded.
_LONGEST_LINE = limits.EVENT_BYTES + len(b"\r\n") + 1


def parse_lines(
    path: Path, parse: Callable[[bytes, tzinfo], T], zone: tzinfo, progress: Progress = silent
) -> Iterator[T]:
    """What `parse` makes of each line that isn't blank."""
    size = path.stat().st_size  # 0 for a pipe.
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), 1):
            if not number % _PROGRESS_LINES and size:
                progress("Reading", file.tell(), size)
            try:
                yield parse(line.rstrip(b"\r\n"), zone)
            except EventError as error:
                if line.removeprefix(codecs.BOM_UTF8).strip():
                    raise CaselinkError(f"{path}, line {number}: {_cause(path, line, error)}") from None


def _cause(path: Path, line: bytes, error: EventError) -> str:
    if error.field:
        return f"{error.field}: {error.reason}."
    text = line.removeprefix(codecs.BOM_UTF8).strip()
    if path.suffix.lower() in TABLE_SUFFIXES:
        return "this is a table, not JSON Lines. Turn an export into events with `caselink import`."
    if text.startswith(b"[") or text == b"{":
        return "this is one JSON document, not JSON Lines. Put each event on one line, as `jq -c '.[]'` does."
    if b"}\r{" in text:
        return "the lines end in a bare carriage return. Save the file with Unix or Windows line ends."
    if text.startswith((b"```", b"//", b"#")):
        return "this is a comment or a code fence, which JSON Lines doesn't allow. Remove the line."
    if len(line) == _LONGEST_LINE:
        return f"the event is over the limit of {limits.EVENT_BYTES:,} bytes."
    return f"{error.reason}."
