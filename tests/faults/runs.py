"""Running events through worker processes while faults strike, and checking what comes out."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.risk.simulation import simulate_bookings
from caselink.schemas.events import Booking, BookingErasure, Report, ReportErasure
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import AnyEvent, Client
from caselink.workers.linkage.ledger import read_ledger
from caselink.workers.outage import Outage
from caselink.workers.risk.formats import CHANGES
from caselink.workers.stores.interface import person_key, report_key, series_key
from caselink.workers.transport.interface import reached
from caselink.workers.transport.kafka_member import SESSION_SECONDS
from scripts.servers.kinds import Kafka, Redis
from tests.faults.faults import Fault, Scene
from tests.faults.fleet import PATIENCE_SECONDS, Fleet
from tests.services import wait_until
from tests.workers.linkage.outcome import active_series, erasure, names, open_alerts, verdict

_INPUTS = {
    "linkage-intake": [topics.REPORTS, topics.VERDICTS],
    "linkage-scoring": [topics.JOBS_TO_SCORE],
    "linkage-publishing": [topics.JOBS_TO_PUBLISH],
    "risk-intake": [topics.BOOKINGS],
    "risk-people": [CHANGES],
}


def simulate(reports: list[Report], bookings: int) -> list[AnyEvent]:
    """The reports, with only a fifth left solved, evenly mixed with simulated bookings."""
    crimes = [
        report if number % 5 == 0 else report.model_copy(update={"offenders": []})
        for number, report in enumerate(reports)
    ]
    charged = list(islice(simulate_bookings(bookings, seed=11), bookings))
    placed = [(number / len(kind), event) for kind in (crimes, charged) for number, event in enumerate(kind)]
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]


def with_changes(events: list[AnyEvent], share: float) -> list[AnyEvent]:
    """For that share of the events each: a correction, an erasure and a verdict, some soon after and some long."""
    chance, placed, last_report = random.Random(3), [], None
    for position, event in enumerate(events):
        placed.append((position, event))
        later = partial(chance.uniform, position, position + chance.choice([10, len(events)]))
        if isinstance(event, Report):
            if chance.random() < share:
                shifted = event.lat + chance.choice([0.002, 0.02, 2])
                placed.append((later(), event.model_copy(update={"lat": shifted})))
            if chance.random() < share:
                placed.append((later(), erasure(event.report_id)))
            if chance.random() < share and last_report:
                placed.append((later(), verdict(event.report_id, last_report)))
            last_report = event.report_id
        else:
            if chance.random() < share:
                placed.append((later(), event.model_copy(update={"charges": event.charges * 2})))
            if chance.random() < share:
                placed.append((later(), BookingErasure(person_id=event.person_id, deleted=True)))
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]


@dataclass
class Run:
    """One deployment. `models` holds the folders `linkage` and `risk`."""

    models: Path
    settings: Settings
    kafka: Kafka | None = None
    redis: Redis | None = None
    session_seconds: int = SESSION_SECONDS
    say: Callable[[str], None] = print

    @contextmanager
    def through(self, events: Sequence[AnyEvent], faults: Sequence[Fault]) -> Iterator[Client]:
        """Gives a client once the workers, still running, have committed all their input."""
        fleets = [Fleet(kind, self.models / kind, self.settings, self.session_seconds) for kind in ("linkage", "risk")]
        scene = Scene(*fleets, self.kafka, self.redis, self.session_seconds, random.Random(5))
        size = len(events) // (len(faults) + 1)
        try:
            for number, fault in enumerate(faults):
                self.say(f"fault {number + 1} of {len(faults)}: {fault.__name__}")
                fault(scene, partial(self._publish, events[number * size : (number + 1) * size]))
            scene.mid_batch(partial(self._publish, events[len(faults) * size :]))
            with Client(self.settings) as client:
                for stage in _INPUTS:
                    wait_until(partial(_finished, client, stage, scene), f"{stage} to finish", PATIENCE_SECONDS)
                wait_until(partial(_no_job_waits, client), "the last jobs", PATIENCE_SECONDS, pause=1)
                yield client
            for fleet in fleets:
                fleet.check()
        finally:
            for fleet in fleets:
                fleet.close()

    def _publish(self, events: Sequence[AnyEvent]) -> None:
        with Client(self.settings) as client:
            client.publish(events)


def _finished(client: Client, stage: str, scene: Scene) -> bool:
    for fleet in scene.fleets:
        fleet.check()
    try:
        return reached(client.transport.committed(f"caselink.{stage}"), client.transport.ends(_INPUTS[stage]))
    except Outage:
        return False


def _no_job_waits(client: Client) -> bool:
    """Publishing commits past a job that came before its turn, and keeps it in its state."""
    records = client.transport.scan(topics.LINKAGE_STATE)
    return not any({record.key: record.value for record in records if record.key.startswith(b"job:")}.values())


def outputs(client: Client, events: Sequence[AnyEvent]) -> dict[str, list]:
    """All that users can see, as bytes. Predictions on different people have no order."""
    found = {
        topic.name: [record.value for record in client.transport.scan(topic)]
        for topic in (topics.ALERTS, topics.SERIES, topics.PREDICTIONS, topics.DEAD_LETTERS)
    }
    found[topics.PREDICTIONS.name].sort()
    keys = {
        "stored reports": [report_key(event.report_id) for event in events if isinstance(event, Report)],
        "stored people": [person_key(event.person_id) for event in events if isinstance(event, Booking)],
        "stored series": [series_key(orjson.loads(value)["series_id"]) for value in found[topics.SERIES.name]],
    }
    return found | {name: client.store.get_many(sorted(set(wanted))) for name, wanted in keys.items()}


def eventually(check: Callable[[], dict[str, int]], seconds: float) -> dict[str, int]:
    """The check's counts, once it passes. An emptied store may still be filling when the input is finished."""
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        try:
            return check()
        except AssertionError:
            if started > deadline:
                raise
        time.sleep(max(1, 2 * (time.monotonic() - started)))


