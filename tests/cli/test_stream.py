import os
import subprocess
import sys

import pytest

from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import Client
from tests.workers.models import linkage_model


@pytest.fixture
def caselink(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CASELINK_")}

    def run(*arguments: str) -> subprocess.CompletedProcess:
        command = [sys.executable, "-m", "caselink", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_publish_then_work_until_idle(caselink, tmp_path):
    linkage_model().save(tmp_path / "model")
    lines = [report.to_json() for report in simulate_reports(30, seed=2)]
    (tmp_path / "history.jsonl").write_bytes(b"\n".join(lines[:20]))
    (tmp_path / "new.jsonl").write_bytes(b"\n".join([*lines[20:], b'{"report_id": "R0000001", "deleted": true}']))

    assert "Published 20 events" in caselink("publish", "reports", "history.jsonl", "--backfill").stderr
    assert caselink("publish", "reports", "new.jsonl").returncode == 0
    worked = caselink("work", "linkage", "--model", "model", "--until-idle")
    assert worked.returncode == 0, worked.stderr
    assert "R00000" not in worked.stderr

    with Client(Settings(data=tmp_path / "caselink-data")) as client:
        assert client.finding("R0000001") is None
        assert client.finding("R0000005").candidates == []
        assert len(client.finding("R0000025").candidates) == 10


def test_a_file_with_a_bad_line_sends_nothing(caselink, tmp_path):
    good = b'{"report_id": "a", "occurred_from": "2024-01-01", "behaviours": []}\n'
    (tmp_path / "new.jsonl").write_bytes(good * 3_000 + b'{"report_id": "b"}\n')
    result = caselink("publish", "reports", "new.jsonl")
    assert result.returncode == 1
    assert "new.jsonl" in result.stderr
    assert "occurred_from" in result.stderr
    with Client(Settings(data=tmp_path / "caselink-data")) as client:
        assert list(client.transport.scan(topics.REPORTS)) == []
