"""Fixtures for real Kafka, Redis and Prometheus: the servers of `scripts/services`, on ports of their own."""

import json
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode

import pytest

from scripts.servers.kinds import Kafka, Prometheus, Redis
from scripts.servers.process import HOST
from tests.certificates import Certificates, make_certificates

T = TypeVar("T")

KAFKA_USER = "caselink"
KAFKA_PASSWORD = "kafka-test-Pa55word"
CONSOLE_PRODUCER = "org.apache.kafka.tools.ConsoleProducer"
CONSOLE_CONSUMER = "org.apache.kafka.tools.consumer.ConsoleConsumer"

# The broker looks for work every second, not every few minutes. What it may remove is still up to each topic.
QUICK_CLEANING = {
    "log.cleaner.backoff.ms": 1000,
    "log.retention.check.interval.ms": 1000,
    "log.initial.task.delay.ms": 1000,
    "log.segment.delete.delay.ms": 100,
}


def wait_until(condition: Callable[[], T], what: str, seconds: float = 120, pause: float = 0.2) -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def http_get(port: int, path: str) -> tuple[int, str]:
    """The status and body from a loopback port; status 0 while nothing listens."""
    connection = HTTPConnection(HOST, port, timeout=30)
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    except ConnectionError:
        return 0, ""
    finally:
        connection.close()


def query(prometheus: Prometheus, expression: str) -> list[dict]:
    """The series that an instant query returns."""
    status, body = http_get(prometheus.port, f"/api/v1/query?{urlencode({'query': expression})}")
    assert status == 200, f"{expression}: {body}"
    return json.loads(body)["data"]["result"]


def files_holding(folder: Path, content: bytes) -> list[Path]:
    """Every file under `folder` with these bytes in it. Compressed record batches are not opened."""
    found = []
    for path in folder.rglob("*"):
        try:
            if path.is_file() and content in path.read_bytes():
                found.append(path)
        except FileNotFoundError:  # The server renamed or deleted it meanwhile.
            return files_holding(folder, content)
    return found


@pytest.fixture(scope="session")
def certificates(tmp_path_factory: pytest.TempPathFactory) -> Certificates:
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory, certificates: Certificates) -> Iterator[Kafka]:
    """The suite's one broker. Use topic names of your own, and leave it running."""
    login = "org.apache.kafka.common.security"
    settings = {
        **QUICK_CLEANING,
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates.key_and_certificate,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates.authority,
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{login}.plain.PlainLoginModule required user_{KAFKA_USER}="{KAFKA_PASSWORD}";'
        ),
    }
    users = []
    for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
        settings[f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config"] = (
            f"{login}.scram.ScramLoginModule required;"
        )
        users += ["--add-scram", f"{mechanism}=[name={KAFKA_USER},password={KAFKA_PASSWORD}]"]
    with Kafka(tmp_path_factory.mktemp("kafka"), None, settings, ["SSL", "SASL_SSL"], users) as server:
        yield server


@pytest.fixture
def redis_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Redis]:
    """An empty Redis for this test alone."""
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def prometheus(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Prometheus]:
    """A Prometheus for this test alone, scraping nothing yet."""
    with Prometheus(tmp_path_factory.mktemp("prometheus"), interval="1s") as server:
        yield server