def check_equal(client: Client, events: Sequence[AnyEvent], expected: dict[str, list]) -> dict[str, int]:
    """Nothing was lost or repeated: the outputs are, byte for byte, those of the undisturbed run."""
    found = outputs(client, events)
    different = [name for name in expected if found[name] != expected[name]]
    assert not different, {name: (len(found[name]), len(expected[name])) for name in different}
    assert None not in found["stored reports"]
    _check_ids(client)
    return {name: sum(value is not None for value in values) for name, values in found.items()}


def check_nothing_stale(client: Client, events: Sequence[AnyEvent], model: LinkageModel) -> dict[str, int]:
    """No store, open alert or series names an erased report, and open alerts describe the reports as they now are."""
    erased = {event.report_id for event in events if isinstance(event, ReportErasure)}
    final = {event.report_id: event for event in events if isinstance(event, Report) and event.report_id not in erased}
    held, verdicts = read_ledger(client.transport)
    assert [entry.report for entry in held] == list(final.values())
    assert not any(erased & {entry.verdict.report_id, entry.verdict.candidate_id} for entry in verdicts)

    assert not any(client.store.get_many([report_key(report_id) for report_id in erased]))
    lists = client.store.get_many([report_key(report_id) for report_id in final])
    assert None not in lists
    assert not any(each["report_id"] in erased for line in lists for each in orjson.loads(line)["candidates"])
    people = {event.person_id for event in events if isinstance(event, BookingErasure)}
    assert not any(client.store.get_many([person_key(person_id) for person_id in people]))
    assert not any(erased & set(series.report_ids) for series in active_series(client))

    alerts = _check_ids(client)
    corrected = {entry.report.report_id for entry in held if entry.revision > 1}
    linker = Linker(model)
    linker.add(list(final.values()))
    for alert in alerts.values():
        assert not erased & {alert.report_id, *names(alert)}
        for candidate in alert.candidates:
            if corrected & {alert.report_id, candidate.report_id}:
                assert candidate.distance_km == linker.explain(alert.report_id, candidate.report_id).distance_km
    return {
        "reports held": len(final),
        "reports corrected": len(corrected),
        "reports erased": len(erased),
        "people erased": len(people),
        "open alerts": len(alerts),
        "retractions": sum(alert.status == "retracted" for alert in client.alerts()),
    }


def _check_ids(client: Client) -> dict:
    prediction_ids = [prediction.prediction_id for prediction in client.predictions()]
    assert len(prediction_ids) == len(set(prediction_ids)) > 0
    return open_alerts(client.alerts())
