"""What both score stores promise."""

import time

import pytest

from caselink.schemas.settings import Settings
from caselink.workers.backends import open_store
from caselink.workers.outage import Outage
from caselink.workers.stores import rebuild
from caselink.workers.stores.interface import Entry
from tests.services import files_holding

NOW = 1_800_000_000_000_000  # Versions are microseconds, which a careless script would round.


@pytest.fixture(params=["embedded", "redis"])
def store(request, tmp_path):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    with open_store(Settings(data=tmp_path, redis=url)) as opened:
        yield opened


def test_an_older_write_never_replaces_a_newer_one(store):
    store.put([Entry("a", b"new", NOW + 1), Entry("é b", b"1 2 ", NOW)])
    store.put([Entry("a", b"old", NOW)])
    assert store.get_many(["a", "é b", "c"]) == [b"new", b"1 2 ", None]
    store.put([Entry("a", b"second", NOW + 1)], replace=False)
    assert store.get("a") == b"new"
    store.put([Entry("a", b"third", NOW + 1)])
    assert store.get("a") == b"third"


def test_a_replay_does_not_bring_back_what_was_deleted(store):
    store.put([Entry("a", b"held", NOW), Entry("a", None, NOW + 1), Entry("a", b"held", NOW)])
    assert store.get("a") is None


def test_an_entry_expires(store):
    store.put([Entry("a", b"x", 0), Entry("a", b"x", 1, time.time() - 1), Entry("b", b"y", 1, time.time() + 1000)])
    assert store.get_many(["a", "b"]) == [None, b"y"]


def test_many_entries_and_none(store):
    keys = [f"report:{number}" for number in range(1_200)]
    store.put([Entry(key, key.encode(), 1) for key in keys])
    store.put([])
    assert store.get_many(keys) == [key.encode() for key in keys]
    assert store.get_many([]) == []


def test_a_log_grows_and_is_cleared(store):
    store.append({"a": b"\x00\x01", "b": b"x"})
    store.append({"a": b"\xff"})
    assert store.read_log("a") == b"\x00\x01\xff"
    store.clear_logs(["a"])
    assert (store.read_log("a"), store.read_log("b")) == (b"", b"x")


def test_a_rebuild_is_due_once_for_each_model_or_unfinished_attempt(store, monkeypatch):
    monkeypatch.setattr(rebuild, "_CHECK_SECONDS", 0)
    abandoned, second, third = (rebuild.Rebuild(store, "x", "model-1") for _ in range(3))
    assert [abandoned.due(), abandoned.due(), second.due()] == [True, False, True]
    second.finish()
    assert not third.due()
    assert rebuild.Rebuild(store, "x", "model-2").due()


def test_the_embedded_store_leaves_nothing_in_its_files(tmp_path):
    with open_store(Settings(data=tmp_path)) as store:
        store.put([Entry("a", b"deleted" * 2000, 1), Entry("b", b"expired", 1, time.time() - 1)])
        assert files_holding(tmp_path, b"deleted")
        store.put([Entry("a", None, 2)])
        store.tidy()
        assert files_holding(tmp_path, b"deleted") == files_holding(tmp_path, b"expired") == []


def test_redis_going_away_is_an_outage_and_coming_back_is_noticed(redis_server):
    with open_store(Settings(redis=redis_server.url)) as store:
        before = store.identity()
        redis_server.stop()
        with pytest.raises(Outage):
            store.get("a")
        redis_server.start()
        store.put([Entry("a", b"x", 1)])
        assert store.identity() != before
