"""Logs as one JSON object a line, on standard error, with no secrets and no personal data.

Log counts, topics, partitions and offsets, never an id or an event's content. Pass an exception as `error=`.
"""

import logging
import re
import sys
import time
import traceback
from collections.abc import Iterable
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from caselink.schemas.errors import CaselinkError

HIDDEN = "[hidden]"
REPEAT_SECONDS = 60

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*(?=@)")
_SHARED: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso", key="time")]

log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("caselink"),
    [structlog.stdlib.filter_by_level, *_SHARED, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
    structlog.stdlib.BoundLogger,
)
# A program that embeds the workers hears nothing from them until it sets logging up.
logging.getLogger("caselink").addHandler(logging.NullHandler())


def hide_secrets(text: str, secrets: Iterable[str] = ()) -> str:
    """The text without these secrets, and without the credentials of any URL."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _URL_CREDENTIALS.sub(HIDDEN, text)


def describe_error(error: BaseException) -> str:
    """The error's type, with its message only where that can't quote an event, as a KeyError's would."""
    kind = type(error)
    about_a_connection = kind.__module__.startswith("kafka.") or (
        kind.__module__.startswith("redis.") and "of pipeline caused error" not in str(error)
    )
    if about_a_connection or isinstance(error, CaselinkError | OSError):
        return f"{kind.__name__}: {str(error).removeprefix(f'{kind.__name__}: ')}"
    return kind.__name__


class _Repeats(logging.Filter):
    """In an outage a library says the same things several times a second. Once a minute is enough."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._forget_at = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "caselink":
            return True
        if time.monotonic() > self._forget_at:
            self._said, self._forget_at = set(), time.monotonic() + REPEAT_SECONDS
        gist = re.sub(r"\d+", "", record.getMessage())
        new = gist not in self._said
        self._said.add(gist)
        return new


def configure_logs(level: str = "info", secrets: Iterable[str] = ()) -> None:
    """Sends our logs, and libraries' warnings, to standard error."""
    hidden = tuple(secrets)

    def make_safe(logger: WrappedLogger, method: str, entry: EventDict) -> EventDict:
        raised = entry.pop("exc_info", None)
        error = sys.exception() if raised is True else raised[1] if isinstance(raised, tuple) else raised
        if error:
            frames = traceback.extract_tb(error.__traceback__)
            entry.update(error=error, trace=" > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames))
        for key, value in entry.items():
            if not isinstance(value, int | float | None):
                text = describe_error(value) if isinstance(value, BaseException) else str(value)
                entry[key] = hide_secrets(text, hidden)
        return entry

    handler = logging.StreamHandler()
    handler.addFilter(_Repeats())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*_SHARED, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                make_safe,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    # Libraries stay at warnings whatever the level: below that, the Kafka client logs whole records.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("caselink").setLevel(level.upper())
