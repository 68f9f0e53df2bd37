"""What only Kafka has: groups that divide partitions, fencing, and topics' settings."""

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, MemberToRemove

from caselink.schemas.errors import CaselinkError
from caselink.workers import topics
from caselink.workers.backends import open_transport
from caselink.workers.outage import Outage
from caselink.workers.topics import Topic
from caselink.workers.transport.interface import Message
from tests.services import wait_until

WIDE, OUT = Topic("wide", "queue", shared=True), Topic("out", "output")


@pytest.fixture
def admin(kafka):
    client = KafkaAdminClient(bootstrap_servers=kafka.address)
    yield client
    client.close()


def config(admin, name: str) -> dict[str, str]:
    described = admin.describe_configs([ConfigResource("topic", name)], config_filter="all")["topic"][name]
    return {key: setting["value"] for key, setting in described.items()}


def test_members_divide_the_partitions_and_one_that_lost_its_place_cannot_commit(served, admin):
    with open_transport(served) as one, open_transport(served) as two:
        one.create([WIDE, OUT])
        with one.join("g", [WIDE], shared=True) as first, two.join("g", [WIDE], shared=True) as second:

            def divided() -> bool:
                polls = [member.poll(1, 0.05) for member in (first, second)]
                owned = [poll.partitions for poll in polls if poll and poll.partitions]
                return len(owned) == 2 and sorted(owned[0] + owned[1]) == [0, 1, 2]

            wait_until(divided, "the partitions to be divided", pause=0)
            admin.remove_group_members(f"{served.prefix}g", [MemberToRemove(member_id=first._generation.member_id)])
            with pytest.raises(Outage):
                first.commit([Message(OUT, None, b"from a fenced worker")])
        with one.join("g", [WIDE], shared=True):
            assert list(one.scan(OUT)) == []


def test_a_reply_that_lands_as_a_poll_begins_is_not_left_waiting_behind_a_quiet_topic(served):
    with open_transport(served) as transport, transport.reader([WIDE, OUT]) as reader:
        fetcher, sent = reader._consumer._fetcher, []
        send_fetches = fetcher.send_fetches

        def just_after_a_reply():
            transport.send([Message(OUT, None, b"news")])
            wait_until(lambda: fetcher._completed_fetches, "the reply", pause=0.01)
            sent.append(send_fetches())

        wait_until(lambda: not reader.read(0) and fetcher.in_flight_fetches(), "a fetch to be waiting")
        fetcher.send_fetches = just_after_a_reply
        _, idle = fetcher.fetch_records(timeout_ms=60_000)
        assert (sent, idle) == ([[]], False) and not fetcher._completed_fetches


def test_a_ledger_that_would_expire_is_corrected_and_a_divided_one_refused(served, admin):
    ledger, state = (served.prefix + topic.name for topic in (topics.LEDGER, topics.LINKAGE_STATE))
    admin.create_topics({ledger: {"num_partitions": 1}, state: {"num_partitions": 2}}, wait_for_metadata=True)
    with open_transport(served) as transport:
        transport.create([topics.LEDGER])
        wait_until(lambda: config(admin, ledger)["cleanup.policy"] == "compact", "the new policy")
        with pytest.raises(CaselinkError, match="must have one"):
            transport.create([topics.LINKAGE_STATE])


def test_someone_elses_input_topic_is_left_alone_with_a_warning(served, admin, caplog):
    name = served.prefix + topics.REPORTS.name
    admin.create_topics({name: {"num_partitions": 2, "configs": {"retention.ms": "-1"}}}, wait_for_metadata=True)
    with open_transport(served) as transport:
        transport.create([topics.REPORTS, topics.ALERTS])
    assert config(admin, name)["retention.ms"] == "-1"
    assert sum("longer than erasure_days" in record.getMessage() for record in caplog.records) == 1
