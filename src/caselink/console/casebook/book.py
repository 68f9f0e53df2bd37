"""Everything that the console knows, kept in step with the ledger and the publisher's state."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from itertools import groupby
from typing import cast

from caselink.console.casebook.queue import Queue
from caselink.console.casebook.reports import Reports
from caselink.console.casebook.series import SeriesShelf
from caselink.console.casebook.tables import open_tables
from caselink.console.casebook.verdicts import Verdicts
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.series.book import SeriesBook
from caselink.schemas.alerts import Alert
from caselink.workers import topics
from caselink.workers.linkage.alerting import STATE_KEY
from caselink.workers.linkage.ledger import ErasureEntry, ReportEntry, VerdictEntry, read_entry
from caselink.workers.transport.interface import Record

TOPICS = (topics.LEDGER, topics.LINKAGE_STATE)
_SERIES_KEY = b"book:series/"


class Casebook:
    """Not thread-safe: the follower lends it to one thread at a time."""

    def __init__(self, model: LinkageModel, zone: tzinfo) -> None:
        self.model = model
        self.linker = Linker(model)
        self._tables = open_tables()
        self.reports = Reports(self._tables, zone)
        self.verdicts = Verdicts(self._tables, zone)
        self.queue = Queue(self._tables)
        self.series = SeriesShelf(self._tables)

    def take(self, records: Sequence[Record]) -> None:
        """Applies a batch from `TOPICS`. The two topics may be read in any order."""
        with self._tables:
            touched = self._take_ledger(record for record in records if record.topic == topics.LEDGER)
            touched += self._take_state(record for record in records if record.topic == topics.LINKAGE_STATE)
            self.queue.refresh(touched)

    def warm_up(self) -> None:
        """Loads the compiled search, which the first page to need it would otherwise wait for."""
        for report in self.reports.latest(1):
            self.linker.search(report).findings(explain=True)

    def close(self) -> None:
        """Frees the tables."""
        self._tables.close()

    def _take_ledger(self, records: Iterable[Record]) -> list[str]:
        touched: list[str] = []
        for kind, run in groupby(filter(None, map(read_entry, records)), type):
            if kind is ReportEntry:
                latest = {entry.report.report_id: entry for entry in cast(Iterable[ReportEntry], run)}
                reports, arrivals = [e.report for e in latest.values()], [e.arrival for e in latest.values()]
                self.linker.add(reports, arrivals)
                self.reports.put(reports, arrivals)
                touched += latest
            elif kind is ErasureEntry:
                erased = [entry.report_id for entry in cast(Iterable[ErasureEntry], run)]
                self.linker.erase(erased)
                self.reports.remove(erased)
                self.verdicts.remove(erased)
                touched += erased
            else:
                for entry in cast(Iterable[VerdictEntry], run):
                    self.verdicts.put(entry)
                    touched.append(entry.verdict.report_id)
        return touched

    def _take_state(self, records: Iterable[Record]) -> list[str]:
        touched = []
        for record in records:
            key, value = record.key or b"", record.value
            if key.startswith(STATE_KEY):
                touched.append(key.removeprefix(STATE_KEY).decode())
                self.queue.put(touched[-1], Alert.model_validate_json(value) if value else None)
            elif key.startswith(_SERIES_KEY) and value:
                (series,) = SeriesBook.restore({key.decode().partition(":")[2]: value})
                self.series.put(series)
        return touched
