"""What both transports promise."""

import pytest

from caselink.workers.backends import open_transport
from caselink.workers.topics import TICK, Topic
from caselink.workers.transport.interface import Member, Message, Poll, Record, reached
from tests.services import wait_until

IN, OUT, STATE = Topic("in", "input"), Topic("out", "output"), Topic("state", "compacted")


@pytest.fixture
def transport(either):
    with open_transport(either) as opened:
        opened.create([IN, OUT, STATE])
        yield opened


def owning(member: Member) -> Poll:
    return wait_until(lambda: (poll := member.poll(1, 0.1)) and poll.partitions and poll, "partitions", pause=0)


def take(member: Member, count: int) -> list[Record]:
    records: list[Record] = []

    def enough() -> bool:
        records.extend(poll.records if (poll := member.poll(count - len(records), 0.1)) else [])
        return len(records) == count

    wait_until(enough, "records", pause=0)
    return records


def numbered(count: int) -> list[Message]:
    return [Message(IN, None, b"%d" % number) for number in range(count)]


def test_records_come_back_as_they_were_sent_and_a_reader_resumes(transport):
    first = Message(IN, b"key", None, [("name", b"\xff")], timestamp=1_700_000_000_000 + 10**11 // 2)
    assert transport.send(iter([first, *numbered(5_500)])) == 5_501
    with transport.reader([IN]) as reader:
        head, *rest = [record for records in reader.catch_up() for record in records]
        offsets = reader.offsets()
    assert (head.topic, head.key, head.value, head.timestamp) == (IN, b"key", None, first.timestamp)
    assert (head.header("name"), head.header("other")) == (b"\xff", None)
    assert [int(record.value) for record in rest] == list(range(5_500))

    transport.send([Message(IN, None, b"later")])
    with transport.reader([IN], offsets) as reader:
        assert [record.value for records in reader.catch_up() for record in records] == [b"later"]
        assert reader.read(0.05) == []
    assert [record.value for record in transport.scan(IN, offsets=offsets)] == [b"later"]


def test_a_changelog_scan_ends_with_each_keys_last_value_and_hides_ticks(transport):
    assert list(transport.scan(STATE)) == []
    pairs = [(b"a", b"1"), (b"b", b"1"), (b"a", b"2"), (b"b", None), (TICK, b"")]
    transport.send(Message(STATE, key, value) for key, value in pairs)
    assert {record.key: record.value for record in transport.scan(STATE)} == {b"a": b"2", b"b": None}


def test_the_next_member_starts_after_the_last_commit(transport):
    transport.send(numbered(6))
    with transport.join("group", [IN], shared=False) as member:
        assert owning(member).changed
        member.commit([Message(OUT, None, record.value) for record in take(member, 2)])
        assert member.lag() == 4
        take(member, 2)
    assert not reached(transport.committed("group"), transport.ends([IN]))

    with transport.join("group", [IN], shared=False) as member:
        owning(member)
        ends = member.commit([Message(OUT, None, record.value) for record in take(member, 4)])
    assert ends == {OUT.name: list(transport.scan(OUT))[-1].offset + 1}
    assert [int(record.value) for record in transport.scan(OUT)] == list(range(6))
    wait_until(lambda: reached(transport.committed("group"), transport.ends([IN])), "the offsets")


def test_glances_alone_get_every_record_in_order(transport):
    with transport.join("group", [IN], shared=False) as member:
        owning(member)
        transport.send(numbered(9))
        records = []
        wait_until(lambda: records.extend(member.glance(4).records) or len(records) == 9, "the records")
    assert [int(record.value) for record in records] == list(range(9))


def test_a_second_member_stands_by_until_the_first_leaves(either, transport):
    with open_transport(either) as other:
        with transport.join("group", [IN], shared=False) as first:
            owning(first)
            second = other.join("group", [IN], shared=False)
            polls = []

            def standing_by() -> bool:
                polls.append(first.poll(1, 0.1))
                return bool((poll := second.poll(1, 0.1)) and not poll.partitions and polls[-1])

            wait_until(standing_by, "the group to settle", pause=0)
            assert all(poll.partitions and not poll.changed for poll in polls if poll)
        with second:
            assert owning(second).changed


def test_a_topic_keeps_its_identity(either, transport):
    with (
        open_transport(either) as same,
        open_transport(either.model_copy(update={"prefix": f"x{either.prefix}"})) as new,
    ):
        assert transport.identity(STATE) == same.identity(STATE) != new.identity(STATE)
