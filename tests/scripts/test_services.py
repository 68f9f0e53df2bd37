import re
import socket
import subprocess
import sys

import pytest
import redis
from kafka import KafkaAdminClient

from scripts.servers.process import end_process
from scripts.servers.programs import ROOT
from tests.services import http_get, wait_until


def services(folder, *arguments: str, **options) -> subprocess.CompletedProcess:
    command = [sys.executable, ROOT / "scripts/services", "--folder", folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_up_prints_settings_that_answer_at_once_and_down_leaves_nothing(tmp_path):
    try:
        up = services(tmp_path, "up", check=True)
        kafka, url = re.fullmatch(r"export CASELINK_KAFKA=(\S+)\nexport CASELINK_REDIS=(\S+)\n", up.stdout).groups()
        admin = KafkaAdminClient(bootstrap_servers=kafka)
        assert admin.list_topics() == [] and redis.Redis.from_url(url).dbsize() == 0
        admin.close()
        ports = [int(port) for port in re.findall(r"127\.0\.0\.1:(\d+)", up.stdout + up.stderr)]
        services(tmp_path, "scrape", str(ports[2]), check=True)
        target = f'"scrapeUrl":"http://127.0.0.1:{ports[2]}/metrics"'
        wait_until(lambda: target in http_get(ports[2], "/api/v1/targets")[1], "the new target")
    finally:
        services(tmp_path, "down", check=True)
    assert list(tmp_path.iterdir()) == []
    for port in ports:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))


def test_a_program_that_cannot_be_installed_is_named(tmp_path):
    up = services(tmp_path, "up", env={"PATH": str(tmp_path)})
    assert (up.returncode, up.stdout) == (1, "") and "java is not on PATH" in up.stderr


def test_a_process_that_has_taken_over_a_servers_id_is_left_alone(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        (tmp_path / "pid").write_text(str(other.pid))
        end_process(tmp_path)
        assert other.poll() is None
