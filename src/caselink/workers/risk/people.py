"""The second stage: keeps each person's history, and predicts whenever it changes."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, Self

from caselink.engine.risk.model import RiskModel
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Booking
from caselink.schemas.settings import DAY_SECONDS, Settings
from caselink.workers import metrics, topics
from caselink.workers.risk.changes import Change, unbundle
from caselink.workers.risk.formats import CHANGES, HISTORIES
from caselink.workers.risk.history import History
from caselink.workers.risk.partition import Partition
from caselink.workers.stage import Stage, dead_letter
from caselink.workers.stores.interface import Entry, ScoreStore, person_key
from caselink.workers.stores.rebuild import Rebuild
from caselink.workers.transport.interface import Ends, Message, Record, Transport

_WIDTH = "partitions"


class Question(NamedTuple):
    """A person's history at one revision, to predict from."""

    person_id: str
    bookings: list[Booking]
    revision: str
    changed_us: int
    publish: bool

    @classmethod
    def of(cls, person_id: str, history: History, publish: bool = False) -> Self:
        bookings = history.bookings()
        # Retention forgets a person's count of revisions. The date keeps their ids distinct if they return.
        latest = max((booking.booked_at for booking in bookings), default=date.min)
        revision = f"{history.revision}-{latest.year:04}{latest.month:02}{latest.day:02}"
        return cls(person_id, bookings, revision, history.changed_us, publish)


class People(Stage):
    """Publishes one prediction for each change, so the output is the same however changes fall into batches."""

    name = "risk-people"
    inputs = (CHANGES,)
    outputs = (topics.PREDICTIONS, topics.DEAD_LETTERS)
    changelog = HISTORIES
    shared = True
    batch = 128

    def __init__(self, model: RiskModel, settings: Settings, transport: Transport, store: ScoreStore) -> None:
        self._model, self._settings, self._transport, self._store = model, settings, transport, store
        self._partitions: dict[int, Partition] = {}
        self._width = b""
        self._erasures: Counter[str] = Counter()
        self._probabilities: list[float] = []

    def restore(self, partitions: list[int]) -> None:
        self._partitions = {
            number: Partition(
                Rebuild(self._store, f"risk-{number}", self._model.version),
                by_age=self._settings.retention_days is not None,
            )
            for number in partitions
        }
        self.busy = bool(partitions)
        if partitions:
            self._width = b"%d" % len(self._transport.ends([CHANGES]))
            self._check_width(b"%d" % len(self._transport.ends([HISTORIES])))
            for record in self._transport.scan(HISTORIES, partitions):
                self._check_width(record.header(_WIDTH))
                self._partitions[record.partition].load((record.key or b"").decode(), record.value)
        self._erasures.clear()
        self._probabilities.clear()
        metrics.PEOPLE.set(sum(map(len, self._partitions.values())))

    def process(self, records: list[Record]) -> list[Message]:
        days = self._settings.retention_days
        keep_from = -math.inf if days is None else time.time() - days * DAY_SECONDS
        questions: list[Question] = []
        messages: list[Message] = []
        for record in records:
            for change in unbundle(record):
                try:
                    questions += self._apply(self._partitions[record.partition], change, keep_from)
                except EventError as error:
                    messages.append(_refusal(change, error))
        headers = [(_WIDTH, self._width)]
        for number, partition in self._partitions.items():
            questions += self._expire(partition, keep_from)
            questions += (Question.of(person_id, history) for person_id, history in partition.to_rewrite())
            messages += (Message(HISTORIES, key, value, headers, number) for key, value in partition.close_batch())
        self.busy = any(each.rebuilding or each.has_aged(keep_from) for each in self._partitions.values())
        return messages + self._answer(questions) if questions else messages

    def committed(self, messages: list[Message], ends: Ends) -> None:
        metrics.PREDICTIONS.inc(len(self._probabilities))
        metrics.DRIFT_PROBABILITY.inc(sum(self._probabilities))
        metrics.PEOPLE.set(sum(map(len, self._partitions.values())))
        for kind, count in self._erasures.items():
            metrics.ERASURES.labels(kind).inc(count)
        self._erasures.clear()
        self._probabilities.clear()

    def _check_width(self, width: bytes | None) -> None:
        if width != self._width:
            raise CaselinkError(
                f"{CHANGES.name} and {HISTORIES.name} must keep the number of partitions that they were made with, "
                "or bookings and erasures would miss their person. docs/operations.md says how to start them again."
            )

    def _apply(self, partition: Partition, change: Change, keep_from: float) -> Iterator[Question]:
        if change.booking is None:
            self._erasures["person" if change.booking_id is None else "booking"] += 1
        elif change.time < keep_from:
            raise EventError("booked_at", "is older than the retention period")
        history = partition.open(change.person_id)
        if history.apply(change):
            yield Question.of(change.person_id, history, publish=not change.backfill)

    def _expire(self, partition: Partition, keep_from: float) -> Iterator[Question]:
        for person_id in partition.aged(keep_from):
            history = partition.open(person_id)
            if count := history.expire(keep_from):
                self._erasures["booking"] += count
                yield Question.of(person_id, history)

    def _answer(self, questions: list[Question]) -> list[Message]:
        """Predicts in one call. The store gets each person's latest answer, and the topic those to publish."""
        latest = {question.person_id: question for question in questions}
        asked = [each for each in questions if each.bookings and (each.publish or latest[each.person_id] is each)]
        predictions = self._model.predict_histories(
            [each.bookings for each in asked], [each.revision for each in asked], zone=self._settings.tzinfo
        )
        # Whoever is left with None is erased, or is someone for whom the model makes no prediction.
        values: dict[str, bytes | None] = dict.fromkeys(latest)
        messages = []
        chances = predictions.probabilities[:, 0].tolist()
        for row, line, chance in zip(predictions.rows, predictions.lines(), chances, strict=True):
            question = asked[row]
            if latest[question.person_id] is question:
                values[question.person_id] = line
            if question.publish:
                messages.append(Message(topics.PREDICTIONS, question.person_id.encode(), line))
                self._probabilities.append(chance)
        horizon = self._model.horizon_days * DAY_SECONDS
        self._store.put(
            [
                Entry(person_key(person_id), values[person_id], each.changed_us, each.changed_us / 1e6 + horizon)
                for person_id, each in latest.items()
            ]
        )
        return messages


def _refusal(change: Change, error: EventError) -> Message:
    """A dead letter that points at the event and holds none of it."""
    timestamp, offset, partition = change.stamp
    return dead_letter(Record(topics.BOOKINGS, partition, offset, timestamp, None, None, ()), error, keep_value=False)
