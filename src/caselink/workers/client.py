"""Publishing events, subscribing to results and looking up scores, on either transport."""

from binascii import hexlify, unhexlify
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import TypeVar

from pydantic import BaseModel

from caselink.schemas.alerts import Alert, DeadLetter
from caselink.schemas.events import Booking, BookingErasure, Report, ReportErasure, Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.predictions import Prediction
from caselink.schemas.progress import Progress, silent
from caselink.schemas.series import Series
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.backends import open_store, open_transport
from caselink.workers.stores.interface import ScoreStore, person_key, report_key, series_key
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Connection, Message, Transport

Result = TypeVar("Result", bound=BaseModel)
AnyEvent = Report | ReportErasure | Verdict | Booking | BookingErasure

_INPUTS = (topics.REPORTS, topics.VERDICTS, topics.BOOKINGS)
_SPOOL_BYTES = 64 * 1024 * 1024


class Client(Connection):
    """Each subscription starts from the oldest record kept, and ends at the present unless it is to `follow`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def transport(self) -> Transport:
        """Opened when it is first needed."""
        return open_transport(self._settings)

    @cached_property
    def store(self) -> ScoreStore:
        """Opened when it is first needed."""
        return open_store(self._settings)

    def publish(self, events: Iterable[AnyEvent], backfill: bool = False, progress: Progress = silent) -> int:
        """Sends events in order, and returns their number once all are safe. A backfill raises no alerts.

        Nothing is sent until `events` has run to its end, so a file with a bad line is never half published.
        """
        headers = [(topics.BACKFILL, b"true")] if backfill else []
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            total = 0
            for event in events:
                topic, key = _address(event)
                spool.write(b"%d %b %b\n" % (_INPUTS.index(topic), hexlify(key), event.to_json()))
                total += 1
            spool.seek(0)

            def messages() -> Iterator[Message]:
                for done, line in enumerate(spool):
                    if done % 1000 == 0:
                        progress("Publishing", done, total)
                    number, key, value = line[:-1].split(b" ", 2)
                    yield Message(
                        _INPUTS[int(number)], unhexlify(key), value, [*headers, (topics.ORDER, done.to_bytes(5))]
                    )

            self.transport.send(messages())
        progress("Publishing", total, total)
        return total

    def alerts(self, follow: bool = False) -> Iterator[Alert]:
        """Alerts and retractions."""
        return self._subscribe(topics.ALERTS, Alert, follow)

    def predictions(self, follow: bool = False) -> Iterator[Prediction]:
        """One for each change to a person's bookings."""
        return self._subscribe(topics.PREDICTIONS, Prediction, follow)

    def series(self, follow: bool = False) -> Iterator[Series]:
        """Every change to a series."""
        return self._subscribe(topics.SERIES, Series, follow)

    def dead_letters(self, follow: bool = False) -> Iterator[DeadLetter]:
        """The events that were refused."""
        return self._subscribe(topics.DEAD_LETTERS, DeadLetter, follow)

    def finding(self, report_id: str) -> Finding | None:
        """A report's latest candidates."""
        return self._look_up(report_key(report_id), Finding)

    def prediction(self, person_id: str) -> Prediction | None:
        """A person's latest prediction."""
        return self._look_up(person_key(person_id), Prediction)

    def current_series(self, series_id: str) -> Series | None:
        """A series as it now stands."""
        return self._look_up(series_key(series_id), Series)

    def close(self) -> None:
        for name in ("transport", "store"):
            if opened := vars(self).pop(name, None):
                opened.close()

    def _look_up(self, key: str, kind: type[Result]) -> Result | None:
        value = self.store.get(key)
        return kind.model_validate_json(value) if value else None

    def _subscribe(self, topic: Topic, kind: type[Result], follow: bool) -> Iterator[Result]:
        with self.transport.reader([topic]) as reader:
            for record in chain.from_iterable(iter(reader.read, None) if follow else reader.catch_up()):
                yield kind.model_validate_json(record.value or b"")


def _address(event: AnyEvent) -> tuple[Topic, bytes]:
    if isinstance(event, Report | ReportErasure):
        return topics.REPORTS, event.report_id.encode()
    if isinstance(event, Verdict):  # Either way round, a pair's verdicts share a partition and so keep their order.
        return topics.VERDICTS, " ".join(sorted([event.report_id, event.candidate_id])).encode()
    return topics.BOOKINGS, event.person_id.encode()
