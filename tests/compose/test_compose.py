"""The compose files, checked as far as is possible with no container engine."""

import os
import re
import subprocess

import pytest
import typer.main
import yaml

from caselink.cli import stream
from caselink.schemas.settings import load_settings
from scripts.servers.programs import ROOT, java, program

COMPOSE = ROOT / "compose"
WORKERS = ("linkage", "risk")


@pytest.fixture(scope="module")
def services(tmp_path_factory) -> dict[str, dict]:
    """As Compose itself reads them."""
    environment = os.environ | {"MODELS": str(tmp_path_factory.mktemp("models"))}
    command = [program("docker-compose"), "--file", COMPOSE / "compose.yaml", "config"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_every_service_has_a_health_check_and_publishes_on_loopback_only(services):
    assert set(services) == {*WORKERS, "kafka", "redis", "prometheus", "grafana"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    ports = [port for service in services.values() for port in service.get("ports", [])]
    hosts = [port["host_ip"] if isinstance(port, dict) else port.partition(":")[0] for port in ports]
    assert hosts == ["127.0.0.1"] * 4


@pytest.mark.parametrize("kind", WORKERS)
def test_a_workers_command_and_settings_are_ones_that_caselink_takes_and_prometheus_finds_it(
    services, kind, monkeypatch
):
    service = services[kind]
    group, name, *arguments = service["command"]
    command = typer.main.get_command(stream.work).commands[name]
    port = command.make_context(name, arguments).params["metrics_port"]
    for variable, value in service["environment"].items():
        monkeypatch.setenv(variable, value)
    settings = load_settings()
    assert group == "work"
    assert {f"CASELINK_{name.upper()}" for name in settings.model_fields_set} >= set(service["environment"])
    assert f"://{settings.kafka}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]

    [scraped] = yaml.safe_load((COMPOSE / "prometheus/prometheus.yml").read_text())["scrape_configs"][0][
        "dns_sd_configs"
    ]
    assert kind in scraped["names"] and scraped["port"] == port
    assert f":{port}/readyz" in service["healthcheck"]["test"][-1]


def test_kafka_accepts_the_brokers_settings(services, tmp_path):
    given = services["kafka"]["environment"] | {"KAFKA_LOG_DIRS": tmp_path / "data"}
    file = tmp_path / "server.properties"
    file.write_text("".join(f"{k.removeprefix('KAFKA_').lower().replace('_', '.')}={v}\n" for k, v in given.items()))
    subprocess.run(java("kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", str(file)), check=True)


def test_prometheus_accepts_its_configuration():
    subprocess.run([program("promtool"), "check", "config", COMPOSE / "prometheus/prometheus.yml"], check=True)


def test_the_image_does_not_run_as_root_and_copies_only_what_reaches_the_builder():
    dockerfile = (COMPOSE / "Dockerfile").read_text()
    assert int(re.findall(r"^USER (\d+)$", dockerfile, re.MULTILINE)[-1]) > 0
    copied = {
        name for names in re.findall(r"^COPY (?!--)(.+) \S+$", dockerfile, re.MULTILINE) for name in names.split()
    }
    assert copied == set(re.findall(r"^!(.+)$", (COMPOSE / "Dockerfile.dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in copied)
