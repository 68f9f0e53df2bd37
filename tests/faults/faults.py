"""The faults. Each is handed `publish`, and calls it so that events are in flight when it strikes."""

import random
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

import redis

from scripts.servers.kinds import Kafka, Redis
from tests.faults.fleet import Fleet


@dataclass
class Scene:
    linkage: Fleet
    risk: Fleet
    kafka: Kafka | None
    redis: Redis | None
    session_seconds: int
    chance: random.Random

    @property
    def fleets(self) -> tuple[Fleet, Fleet]:
        return self.linkage, self.risk

    def mid_batch(self, publish: Callable[[], None]) -> None:
        """Returns at a random moment soon after working workers were given more events."""
        for fleet in self.fleets:
            fleet.scale(max(1, len(fleet.workers)))
        for fleet in self.fleets:
            fleet.wait_until_ready()
        publish()
        time.sleep(self.chance.uniform(0, 0.3))


Fault = Callable[[Scene, Callable[[], None]], None]


def kill(scene: Scene, publish: Callable[[], None]) -> None:
    """kill -9 of a worker of each kind, which is replaced."""
    scene.mid_batch(publish)
    for fleet in scene.fleets:
        fleet.kill(scene.chance.randrange(len(fleet.workers)))
        fleet.start()


def stall(scene: Scene, publish: Callable[[], None]) -> None:
    """The leading workers are stopped until others have taken their place, and then resumed."""
    for fleet in scene.fleets:
        fleet.scale(max(2, len(fleet.workers)))
    scene.mid_batch(publish)
    for fleet in scene.fleets:
        fleet.workers[0].send_signal(signal.SIGSTOP)
    time.sleep(scene.session_seconds + 3)
    for fleet in scene.fleets:
        fleet.wait_until_ready(skip=1)
        fleet.workers[0].send_signal(signal.SIGCONT)


def scale(count: int) -> Fault:
    def scale_to(scene: Scene, publish: Callable[[], None]) -> None:
        scene.mid_batch(publish)
        for fleet in scene.fleets:
            fleet.scale(count)

    scale_to.__name__ = f"scale to {count}"
    return scale_to


def restart_broker(scene: Scene, publish: Callable[[], None]) -> None:
    scene.mid_batch(publish)
    scene.kafka.restart()


def kill_broker(scene: Scene, publish: Callable[[], None]) -> None:
    scene.mid_batch(publish)
    scene.kafka.kill()
    scene.kafka.start()


def restart_redis(scene: Scene, publish: Callable[[], None]) -> None:
    """It is down while events arrive, and comes back empty."""
    scene.mid_batch(lambda: None)
    scene.redis.kill()
    publish()
    time.sleep(2)
    scene.redis.start()


def flush_redis(scene: Scene, publish: Callable[[], None]) -> None:
    scene.mid_batch(publish)
    redis.Redis.from_url(scene.redis.url).flushall()


def crash(linkage_plan: str, risk_plan: str) -> Fault:
    """The only worker of each kind dies inside a commit. `rigged` explains the plans."""

    def crash_in_commit(scene: Scene, publish: Callable[[], None]) -> None:
        for fleet, plan in zip(scene.fleets, (linkage_plan, risk_plan), strict=True):
            fleet.scale(0)
            fleet.start(plan)
        publish()
        for fleet in scene.fleets:
            fleet.wait_for_crash()

    crash_in_commit.__name__ = f"crash {linkage_plan}, {risk_plan}"
    return crash_in_commit


CRASHES = [
    crash("linkage", "risk"),
    crash("linkage-scoring:processed", "risk-people:processed"),
    crash("linkage-intake:sent", "risk-people:sent"),
    crash("linkage-publishing:offsets_sent", "risk-people:offsets_sent"),
    crash("linkage-publishing:committed", "risk-intake:committed"),
]
