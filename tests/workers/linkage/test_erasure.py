"""After an erasure, every store is searched for what was found there before."""

import base64
import time

import redis

from caselink.schemas.settings import DAY_SECONDS
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.register import digest
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.transport.interface import Message
from tests.services import files_holding, wait_until
from tests.workers.linkage.outcome import erasure, linked, names, verdict, work

ERASURE_SECONDS = 30


def test_nothing_of_an_erased_report_is_left_in_any_file(either, model, reports, request):
    target = next(name for alert in linked(model, reports)[1] for name in names(alert))
    report_id = "R-to-be-erased"
    secrets = {"details": {"victim": "Victim-Quenby"}, "offenders": ["Offender-Zadok"], "report_id": report_id}
    reports = [report.model_copy(update=secrets) if report.report_id == target else report for report in reports]
    [report] = [report for report in reports if report.report_id == report_id]
    malformed = report.to_json()[:-1]
    contents = {
        "details": b"Victim-Quenby",
        "offender": b"Offender-Zadok",
        "place": b'"lat":%r' % report.lat,
        "verdict": b"Reason-Yarrow",
        "dead letter": base64.b64encode(malformed),
        "candidacy": b'"report_id":"%b","score"' % report_id.encode(),
        "series": b'"candidate_id":"%b"' % report_id.encode(),
        "offender's digest": digest(b"Offender-Zadok").to_bytes(8, "little", signed=True),
    }
    folders = {"data": [either.data]}
    plain = redis.Redis.from_url(either.redis.get_secret_value()) if either.redis else None

    def search() -> set[tuple[str, str]]:
        if either.kafka:
            folders["broker"] = list(request.getfixturevalue("kafka").data.glob(f"{either.prefix}*"))
        found = {
            (store, name)
            for store, paths in folders.items()
            for name, content in contents.items()
            if any(files_holding(path, content) for path in paths)
        }
        if plain:
            keys = plain.keys()
            everything = b"".join([*keys, *filter(None, plain.mget(keys))])
            found |= {
                ("redis", name)
                for name, content in (contents | {"id": report_id.encode()}).items()
                if content in everything
            }
        return found

    # What Kafka holds is searched while the period is still long, so that nothing has expired by then.
    with Client(either) as client:
        client.publish([*reports, verdict(reports[-1].report_id, report_id, reason="Reason-Yarrow")])
        client.transport.send(
            [Message(topics.REPORTS, None, report.to_json()), Message(topics.REPORTS, None, malformed)]
        )
        work(model, either)
        before = search()
        assert {name for _, name in before} >= set(contents)
        assert {store for store, _ in before} == ({"data", "broker", "redis"} if plain else {"data"})
        [snapshot] = either.data.glob("*snapshots/linkage-*")
        snapshot.with_name("an-earlier-model.snapshot").write_bytes(snapshot.read_bytes())

        brief = either.model_copy(update={"erasure_days": ERASURE_SECONDS / DAY_SECONDS})
        with linkage_worker(model, brief) as worker:
            client.publish([erasure(report_id)])
            deadline = time.monotonic() + ERASURE_SECONDS
            worker.wait_until_idle(120)
            assert not any(store == "redis" for store, _ in search())
            wait_until(lambda: not search(), "every store to forget", seconds=deadline - time.monotonic(), pause=0.5)

        # A new worker can read the compacted topics, and everything else is still there.
        for snapshot in list(either.data.glob("*snapshots/*")):
            snapshot.unlink()
        client.publish([report, report.model_copy(update={"report_id": "a new one", "offenders": []})])
        work(model, brief)
        assert client.finding(report_id) is None
        kept = [each for each in reports if each is not report]
        expected = linked(model, [*kept, report.model_copy(update={"report_id": "a new one", "offenders": []})])[0]
        assert names(client.finding("a new one")) == names(expected[-1])
