"""After the stated time, no store holds anything of an erased person but the id and the time."""

import redis
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from caselink.schemas.settings import DAY_SECONDS, Settings
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.risk.formats import CHANGES, HISTORIES
from caselink.workers.risk.worker import risk_worker
from caselink.workers.transport.kafka_topics import topic_config
from tests.services import files_holding, wait_until
from tests.workers.operations.running import booking, send

ERASURE_SECONDS = 10
EVERYWHERE = topics.BOOKINGS, topics.PREDICTIONS, topics.DEAD_LETTERS, CHANGES, HISTORIES


def with_period(settings: Settings, days: float) -> Settings:
    """As if the topics had been made with this period. A short one from the start would race with the test."""
    settings = settings.model_copy(update={"erasure_days": days})
    if settings.kafka:
        admin = KafkaAdminClient(bootstrap_servers=settings.kafka)
        wanted = [ConfigResource("topic", settings.prefix + t.name, topic_config(t, settings)) for t in EVERYWHERE]
        assert set(admin.alter_configs(wanted, raise_on_unknown=False)["topic"].values()) == {"OK"}
        admin.close()
    return settings


def test_an_erased_person_leaves_every_file_and_nobody_else_is_lost(either, kafka, risk_model):
    secret = f"{either.prefix}erased-content"
    erased = booking("p1", booking_id=secret, booked_at="2019-03-17", charges=[{"level": 1, "category": secret}])

    def holders() -> set[str]:
        """The topics, or the embedded databases, whose files have a trace."""
        paths = {path for trace in traces for path in files_holding(kafka.data if either.kafka else either.data, trace)}
        if not either.kafka:
            return {path.name.partition(".")[0] for path in paths}
        ours = [path.parent.name for path in paths if path.parent.name.startswith(either.prefix)]
        return {name.removeprefix(either.prefix).rpartition("-")[0] for name in ours}

    with risk_worker(risk_model, either) as worker, Client(either) as client:
        send(either, topics.BOOKINGS, erased, erased | {"age": -1}, booking("p2"))
        worker.wait_until_idle(120)
        [letter] = client.dead_letters()
        traces = [secret.encode(), client.store.get("person:p1"), letter.value_base64.encode()]
        assert holders() == ({topic.name for topic in EVERYWHERE} if either.kafka else {"events", "scores"})

        send(either, topics.BOOKINGS, {"person_id": "p1", "deleted": True})
        worker.wait_until_idle(120)
        assert client.prediction("p1") is None
        if either.redis:
            assert redis.Redis.from_url(either.redis.get_secret_value()).keys("*p1*") == []

    with risk_worker(risk_model, with_period(either, ERASURE_SECONDS / DAY_SECONDS)):
        wait_until(lambda: not holders(), "the content to leave every file", pause=1)

    with risk_worker(risk_model, with_period(either, either.erasure_days)) as worker, Client(either) as client:
        send(either, topics.BOOKINGS, erased, booking("p2", booking_id="b2", booked_at="2020-01-01"))
        worker.wait_until_idle(120)
        assert client.prediction("p1") is None
        after = list(client.predictions())[-1]
        assert after.as_of.year == 2024 and after.prediction_id.startswith("p2:2-")  # Its history outlived compaction.
