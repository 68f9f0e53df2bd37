"""The casebook's tables, in a database that has no name and goes when the process does.

Nothing outlives the console, so a report erased while it is stopped is in no file of its own.
"""

import sqlite3
from collections.abc import Iterable

import orjson

_SCHEMA = """
PRAGMA journal_mode = MEMORY;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -131072;

CREATE TABLE reports (
    arrival INTEGER PRIMARY KEY, report_id TEXT UNIQUE, day TEXT, area TEXT, east REAL, north REAL, body TEXT
);
CREATE INDEX places ON reports (arrival, east, north);

CREATE TABLE alerted (
    report_id TEXT, candidate_id TEXT, alert_id TEXT, score REAL, body BLOB, UNIQUE (report_id, candidate_id)
);
CREATE INDEX alerted_candidates ON alerted (candidate_id);

-- A pair is the same pair either way round, so its ids are kept in order.
CREATE TABLE verdicts (
    low TEXT, high TEXT, sequence INTEGER, verdict TEXT, body BLOB, PRIMARY KEY (low, high, sequence)
);
CREATE INDEX verdicts_high ON verdicts (high);

CREATE TABLE series (series_id TEXT PRIMARY KEY, unsolved INTEGER, size INTEGER, body BLOB);
CREATE INDEX series_order ON series (unsolved DESC, size DESC, series_id) WHERE size > 0;
CREATE TABLE members (series_id TEXT, report_id TEXT, PRIMARY KEY (series_id, report_id)) WITHOUT ROWID;
CREATE INDEX members_reports ON members (report_id);

-- Derived from the tables above, so that any filter is one pass over a narrow index.
CREATE TABLE queue (
    report_id TEXT, candidate_id TEXT, score REAL, status TEXT, day TEXT, area TEXT, east REAL, north REAL,
    PRIMARY KEY (report_id, candidate_id)
) WITHOUT ROWID;
CREATE INDEX queue_candidates ON queue (candidate_id);
CREATE INDEX queue_order ON queue (score DESC, report_id, candidate_id, status, day, area, east, north);
CREATE INDEX queue_counts ON queue (status, day, area, east, north);
CREATE TABLE queue_behaviours (report_id TEXT PRIMARY KEY, behaviours TEXT);
"""

GIVEN = "(SELECT value FROM json_each(:ids))"
"""In a statement, the ids that `given` passes: any number of them, as one parameter."""


def given(ids: Iterable[str]) -> dict[str, str]:
    """The parameter that `GIVEN` reads."""
    return {"ids": orjson.dumps(list(ids)).decode()}


def open_tables() -> sqlite3.Connection:
    """Empty tables. SQLite keeps them in memory up to its cache size, and the rest in an unlinked file."""
    tables = sqlite3.connect("", check_same_thread=False)
    tables.executescript(_SCHEMA)
    return tables
