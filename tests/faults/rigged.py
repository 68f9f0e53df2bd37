"""The `caselink` command, rigged to fail inside a commit.

RIGGED_CRASH=STAGE:STEP kills the process with SIGKILL after that step of the stage's first commit with output.
RIGGED_CRASH=linkage or risk has each of its stages lose its connection once after each step, and dies at the last.
"""

import os
import signal
import threading
from collections.abc import Callable

from kafka import KafkaProducer

from caselink.cli.main import main
from caselink.workers import loop
from caselink.workers.outage import Outage
from caselink.workers.transport import kafka_member

STEPS = ("processed", "sent", "offsets_sent", "committed")
STAGES = {
    "linkage": ("linkage-intake", "linkage-scoring", "linkage-publishing"),
    "risk": ("risk-intake", "risk-people"),
}


def rig(reached: Callable[[str, str], None]) -> None:
    """Calls `reached(stage, step)` after each step of each commit that has output."""
    commit, send_offsets = loop._commit, KafkaProducer.send_offsets_to_transaction
    with_output: set[str] = set()

    class Watched:
        def __init__(self, stage: str, member) -> None:
            self._stage, self._member = stage, member

        def commit(self, messages):
            reached(self._stage, "processed")
            with_output.add(self._stage)
            try:
                ends = self._member.commit(messages)
            finally:
                with_output.remove(self._stage)
            reached(self._stage, "committed")
            return ends

    def watched_commit(stage, member, messages, ticks) -> float:
        return commit(stage, Watched(stage.name, member) if messages else member, messages, ticks)

    def watched_send_offsets(producer, offsets, group) -> None:
        stage = group.group_id.rpartition(".")[2]
        if stage in with_output:
            reached(stage, "sent")
        send_offsets(producer, offsets, group)
        if stage in with_output:
            reached(stage, "offsets_sent")

    loop._commit, KafkaProducer.send_offsets_to_transaction = watched_commit, watched_send_offsets


def crash_at(plan: str) -> Callable[[str, str], None]:
    target, _, fatal_step = plan.partition(":")
    left = {(stage, step) for stage in STAGES.get(target, ()) for step in STEPS}
    turn = threading.Lock()

    def reached(stage: str, step: str) -> None:
        with turn:
            if (stage, step) == (target, fatal_step) or left == {(stage, step)}:
                os.kill(os.getpid(), signal.SIGKILL)
            if (stage, step) in left:
                left.remove((stage, step))
                raise Outage("kafka", f"Rigged to fail once {step}.")

    return reached


if __name__ == "__main__":
    if seconds := os.environ.get("RIGGED_SESSION_SECONDS"):
        kafka_member.SESSION_SECONDS = int(seconds)
    if plan := os.environ.get("RIGGED_CRASH"):
        rig(crash_at(plan))
    main()
