"""The one consume-process-commit loop. docs/guarantees.md says what a crash after each step does."""

import threading
import time

from caselink.schemas.settings import Settings
from caselink.workers import metrics, topics
from caselink.workers.health import Health
from caselink.workers.interpreter import without_collection
from caselink.workers.logs import log
from caselink.workers.stage import Stage
from caselink.workers.transport.interface import Member, Message, Poll, Record, Transport

_POLL_SECONDS = 0.5
_HANDOVER_SECONDS = 0.25
_SLOW_COMMIT_SECONDS = 3.0


def run_stage(stage: Stage, transport: Transport, settings: Settings, health: Health, stop: threading.Event) -> None:
    """Works until told to stop, which it does between batches. Raises `Outage` when it must start over."""
    transport.create([*stage.inputs, *stage.outputs, *filter(None, [stage.changelog])])
    stage.restore([])
    next_tick, ticks, limit = 0.0, list[Message](), max(1, stage.batch // 8)
    poll: Poll | None = None
    with transport.join(stage.group, stage.inputs, shared=stage.shared) as member:
        while not stop.is_set():
            # 1. Take a batch, and first the state that goes with it if another worker had it last.
            poll = _take(stage, member, limit, poll)
            if poll is None:
                health.beat(stage.name, waiting_for="its group")
                continue
            if poll.changed:
                health.beat(stage.name, waiting_for="its state")
                stage.restore(poll.partitions)
                log.info("took partitions" if poll.partitions else "standing by", step=stage.name)
            if poll.partitions:
                if stage.changelog and time.monotonic() >= next_tick:
                    next_tick = time.monotonic() + settings.erasure_seconds * topics.SEGMENT_SHARE
                    owned = poll.partitions if stage.shared else [0]
                    ticks = [Message(stage.changelog, topics.TICK, b"", partition=number) for number in owned]
                with without_collection():  # Nearly all that a batch makes is freed when it ends.
                    seconds = _work(stage, member, poll.records, ticks)
                ticks = [] if "commit" in seconds else ticks
                _count(stage, poll.records, seconds)
                if poll.records:
                    # Batches start small and grow, so that even a starved machine commits inside the time limit.
                    slow = seconds.get("commit", 0) > _SLOW_COMMIT_SECONDS
                    limit = max(1, limit // 2) if slow else min(stage.batch, 2 * limit)
            metrics.LAG.labels(stage.name).set(member.lag())
            health.beat(stage.name)
    stage.stopping()


def _take(stage: Stage, member: Member, limit: int, last: Poll | None) -> Poll | None:
    if stage.busy:
        return member.poll(limit, 0)
    # While work is handed over, the inputs only repeat it. They are still read to their end, to move the offsets.
    if last and last.partitions and stage.await_handover(_HANDOVER_SECONDS if len(last.records) < stage.batch else 0):
        return member.glance(limit)
    return member.poll(limit, _POLL_SECONDS)


def _work(stage: Stage, member: Member, records: list[Record], ticks: list[Message]) -> dict[str, float]:
    """Returns the seconds taken to "process" the records and, unless it was put off, to "commit"."""
    started = time.perf_counter()
    # 2. Process it. Writes to the score store happen here, outside the transaction, so they carry versions.
    messages = stage.process(records)
    seconds = {"process": time.perf_counter() - started}
    return seconds if messages is None else seconds | {"commit": _commit(stage, member, messages, ticks)}


def _commit(stage: Stage, member: Member, messages: list[Message], ticks: list[Message]) -> float:
    """Returns the seconds that the transaction took."""
    started = time.perf_counter()
    # 3. In one transaction: send the outputs and the changelog, 4. add the input's offsets, 5. commit.
    ends = member.commit([*messages, *ticks])
    seconds = time.perf_counter() - started
    stage.committed(messages, ends)
    refused = sum(message.topic is topics.DEAD_LETTERS for message in messages)
    metrics.DEAD_LETTERS.labels(stage.name).inc(refused)
    if refused:
        log.warning("sent events to the dead letters", step=stage.name, count=refused)
    return seconds


def _count(stage: Stage, records: list[Record], seconds: dict[str, float]) -> None:
    metrics.EVENTS.labels(stage.name).inc(len(records))
    if records:
        for part, taken in seconds.items():
            metrics.STAGE_SECONDS.labels(stage.name, part).observe(taken)
        metrics.LATENCY_SECONDS.labels(stage.name).observe(max(0, time.time() - records[0].timestamp / 1000))
