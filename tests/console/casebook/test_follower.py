from datetime import UTC

import pytest

from caselink.console.casebook import follower
from caselink.console.casebook.follower import Follower
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.settings import Settings
from caselink.workers import topics
from caselink.workers.backends import open_transport
from caselink.workers.linkage.ledger import ReportEntry, write_entry
from caselink.workers.outage import Outage
from caselink.workers.transport.interface import Message
from tests.services import wait_until


class Switch:
    """Passes calls to one real transport or another, or is out of reach."""

    def __init__(self, transport) -> None:
        self.transport = transport

    def __getattr__(self, name: str):
        if self.transport is None:
            raise Outage("kafka", "Out of reach.")
        return getattr(self.transport, name)


def entry(report_id: str, arrival: int) -> Message:
    report = Report(report_id=report_id, occurred_from="2024-01-01", behaviours=[])
    return write_entry(ReportEntry(arrival + 1, 0, 0, report, arrival, 1, 0, False, 0), report.to_json())


def held(following: Follower) -> list[str]:
    with following.casebook() as book:
        return [report.report_id for report in book.reports.latest(10)]


def test_it_says_so_during_an_outage_and_starts_afresh_on_new_topics(tmp_path, model_folder, monkeypatch):
    monkeypatch.setattr(follower, "_CHECK_SECONDS", 0)
    with open_transport(Settings(data=tmp_path / "old")) as old, open_transport(Settings(data=tmp_path / "new")) as new:
        old.send([entry("first", 0)])
        switch = Switch(old)
        with Follower(switch, LinkageModel.load(model_folder), UTC) as following:
            assert held(following) == ["first"]

            switch.transport = None
            assert "Kafka is not answering" in wait_until(lambda: following.problem, "the outage to show")
            assert held(following) == ["first"]
            old.send([entry("second", 1)])
            switch.transport = old
            wait_until(lambda: following.problem is None, "the outage to end")
            assert held(following) == ["second", "first"]

            new.send([entry("other", 0)])
            switch.transport = new
            wait_until(lambda: held(following) == ["other"], "the new topics")


def test_a_newer_ledger_is_refused_at_the_start(embedded, model_folder):
    with open_transport(embedded) as transport:
        transport.send([Message(topics.LEDGER, b"report:a", b'{"format": 99}')])
        with pytest.raises(CaselinkError, match="Upgrade"), Follower(transport, LinkageModel.load(model_folder), UTC):
            pass
