"""The linkage worker from end to end."""

import time

import orjson
import redis
from kafka import KafkaAdminClient, KafkaConsumer

from caselink.engine.series.batch import build_series
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.ledger import ReportEntry, write_entry
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.transport.interface import Message
from tests.services import wait_until
from tests.workers.linkage.outcome import active_series, erasure, linked, moved, names, open_alerts, verdict, work
from tests.workers.linkage.world import world, world_model


def test_the_stream_gives_what_link_gives_however_it_is_batched(either, model):
    reports = world()[:400]
    history, live = reports[:100], reports[100:]
    findings, alerts = linked(model, reports)
    alerts = [alert for alert in alerts if alert.report_id not in {report.report_id for report in history}]
    with Client(either) as client:
        client.publish(history, backfill=True)
        with linkage_worker(model, either) as worker:
            for batch in (live[:1], live[1:20], live[20:], reports):
                client.publish(batch)
                worker.wait_until_idle(120)

        assert all(client.finding(report.report_id).candidates == [] for report in history)
        assert [client.finding(report.report_id) for report in live] == findings[100:]
        raised = list(client.alerts())
        assert len(raised) > 5
        assert [(alert.alert_id, alert.candidates) for alert in raised] == [
            (f"{alert.report_id}:1", alert.candidates) for alert in alerts
        ]
        by_id = {series.series_id: series.report_ids for series in active_series(client)}
        assert by_id == {series.series_id: series.report_ids for series in build_series(reports, alerts)}
        assert list(client.dead_letters()) == []


def test_a_correction_retracts_stale_alerts_and_undoing_it_raises_them_anew(embedded, model, reports):
    by_id = {report.report_id: report for report in reports}
    with Client(embedded) as client, linkage_worker(model, embedded) as worker:

        def after(events):
            client.publish(events)
            worker.wait_until_idle(120)
            return open_alerts(client.alerts())

        before = after(reports)
        first, *_, last = before.values()
        assert after([by_id[first.report_id].model_copy(update={"details": {"note": "typo"}})]) == before

        changed = [first.report_id, names(last)[0]]
        now = after(moved(by_id[report_id]) for report_id in changed)
        assert not any(set(changed) & {alert.report_id, *names(alert)} for alert in now.values())
        reasons = {alert.alert_id: alert.reason for alert in client.alerts()}
        assert (reasons[first.alert_id], reasons[last.alert_id]) == ("corrected", "candidates_changed")
        expected, _ = linked(model, [moved(report) if report.report_id in changed else report for report in reports])
        for finding in expected:
            if finding.report_id in (first.report_id, last.report_id):
                assert client.finding(finding.report_id) == finding

        again = after(by_id[report_id] for report_id in changed)
        for alert in (first, last):
            assert again[alert.report_id].candidates == alert.candidates
            assert again[alert.report_id].alert_id != alert.alert_id


def test_a_worker_whose_intake_was_taken_over_unawares_follows_the_ledger_again(served, model, reports):
    with Client(served) as client, linkage_worker(model, served) as first:
        client.publish(reports[:10])
        first.wait_until_idle(120)
        replica = first._follower
        entry = ReportEntry(replica.register.sequence + 1, 0, 0, reports[10], 10, 1, 0, False, 0)
        client.transport.send([write_entry(entry, reports[10].to_json())])  # As another worker's intake would.
        replica.reach(entry.sequence)
        assert len(replica.linker) == 11


def test_corrections_that_hardly_change_a_list_hardly_add_to_the_store(embedded, model, reports):
    with Client(embedded) as client, linkage_worker(model, embedded) as worker:
        sizes = []
        for nudge in range(3):
            client.publish(report.model_copy(update={"lat": report.lat + nudge / 1e4}) for report in reports[:60])
            worker.wait_until_idle(120)
            sizes.append(len(client.store.read_log("mentions:0")))
        assert 0 < sizes[0] <= sizes[2] < 1.05 * sizes[0]


def test_correcting_details_repeats_no_alert_although_erasures_have_nudged_the_scores(embedded, model, reports):
    with Client(embedded) as client:
        client.publish(reports)
        work(model, embedded)
        client.publish(erasure(report.report_id) for report in reports[::20])
        work(model, embedded)
        before = list(client.alerts())
        client.publish(report.model_copy(update={"details": {"note": "typo"}}) for report in reports)
        work(model, embedded)
        assert open_alerts(before) and list(client.alerts()) == before


def test_naming_a_second_offender_is_a_correction_that_reaches_the_series(embedded, model, reports):
    one, other = (report.model_copy(update={"offenders": [name]}) for report, name in zip(reports, "ab", strict=False))
    with Client(embedded) as client:
        for events in ([one, other], [one.model_copy(update={"offenders": ["a", "b"]})]):
            assert active_series(client) == []
            client.publish(events)
            work(model, embedded)
        assert [series.report_ids for series in active_series(client)] == [[one.report_id, other.report_id]]


