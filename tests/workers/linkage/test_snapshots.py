import shutil

import pytest

from caselink.workers import metrics
from caselink.workers.client import Client
from caselink.workers.linkage.published import Published
from tests.workers.linkage.outcome import active_series, erasure, linked, moved, open_alerts, verdict, work
from tests.workers.linkage.world import world


def count(outcome: str) -> float:
    return metrics.REGISTRY.get_sample_value("caselink_snapshots_total", {"outcome": outcome})


def flip(content: bytes, position: int) -> bytes:
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


DAMAGE = {
    "none": lambda content: content,
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "an early bit": lambda content: flip(content, 100),
    "a bit of an id": lambda content: flip(content, content.rindex(b"R0000") + 4),
    "a newer format": lambda content: content.replace(b"format 1", b"format 2", 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_restart_gives_the_same_results_whatever_became_of_the_snapshots(embedded, model, reports, damage):
    early, late = reports[:300], reports[300:]
    with Client(embedded) as client:
        client.publish([*early, erasure("never published"), verdict(early[0].report_id, late[-1].report_id)])
        work(model, embedded)
        for snapshot in embedded.data.glob("snapshots/*"):
            snapshot.write_bytes(DAMAGE[damage](snapshot.read_bytes()))

        outcome = "loaded" if damage == "none" else "set_aside"
        before = count(outcome)
        client.publish([*early, *late, late[0].model_copy(update={"report_id": "never published"})])
        work(model, embedded)
        assert count(outcome) == before + 2
        findings, alerts = linked(model, early + late)
        assert [client.finding(report.report_id) for report in early + late] == findings
        assert len(list(client.alerts())) == len(alerts) > 0
        assert len(list(client.dead_letters())) == 1
        assert any({early[0].report_id, late[-1].report_id} <= set(s.report_ids) for s in active_series(client))


def test_old_snapshots_are_brought_up_to_date_with_what_was_raised_retracted_and_erased_since(either, model, tmp_path):
    reports, folder = world()[:500], either.data / f"{either.prefix}snapshots"
    alerted = [alert.report_id for alert in linked(model, reports[:300])[1]]
    corrected = [moved(report) for report in reports if report.report_id in alerted[3:6]]
    rounds = [
        reports[:300],
        [*map(erasure, alerted[:3]), *corrected, *reports[300:400]],
        [*map(erasure, alerted[3:9]), *reports[400:]],
    ]
    with Client(either) as client:
        for number, events in enumerate(rounds):
            client.publish(events)
            before = count("loaded")
            work(model, either)
            assert count("loaded") == before + 2 * bool(number)
            shutil.copytree(
                *((tmp_path / "first", folder) if number else (folder, tmp_path / "first")), dirs_exist_ok=True
            )
        assert not set(alerted[:9]) & open_alerts(client.alerts()).keys()

        quick, whole = Published(client.transport, either), Published(client.transport, either)
        quick.restore()
        shutil.rmtree(folder)
        whole.restore()
        assert sorted(quick.alerts.fields()) == sorted(whole.alerts.fields()) != []
        assert {one.series_id: one for one in quick.book} == {one.series_id: one for one in whole.book} != {}
        assert all(quick.book.series_of(one.report_id) == whole.book.series_of(one.report_id) for one in reports)
        assert quick.sequence == whole.sequence


def test_a_snapshot_that_may_have_missed_a_deletion_is_set_aside(embedded, model, reports):
    with Client(embedded) as client:
        client.publish(reports[:10])
        work(model, embedded)
        Published(client.transport, embedded.model_copy(update={"erasure_days": 1e-9})).restore()
    assert [path.name for path in embedded.data.glob("snapshots/*.set-aside")] == ["publishing.set-aside"]


def test_another_deployments_snapshot_is_set_aside(embedded, model, reports, tmp_path):
    other = embedded.model_copy(update={"data": tmp_path / "other"})
    with Client(other) as client:
        client.publish(reports[:10])
    work(model, other)
    with Client(embedded) as client:
        client.publish(reports[10:30])
        work(model, embedded)
        shutil.copytree(other.data / "snapshots", embedded.data / "snapshots", dirs_exist_ok=True)
        client.publish(reports[30:31])
        work(model, embedded)
        assert client.finding(reports[30].report_id) == linked(model, reports[10:31])[0][-1]
    assert len(list(embedded.data.glob("snapshots/*.set-aside"))) == 2
