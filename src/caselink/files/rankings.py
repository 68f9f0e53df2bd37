"""Another tool's ranking, in the shape that `caselink link` writes."""

from datetime import UTC, tzinfo
from pathlib import Path

import orjson

from caselink.files.lines import parse_lines
from caselink.schemas.errors import EventError


def read_rankings(path: Path) -> dict[str, list[str]]:
    """Each report's candidates, best first. Scores are not needed."""
    return dict(parse_lines(path, _parse, UTC))


def _parse(line: bytes, zone: tzinfo) -> tuple[str, list[str]]:
    try:
        fields = orjson.loads(line.decode("utf-8-sig"))
        return str(fields["report_id"]), [str(candidate["report_id"]) for candidate in fields["candidates"]]
    except (ValueError, KeyError, TypeError):
        raise EventError(None, 'a ranking is {"report_id": …, "candidates": [{"report_id": …}, …]}') from None