def test_an_erased_report_leaves_every_list_alert_and_series_and_can_be_restored(either, model, reports):
    with Client(either) as client:
        client.publish(reports)
        work(model, either)
        alert = next(iter(client.alerts()))
        gone = {alert.report_id, active_series(client)[-1].report_ids[0]}
        assert sum(bool(gone & set(names(client.finding(report.report_id)))) for report in reports) > 2

        client.publish(map(erasure, gone))
        client.publish(reports)  # An old export.
        work(model, either)
        for report in reports:
            finding = client.finding(report.report_id)
            assert finding is None if report.report_id in gone else not gone & set(names(finding))
        assert not any(gone & {each.report_id, *names(each)} for each in open_alerts(client.alerts()).values())
        assert not any(gone & set(series.report_ids) for series in active_series(client))
        assert [(letter.field, letter.value_base64) for letter in client.dead_letters()] == [("report_id", None)] * 2

        [report] = [report for report in reports if report.report_id == alert.report_id]
        client.publish([report.model_copy(update={"restore": True})])
        work(model, either)
        assert open_alerts(client.alerts())[report.report_id].alert_id == f"{report.report_id}:2"


def test_a_verdict_may_precede_its_reports_and_be_changed(embedded, model, reports):
    pair = [reports[0].report_id, reports[-1].report_id]
    with Client(embedded) as client:
        client.publish([verdict(*pair), reports[0]])
        work(model, embedded)
        assert active_series(client) == []
        client.publish([reports[-1]])
        work(model, embedded)
        assert [sorted(series.report_ids) for series in active_series(client)] == [sorted(pair)]
        client.publish([verdict(*reversed(pair), "unlinked")])
        work(model, embedded)
        assert active_series(client) == []


def test_reports_leave_by_age(embedded, model, reports):
    cutoff = reports[200].occurred_from.timestamp() - 600
    old = {r.report_id for r in reports if (r.occurred_to or r.occurred_from).timestamp() < cutoff}
    limited = embedded.model_copy(update={"retention_days": (time.time() - cutoff) / 86_400})
    with Client(embedded) as client:
        client.publish(reports)
        work(model, embedded)
        client.publish([reports[0].model_copy(update={"report_id": "already too old"})])
        work(model, limited)
        findings = {report.report_id: client.finding(report.report_id) for report in reports}
        assert {report_id for report_id, finding in findings.items() if finding is None} == old
        assert not any(old & set(names(finding)) for finding in findings.values() if finding)
        [letter] = client.dead_letters()
        assert (letter.field, letter.value_base64) == ("occurred_from", None)


def test_a_new_model_rolls_out_and_back_without_repeating_an_alert(served, model, reports):
    new_model = world_model(seed=1)
    with Client(served) as client:

        def all_scored_by(version: str, count: int) -> bool:
            found = (client.finding(report.report_id) for report in reports[:count])
            return all(finding and finding.model_version == version for finding in found)

        with linkage_worker(model, served) as old:
            client.publish(reports[:100])
            old.wait_until_idle(120)
            new = linkage_worker(new_model, served)
            new.start()
            new.wait_until_idle(120)
            for start in (100, 170, 240):  # Large enough for either worker to be given them.
                client.publish(reports[start : start + 70])
                old.wait_until_idle(120)
            assert all_scored_by(model.version, 310)
        client.publish(reports[310:])
        wait_until(lambda: all_scored_by(new_model.version, 400), "the new model's lists")
        new.wait_until_idle(120)
        new.stop()
        work(model, served)
        assert all_scored_by(model.version, 400)

        late = {report.report_id for report in reports[310:]}
        expected = [alert for alert in linked(model, reports)[1] if alert.report_id not in late]
        expected += [alert for alert in linked(new_model, reports)[1] if alert.report_id in late]
        assert [(alert.report_id, alert.model_version, alert.candidates) for alert in client.alerts()] == [
            (alert.report_id, alert.model_version, alert.candidates) for alert in expected
        ]


def test_an_emptied_redis_is_filled_again_and_erasure_still_reaches_every_list(served, model, reports, redis_server):
    plain = redis.Redis.from_url(redis_server.url)

    def held() -> dict:
        keys = [*plain.keys(f"{served.prefix}caselink:report:*"), *plain.keys(f"{served.prefix}caselink:series:*")]
        return {key: plain.get(key) for key in keys}

    with Client(served) as client, linkage_worker(model, served) as worker:
        client.publish(reports)
        worker.wait_until_idle(120)
        before = held()
        assert len(before) > len(reports)
        plain.flushall()
        wait_until(lambda: held() == before, "the rebuild")
        client.publish([erasure(reports[0].report_id)])
        worker.wait_until_idle(120)
        name = orjson.dumps(reports[0].report_id)
        assert any(name in value for value in before.values())
        assert not any(name in value for value in held().values())


def test_a_backlog_on_several_partitions_is_taken_in_order_of_time(served, model, reports, kafka):
    admin = KafkaAdminClient(bootstrap_servers=kafka.address)
    admin.create_topics({served.prefix + topics.REPORTS.name: {"num_partitions": 4}}, wait_for_metadata=True)
    admin.close()
    start = int(time.time() * 1000) - 1_000
    with Client(served) as client:
        client.transport.send(
            Message(topics.REPORTS, None, report.to_json(), partition=number**2 % 7 % 4, timestamp=start + number)
            for number, report in enumerate(reports[:200])
        )
        client.publish(reports[200:])
        with linkage_worker(model, served) as first, linkage_worker(model, served):
            first.wait_until_idle(120)
        findings, alerts = linked(model, reports)
        assert [client.finding(report.report_id) for report in reports] == findings

    plain = KafkaConsumer(
        served.prefix + "linkage.alerts", bootstrap_servers=kafka.address, auto_offset_reset="earliest"
    )
    assert [orjson.loads(next(plain).value)["report_id"] for _ in alerts] == [alert.report_id for alert in alerts]
    plain.close()
