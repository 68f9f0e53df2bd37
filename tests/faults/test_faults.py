"""The short fault runs. benchmarks/faults.py is the long one."""

from pathlib import Path

import pytest

from caselink.schemas.settings import Settings
from scripts.servers.kinds import Kafka
from tests.faults import faults
from tests.faults.runs import Run, check_equal, check_nothing_stale, eventually, outputs, simulate, with_changes
from tests.workers.linkage.world import world, world_model
from tests.workers.models import risk_model

SESSION_SECONDS = 3


@pytest.fixture(scope="module")
def models(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("models")
    world_model().save(folder / "linkage")
    risk_model().save(folder / "risk")
    return folder


@pytest.fixture(scope="module")
def events() -> list:
    return simulate(world(), bookings=1_200)


@pytest.fixture(scope="module")
def undisturbed(models, events, tmp_path_factory) -> dict:
    with Run(models, Settings(data=tmp_path_factory.mktemp("calm") / "data")).through(events, []) as client:
        return outputs(client, events)


def test_kafka_and_redis_faults_change_no_output(models, events, undisturbed, redis_server, tmp_path):
    plan = [*faults.CRASHES, faults.restart_broker, faults.stall, faults.restart_redis, faults.scale(1)]
    with Kafka(tmp_path / "kafka", settings={"group.min.session.timeout.ms": 1000}) as kafka:
        settings = Settings(data=tmp_path / "data", kafka=kafka.address, redis=redis_server.url, partitions=3)
        with Run(models, settings, kafka, redis_server, SESSION_SECONDS).through(events, plan) as client:
            counts = eventually(lambda: check_equal(client, events, undisturbed), 120)
    assert counts["linkage.alerts"] > 50
    assert counts["risk.predictions"] > 1_000


def test_kill_9_changes_no_output_on_the_embedded_transport(models, events, undisturbed, tmp_path):
    plan = [faults.crash("linkage-publishing:processed", "risk-people:processed"), faults.kill, faults.kill]
    with Run(models, Settings(data=tmp_path / "data", snapshot_minutes=0.005)).through(events, plan) as client:
        eventually(lambda: check_equal(client, events, undisturbed), 60)


def test_nothing_erased_or_stale_remains_after_faults(models, events, redis_server, tmp_path):
    events = with_changes(events, share=0.05)
    plan = [faults.crash("linkage-publishing:processed", "risk-people:committed"), faults.flush_redis, faults.kill]
    settings = Settings(data=tmp_path / "data", redis=redis_server.url, snapshot_minutes=0.005)
    with Run(models, settings, redis=redis_server).through(events, plan) as client:
        counts = eventually(lambda: check_nothing_stale(client, events, world_model()), 60)
    assert counts["retractions"] > 5
