"""Creating topics, and checking that those already there neither lose state nor outlive an erasure."""

from collections.abc import Sequence

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers.logs import log
from caselink.workers.topics import COMPACTION_SHARE, LINKAGE_STATE, RETENTION_SHARE, SEGMENT_SHARE, Topic
from caselink.workers.transport.kafka_clients import LARGEST_RECORD_BYTES

_CAPPED_BYTES = 128 * 1024 * 1024


def topic_config(topic: Topic, settings: Settings) -> dict[str, str]:
    """Kafka's settings for a topic that we create."""
    period_ms = settings.erasure_seconds * 1000
    numbers: dict[str, float] = {"max.message.bytes": LARGEST_RECORD_BYTES}
    if topic.kind == "capped":
        numbers |= {"retention.ms": -1, "retention.bytes": _CAPPED_BYTES, "segment.bytes": _CAPPED_BYTES // 4}
    else:
        segment_ms = max(1, period_ms * SEGMENT_SHARE)
        numbers |= {"segment.ms": segment_ms, "file.delete.delay.ms": min(60_000, segment_ms), "retention.bytes": -1}
        if topic.kind == "compacted":
            numbers |= {"max.compaction.lag.ms": max(1, period_ms * COMPACTION_SHARE), "min.compaction.lag.ms": 0}
        else:
            numbers |= {"retention.ms": period_ms * RETENTION_SHARE}
    if topic is LINKAGE_STATE:  # A snapshot learns of later deletions from their tombstones.
        numbers |= {"delete.retention.ms": period_ms * RETENTION_SHARE}
    policy = "compact" if topic.kind == "compacted" else "delete"
    return {"cleanup.policy": policy} | {name: str(int(number)) for name, number in numbers.items()}


def create_topics(admin: KafkaAdminClient, topics: Sequence[Topic], settings: Settings) -> None:
    """Makes the missing ones, with the broker's replication factor."""
    by_name = {settings.prefix + topic.name: topic for topic in topics}
    existing = set(admin.list_topics())
    missing = {
        name: {"num_partitions": settings.partitions if topic.shared else 1, "configs": topic_config(topic, settings)}
        for name, topic in by_name.items()
        if name not in existing
    }
    if missing:
        for result in admin.create_topics(missing, raise_errors=False)["topics"]:
            error = errors.for_code(result["error_code"])
            if error not in (errors.NoError, errors.TopicAlreadyExistsError):  # Another worker may have been first.
                raise error(f"creating {result['name']}: {result['error_message']}")
    admin.wait_for_topics(by_name)


def check_topics(admin: KafkaAdminClient, topics: Sequence[Topic], settings: Settings) -> None:
    """Corrects the settings of our own topics. An input or output that someone else created only gets a warning."""
    by_name = {settings.prefix + topic.name: topic for topic in topics}
    described = admin.describe_configs([ConfigResource("topic", name) for name in by_name], config_filter="all")
    for topic_state in admin.describe_topics(list(by_name)):
        name, width = topic_state["name"], len(topic_state["partitions"])
        topic = by_name[name]
        actual = {key: config["value"] for key, config in described["topic"][name].items()}
        if topic.kind in ("input", "output") and actual.get("max.message.bytes") != str(LARGEST_RECORD_BYTES):
            if actual and not _expires_within(actual, settings.erasure_seconds * 1000):
                log.warning("this topic keeps erased events longer than erasure_days; lower its retention", topic=name)
            continue
        if width > 1 and not topic.shared and topic.kind not in ("input", "output"):
            raise CaselinkError(f"{name} has {width} partitions, and must have one. Let caselink create it.")
        wanted = topic_config(topic, settings)
        if wrong := {key: value for key, value in wanted.items() if actual.get(key) != value}:
            outcome = admin.alter_configs([ConfigResource("topic", name, wrong)], raise_on_unknown=False)["topic"][name]
            if outcome != "OK":
                raise CaselinkError(f"{name} needs the settings {wrong}, which Kafka refused: {outcome}.")
            log.info("corrected a topic's settings", topic=name, settings=wrong)


def _expires_within(config: dict[str, str], period_ms: float) -> bool:
    retention_ms = int(config["retention.ms"])
    return "delete" in config["cleanup.policy"] and 0 <= retention_ms <= period_ms - int(config["segment.ms"])
