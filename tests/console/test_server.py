import socket
from datetime import datetime

import pytest

from caselink.console.casebook.book import Casebook
from caselink.console.routes import leads
from caselink.console.server import ACCESS_LOG, open_console
from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import ReportErasure, Verdict
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.publishing import Publishing
from caselink.workers.linkage.worker import linkage_worker
from tests.console.running import ANALYST, configured, running, twin
from tests.services import wait_until


@pytest.fixture
def small(embedded, model_folder, reports):
    """A console with one lead, between `first` and `second`."""
    with running(embedded.model_copy(update={"zone": "Europe/London"}), model_folder) as console:
        first = twin(reports[550], "first", details={"area": "Its own area"})
        console.publish([*reports[:100], first], backfill=True)
        console.publish([twin(first, "second", behaviours=[*first.behaviours, "its own habit"], details={})])
        wait_until(lambda: console.get("queue")["leads"], "an alert")
        yield console


def decide(console, verdict: str, reason: str = "a reason"):
    return console.post("verdicts", report_id="second", candidate_id="first", verdict=verdict, reason=reason)


def lead(console):
    return console.get("lead", report_id="second", candidate_id="first")


def test_a_verdict_reaches_the_topic_the_series_and_the_log_and_can_be_changed(small):
    assert decide(small, "linked", "the same tool")["applied"] or wait_until(lambda: lead(small)["verdicts"], "it")
    wait_until(lambda: [series["confirmed_links"] for series in lead(small)["series"]] == [1], "a confirmed series")
    decide(small, "unlinked", "in custody that night")
    wait_until(lambda: lead(small)["status"] == "unlinked" and not lead(small)["together"], "the series to part")

    history = [(one["verdict"], one["reason"], one["analyst"]) for one in lead(small)["verdicts"]]
    assert history == [("unlinked", "in custody that night", ANALYST), ("linked", "the same tool", ANALYST)]
    assert small.get("queue")["counts"] == {"open": 0, "linked": 0, "unlinked": 1, "unsure": 0}
    with Client(small.settings) as client:
        published = [Verdict.model_validate_json(record.value) for record in client.transport.scan(topics.VERDICTS)]
    assert [verdict.verdict for verdict in published] == ["linked", "unlinked"]
    assert [entry["verdict"] for entry in small.accesses() if entry["action"] == "verdict"] == ["linked", "unlinked"]


def test_an_erased_report_leaves_every_page(small):
    decide(small, "linked", "a private remark")
    wait_until(lambda: any(series["confirmed_links"] for series in lead(small)["series"]), "a series")
    series_id = lead(small)["series"][0]["series_id"]
    assert "its own habit" in str(small.get("choices"))

    small.publish([ReportErasure(report_id="second", deleted=True)])
    wait_until(lambda: not small.holds("second"), "the erasure")
    pages = [
        small.get("queue", status="all"),
        small.get("report", report_id="first"),
        small.get("reports", text="sec"),
        small.http.get("api/series", params={"series_id": series_id}).json(),
        small.get("choices"),
        small.get("model"),
    ]
    assert not any(word in str(pages) for word in ("second", "its own habit", "a private remark"))
    assert b"a private remark" not in (small.settings.data / ACCESS_LOG).read_bytes()


def test_times_are_those_on_the_clocks_where_the_crime_happened(small, reports):
    sent = {"in-utc": "2024-07-01T23:30:00Z", "abroad": "2024-07-01T23:30:00-07:00"}
    small.load([twin(reports[0], name, occurred_from=datetime.fromisoformat(time)) for name, time in sent.items()])
    shown = [small.get("report", report_id=name)["report"]["occurred_from"] for name in sent]
    assert shown == ["2024-07-02T00:30:00+01:00", "2024-07-01T23:30:00-07:00"]


def test_two_reports_of_one_incident_can_be_compared(small, reports):
    small.load([twin(reports[0], name, incident_id="one") for name in ("a/1", "../2")])
    assert small.get("lead", report_id="a/1", candidate_id="../2")["report"]["report_id"] == "../2"


def test_nothing_is_shown_that_cannot_be_logged(small):
    log = small.settings.data / ACCESS_LOG
    log.unlink()
    log.mkdir()
    answer = small.http.get("api/report", params={"report_id": "first"})
    assert (answer.status_code, "access log" in answer.json()["detail"]) == (503, True)


def test_nothing_is_shown_once_erasures_can_no_longer_be_followed(small, monkeypatch):
    monkeypatch.setattr(Casebook, "take", lambda *_: 1 / 0)
    small.publish([ReportErasure(report_id="second", deleted=True)])
    wait_until(lambda: small.http.get("api/queue").status_code == 503, "the console to refuse")


def test_the_analyst_is_told_when_the_worker_has_stopped(embedded, model_folder, monkeypatch):
    monkeypatch.setattr(Publishing, "process", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError), running(embedded, model_folder) as console:
        problem = wait_until(lambda: console.get("status")["problem"], "the problem to show")
    assert "A worker has stopped" in problem


def test_a_verdict_waits_safely_for_a_worker(served, model_folder, reports, monkeypatch):
    monkeypatch.setattr(leads, "_INTAKE_SECONDS", 0.2)
    model = LinkageModel.load(model_folder)
    with running(served, model_folder) as console:
        with linkage_worker(model, served):
            console.load([twin(reports[0], "first"), twin(reports[1], "second")])
        assert not decide(console, "unsure")["applied"]
        with linkage_worker(model, served):
            wait_until(lambda: lead(console)["status"] == "unsure", "the verdict")


def test_a_port_in_use_is_named(embedded, model_folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = configured(embedded, port=taken.getsockname()[1])
        with pytest.raises(CaselinkError, match="--port"), open_console(settings, model_folder):
            pass


@pytest.mark.parametrize("content", [b"", b"[]", b'{"type": "Topology"}', b"\xff\x00shapefile"])
def test_a_base_map_that_is_not_geojson_is_named(embedded, model_folder, tmp_path, content):
    (tmp_path / "streets.json").write_bytes(content)
    settings = configured(embedded, base_map=tmp_path / "streets.json")
    with pytest.raises(CaselinkError, match=r"streets\.json is not GeoJSON"), open_console(settings, model_folder):
        pass
