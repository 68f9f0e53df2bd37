"""TLS, SASL and passwords against the real servers, and no secret in anything that is printed."""

import json
from collections.abc import Iterator
from urllib.parse import quote

import pytest

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.stores.interface import Entry
from scripts.servers.kinds import Redis
from scripts.servers.process import HOST, free_port
from tests.certificates import make_certificates
from tests.services import KAFKA_PASSWORD, KAFKA_USER, http_get, wait_until
from tests.workers.operations.running import booking, report, send, worker_process

REDIS_PASSWORD = "redis-p@ss/w0rd"
WRONG_PASSWORD = "wr0ng-s3cret"


@pytest.fixture(scope="module")
def redis_tls(tmp_path_factory, certificates) -> Iterator[str]:
    """The address of a Redis that wants a password and a client certificate."""
    port = free_port()
    options = ["--requirepass", REDIS_PASSWORD, "--tls-port", port, "--tls-ca-cert-file", certificates.authority]
    options += ["--tls-cert-file", certificates.certificate, "--tls-key-file", certificates.key]
    with Redis(tmp_path_factory.mktemp("redis"), options=list(map(str, options))):
        yield f"{HOST}:{port}"


@pytest.fixture
def secured(served, kafka, certificates, redis_tls):
    """Makes settings that reach both servers securely, with some changed."""
    fields = served.model_dump(include={"data", "prefix", "partitions"}) | {
        "log_level": "debug",
        "kafka": kafka.addresses["SASL_SSL"],
        "kafka_ca_file": certificates.authority,
        "kafka_sasl": "SCRAM-SHA-512",
        "kafka_username": KAFKA_USER,
        "kafka_password": KAFKA_PASSWORD,
        "redis": f"rediss://:{quote(REDIS_PASSWORD, safe='')}@{redis_tls}",
        "redis_ca_file": certificates.authority,
        "redis_certificate_file": certificates.certificate,
        "redis_key_file": certificates.key,
    }
    return lambda **changes: Settings(**fields | changes)


def assert_no_secret(text: str) -> None:
    for secret in (KAFKA_PASSWORD, REDIS_PASSWORD, quote(REDIS_PASSWORD, safe=""), WRONG_PASSWORD):
        assert secret not in text


def round_trip(settings: Settings) -> None:
    send(settings, topics.BOOKINGS, b"hello")
    with Client(settings) as client:
        assert [record.value for record in client.transport.scan(topics.BOOKINGS)] == [b"hello"]


@pytest.mark.parametrize("kind", ["linkage", "risk"])
def test_a_worker_runs_over_tls_with_passwords_and_shows_no_secret_or_personal_data(kind, secured, tmp_path):
    settings, port, log = secured(), free_port(), tmp_path / "worker.log"
    send(settings, topics.REPORTS, report("private-1"), report("private-2", lat="private-3"))
    send(settings, topics.BOOKINGS, booking("private-1"), booking("private-2", age="private-3"))
    with worker_process(kind, settings, log, "--metrics-port", port) as process, Client(settings) as client:
        wait_until(lambda: client.finding("private-1") or client.prediction("private-1"), "a result")
        wait_until(lambda: "dead letters" in log.read_text(), "the bad event to be logged")
        status, metrics = http_get(port, "/metrics")
        process.terminate()
        assert (status, process.wait(60)) == (200, 0)
    assert all(json.loads(line)["event"] for line in log.read_text().splitlines())
    assert_no_secret(log.read_text() + metrics)
    assert "private-" not in log.read_text() + metrics


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_the_other_sasl_mechanisms(secured, mechanism):
    round_trip(secured(kafka_sasl=mechanism))


def test_a_client_certificate_in_place_of_a_password(secured, kafka, certificates):
    no_sasl = dict.fromkeys(["kafka_sasl", "kafka_username", "kafka_password"])
    files = {"kafka_certificate_file": certificates.certificate, "kafka_key_file": certificates.key}
    round_trip(secured(kafka=kafka.addresses["SSL"], **no_sasl, **files))


def test_the_redis_password_can_be_kept_out_of_the_url(secured, redis_tls):
    with Client(secured(redis=f"rediss://{redis_tls}", redis_password=REDIS_PASSWORD)) as client:
        client.store.put([Entry("key", b"value", 1)])
        assert client.store.get("key") == b"value"


def test_servers_that_another_authority_vouches_for_are_not_trusted(secured, tmp_path):
    stranger = make_certificates(tmp_path).authority
    with Client(secured(kafka_ca_file=stranger, redis_ca_file=stranger)) as client:
        for reach in (lambda: client.store.get("key"), lambda: client.transport.ends([topics.BOOKINGS])):
            with pytest.raises(CaselinkError, match=r"certificate|TLS") as refusal:
                reach()
            assert_no_secret(str(refusal.value))


def test_a_wrong_redis_password_stops_the_worker_with_the_cause(secured, redis_tls, tmp_path):
    log = tmp_path / "worker.log"
    with worker_process("risk", secured(redis=f"rediss://:{WRONG_PASSWORD}@{redis_tls}"), log) as process:
        assert process.wait(120) == 1
    last = log.read_text().splitlines()[-1]
    assert last.startswith("Error: Redis") and "password" in last
    assert_no_secret(log.read_text())


def test_a_wrong_kafka_password_leaves_the_worker_unready_and_saying_what_to_check(secured, tmp_path):
    log, port = tmp_path / "worker.log", free_port()
    with worker_process("risk", secured(kafka_password=WRONG_PASSWORD), log, "--metrics-port", port):
        wait_until(lambda: "SASL settings" in log.read_text(), "the warning")
        status, body = http_get(port, "/readyz")
    assert status == 503 and "waiting for kafka" in body
    assert_no_secret(log.read_text() + body)
