"""Faults that a user can put right. The command line shows them without a traceback."""


class CaselinkError(Exception):
    """Says what was wrong, where, and what to do next."""


class EventError(CaselinkError):
    """One event is malformed. `reason` never quotes the event, so it is safe to log."""

    def __init__(self, field: str | None, reason: str) -> None:
        super().__init__(f"{field}: {reason}" if field else reason)
        self.field = field
        self.reason = reason
