import shutil

import pytest

from caselink.workers import metrics
from caselink.workers.client import Client
from tests.workers.linkage.outcome import active_series, erasure, linked, verdict, work


def count(outcome: str) -> float:
    return metrics.REGISTRY.get_sample_value("caselink_snapshots_total", {"outcome": outcome})


def flip(content: bytes, position: int) -> bytes:
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


DAMAGE = {
    "none": lambda content: content,
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a bit of the register": lambda content: flip(content, 1000),
    "a bit of the index": lambda content: flip(content, content.index(b"R0000005")),
    "a newer format": lambda content: content.replace(b"format 1", b"format 2", 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_restart_gives_the_same_results_whatever_became_of_the_snapshot(embedded, model, reports, damage):
    early, late = reports[:300], reports[300:]
    with Client(embedded) as client:
        client.publish([*early, erasure("never published"), verdict(early[0].report_id, late[-1].report_id)])
        work(model, embedded)
        [snapshot] = embedded.data.glob("snapshots/*")
        snapshot.write_bytes(DAMAGE[damage](snapshot.read_bytes()))

        outcome = "loaded" if damage == "none" else "set_aside"
        before = count(outcome)
        client.publish([*early, *late, late[0].model_copy(update={"report_id": "never published"})])
        work(model, embedded)
        assert count(outcome) == before + 1
        findings, alerts = linked(model, early + late)
        assert [client.finding(report.report_id) for report in early + late] == findings
        assert len(list(client.alerts())) == len(alerts) > 0
        assert len(list(client.dead_letters())) == 1
        assert any({early[0].report_id, late[-1].report_id} <= set(s.report_ids) for s in active_series(client))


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
    assert len(list(embedded.data.glob("snapshots/*.set-aside"))) == 1
