import json
import socket

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from caselink.schemas.errors import CaselinkError
from caselink.workers import metrics
from caselink.workers.health import Health, serve_metrics
from scripts.servers.process import free_port
from tests.services import http_get


def samples(port: int, name: str) -> list:
    families = text_string_to_metric_families(http_get(port, "/metrics")[1])
    return [sample for family in families for sample in family.samples if sample.name == name]


def test_a_worker_is_ready_only_while_no_step_waits_but_is_alive_throughout():
    health, port = Health(), free_port()
    with serve_metrics(health, port):
        assert (http_get(port, "/readyz")[0], http_get(port, "/healthz")[0]) == (503, 200)
        health.beat("intake")
        health.beat("scoring", waiting_for="redis")
        status, body = http_get(port, "/readyz")
        assert (status, json.loads(body)["problems"]) == (503, {"scoring": "waiting for redis"})
        assert http_get(port, "/healthz")[0] == 200
        assert samples(port, "caselink_ready")[0].value == 0
        health.beat("scoring")
        assert http_get(port, "/readyz")[0] == 200
        assert samples(port, "caselink_ready")[0].value == 1
        assert http_get(port, "/other")[0] == 404
    assert http_get(port, "/healthz")[0] == 0


def test_a_silent_step_is_neither_alive_nor_ready():
    health, port = Health(stall_seconds=0), free_port()
    health.beat("intake")
    with serve_metrics(health, port):
        assert (http_get(port, "/readyz")[0], http_get(port, "/healthz")[0]) == (503, 503)


def test_metrics_listen_on_loopback_unless_told_otherwise():
    port = free_port()
    with serve_metrics(Health(), port):
        sockets = psutil.Process().net_connections()
    assert [each.laddr.ip for each in sockets if each.laddr.port == port] == ["127.0.0.1"]


def test_a_port_in_use_is_a_clear_error():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(CaselinkError, match="another --metrics-port"),
        serve_metrics(Health(), taken.getsockname()[1]),
    ):
        pass


def test_one_model_version_of_each_kind_is_shown():
    port = free_port()
    metrics.show_model("risk", "risk-1")
    metrics.show_model("linkage", "linkage-1")
    metrics.show_model("linkage", "linkage-2")
    with serve_metrics(Health(), port):
        assert {sample.labels["version"] for sample in samples(port, "caselink_model_info")} == {"risk-1", "linkage-2"}
