"""One worker's copy of the whole case base, which follows the ledger."""

import io
import threading
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
import orjson

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.wording import Explained
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Report
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.health import Health
from caselink.workers.linkage.ledger import ErasureEntry, LedgerEntry, ReportEntry, read_entry
from caselink.workers.linkage.register import ROW, Register
from caselink.workers.linkage.snapshots import SnapshotFile, read_part, write_part
from caselink.workers.logs import log
from caselink.workers.outage import Outage
from caselink.workers.topics import LEDGER
from caselink.workers.transport.interface import Reader, Record, Transport

_PLACE = (LEDGER.name, 0)
_STALL_SECONDS = 20
_TURN_SECONDS = 0.25


class Replica:
    """Hold `lock` while using `linker`, `register` or `explained`."""

    name = "linkage-ledger"

    def __init__(self, model: LinkageModel, transport: Transport, settings: Settings) -> None:
        self.model = model
        self.linker = Linker(model)
        self.register = Register()
        self.explained: dict[int, list[Explained]] = {}
        """Alerts, by arrival, that have been explained and not yet raised. Any change to an old report drops them."""
        self.lock = threading.Condition()
        self.ready = threading.Event()
        self._transport = transport
        self._snapshot = SnapshotFile(settings, model.version)
        self._ledger = ""
        self._offset = 0
        self._saved_sequence = 0
        self._leading = False

    def follow(self, health: Health, stop: threading.Event) -> None:
        """Loads a snapshot, reads the ledger to its end, and then keeps up with it."""
        self._transport.create([LEDGER])
        if not self._ledger:
            _warm_up(self.model)
            self._load_snapshot()
        while not stop.is_set():
            with self._transport.reader([LEDGER], {_PLACE: self._offset}) as reader:
                self._catch_up(reader, health, stop)
                while not (stop.is_set() or self._leading):
                    self._take(reader.read(_TURN_SECONDS), reader)
                    self._look_after(health)
            while self._leading and not stop.wait(_TURN_SECONDS):
                self._look_after(health)
        self._save_snapshot()

    def lead(self, entries: Sequence[LedgerEntry], end: int) -> None:
        """Takes in what this worker's own intake has committed before `end`, and stops reading the ledger."""
        with self.lock:
            self._offset, self._leading = max(self._offset, end), True
            self.apply(entries)

    def resign(self) -> None:
        """Another worker may write to the ledger from now on."""
        self._leading = False

    def reach(self, sequence: int) -> None:
        """Returns once the ledger has been read up to a sequence."""
        self._wait(lambda: self.register.sequence >= sequence)

    def catch_up(self) -> None:
        """Returns once all that is now in the ledger has been read."""
        if self._transport.identity(LEDGER) != self._ledger:
            raise CaselinkError(f"{LEDGER.name} was deleted while this worker ran. Start the worker again.")
        end = self._transport.ends([LEDGER])[_PLACE]
        self._wait(lambda: self._offset >= end)

    def apply(self, entries: Sequence[LedgerEntry]) -> None:
        """Takes in committed entries. Intake hands over its own directly, so each may come twice."""
        with self.lock:
            fresh = [entry for entry in entries if entry.sequence > self.register.sequence]
            runs: Any = groupby(fresh, type)
            for kind, run in runs:
                if kind is ReportEntry:
                    self._add(list(run))
                elif kind is ErasureEntry:
                    self._erase(list(run))
                else:
                    for entry in run:
                        self.register.judge(entry)
            if fresh:
                self.register.sequence = fresh[-1].sequence
                metrics.INDEX_REPORTS.set(len(self.linker))
            self.lock.notify_all()

    def _catch_up(self, reader: Reader, health: Health, stop: threading.Event) -> None:
        for records in reader.catch_up():
            health.beat(self.name, waiting_for="the ledger")
            self._take(records, reader)
            if stop.is_set():
                return
        self._take([], reader)
        if not self.ready.is_set():
            log.info("the index is up to date", reports=len(self.linker), model_version=self.model.version)
            self.ready.set()

    def _add(self, entries: list[ReportEntry]) -> None:
        if any(entry.revision > 1 for entry in entries):
            self.explained.clear()
        for entry in entries:
            # Compaction may have removed the erasure that came between a snapshot and this restoration.
            if entry.restored and (held := self.linker.arrival(entry.report.report_id)) != entry.arrival:
                self.linker.erase([entry.report.report_id])
                self.register.forget(entry.report.report_id, held, entry.restored)
        try:
            self.linker.add([entry.report for entry in entries], [entry.arrival for entry in entries])
        except EventError as error:
            raise CaselinkError(f"The model does not fit the reports in {LEDGER.name}: {error.reason}.") from None
        self.register.add(entries)

    def _erase(self, entries: list[ErasureEntry]) -> None:
        self.explained.clear()
        report_ids = [entry.report_id for entry in entries]
        for entry, arrival in zip(entries, self.linker.arrivals(report_ids), strict=True):
            self.register.erase(entry, arrival)
        self.linker.erase(list(dict.fromkeys(report_ids)))

    def _take(self, records: list[Record], reader: Reader) -> None:
        with self.lock:  # Intake may be handing over these very entries, which then need no parsing.
            after = self.register.sequence
        entries = [entry for record in records if (entry := read_entry(record, after))]
        with self.lock:
            self._offset = max(self._offset, reader.offsets()[_PLACE])
            self.apply(entries)

    def _wait(self, condition: Callable[[], bool]) -> None:
        with self.lock:
            if self.lock.wait_for(condition, _TURN_SECONDS):
                return
            while True:
                self.resign()  # This worker's intake may have lost its place, and not know yet.
                before = self._offset
                if self.lock.wait_for(condition, _STALL_SECONDS):
                    return
                if self._offset == before:
                    raise Outage(self._transport.service, "The ledger can't be read just now.")

    def _look_after(self, health: Health) -> None:
        health.beat(self.name)
        if self._snapshot.due():
            self._save_snapshot()

    def _load_snapshot(self) -> None:
        ledger, end = self._transport.identity(LEDGER), self._transport.ends([LEDGER])[_PLACE]

        def read(file: io.BufferedReader) -> tuple[int, Register, Linker]:
            fields = orjson.loads(read_part(file))
            if fields["ledger"] != ledger or fields["offset"] > end:
                raise CaselinkError("The snapshot is of another ledger.")
            register = Register.from_fields(fields, np.frombuffer(read_part(file), ROW).copy())
            return fields["offset"], register, Linker.load(file, self.model)

        if saved := self._snapshot.load(read):
            self._offset, self.register, self.linker = saved
            self._saved_sequence = self.register.sequence
        self._ledger = ledger
        metrics.INDEX_REPORTS.set(len(self.linker))

    def _save_snapshot(self) -> None:
        """The register and the index, with at least everything before an offset of one ledger."""
        sequence = self.register.sequence

        def write(file: BinaryIO) -> None:
            with self.lock:
                register = self.register
                write_part(file, orjson.dumps({"ledger": self._ledger, "offset": self._offset, **register.fields()}))
                write_part(file, register.rows[: register.next_arrival].view(np.uint8).data)
                self.linker.save(file)

        self._snapshot.sweep(current=sequence == self._saved_sequence)
        if sequence != self._saved_sequence and self._snapshot.save(write):
            self._saved_sequence = sequence


def _warm_up(model: LinkageModel) -> None:
    """Compiled code loads on first use, which should not be while a report waits and the index is locked."""
    linker = Linker(model)
    fields = {"occurred_from": "2000-01-01", "behaviours": []}
    matches = linker.link([Report.model_validate({"report_id": name, **fields}) for name in ("a", "b")])
    matches.lines()
    matches.findings(explain=True)
