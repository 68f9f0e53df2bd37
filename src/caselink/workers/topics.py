"""The topics, and how long each kind keeps a record."""

from typing import Literal, NamedTuple

BACKFILL = "caselink-backfill"
"""The header of an event that is history."""

ORDER = "caselink-order"
"""A header that orders, by its bytes, records on different partitions that were sent in the same millisecond."""

TICK = b"\xfftick"
"""The key of an empty record that makes Kafka close a quiet segment, so that it can be compacted. No id spells it."""

# Shares of the erasure period. A record outlives neither a segment plus the retention, nor two segments plus the lag.
SEGMENT_SHARE = 0.1
RETENTION_SHARE = 0.4
COMPACTION_SHARE = 0.25


class Topic(NamedTuple):
    """A topic's name, before any prefix, and what it is for."""

    name: str
    kind: Literal["input", "output", "queue", "capped", "compacted"]
    """Inputs, outputs and queues expire. A capped topic holds nothing erasable, so it is limited by size alone."""
    shared: bool = False
    """Whether it has many partitions, for workers to divide."""


REPORTS = Topic("crime.reports", "input")
VERDICTS = Topic("crime.verdicts", "input")
BOOKINGS = Topic("bookings", "input")

ALERTS = Topic("linkage.alerts", "output")
SERIES = Topic("linkage.series", "output")
PREDICTIONS = Topic("risk.predictions", "output")
DEAD_LETTERS = Topic("caselink.dead-letters", "output")

LEDGER = Topic("caselink.ledger", "compacted")
JOBS_TO_SCORE = Topic("caselink.jobs-to-score", "capped", shared=True)
JOBS_TO_PUBLISH = Topic("caselink.jobs-to-publish", "capped")
LINKAGE_STATE = Topic("caselink.linkage-state", "compacted")
