import json

import pytest

from caselink.schemas.errors import CaselinkError
from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.ledger import read_ledger
from tests.workers.operations.running import booking, command, report, send, work


def test_refused_events_are_listed_mended_and_replayed_without_undoing_what_came_after(either, tmp_path):
    bad_date = {"occurred_from": "2024-02-30"}
    send(
        either,
        topics.REPORTS,
        *(report(name, **bad_date) for name in ("mended", "corrected", "erased")),
        b"x" * 300_000,
    )
    send(either, topics.REPORTS, report("corrected", behaviours=["smashed"]), {"report_id": "erased", "deleted": True})
    send(either, topics.BOOKINGS, booking("person-1", age=300))
    work(either)

    listing = command(either, "dead-letters", "list").stdout
    assert listing.count("occurred_from: is not a real ISO 8601") == 3
    assert "bookings, partition 0, offset 0  age: " in listing and "person-1" not in listing
    assert command(either, "dead-letters", "list", "--topic", "bookings").stdout.count("\n") == 1
    assert command(either, "dead-letters", "list", "--since", "2199-01-01").stdout == ""

    file = tmp_path / "letters.jsonl"
    command(either, "dead-letters", "list", "--out", file)
    file.write_text(file.read_text().replace("2024-02-30", "2024-02-28").replace(r"\"age\": 300", r"\"age\": 30"))
    said = command(either, "dead-letters", "replay", file).stderr
    assert "Sent again: 4." in said and "withheld: 1." in said
    work(either)
    with Client(either) as client:
        held = {entry.report.report_id: entry.report.behaviours for entry in read_ledger(client.transport)[0]}
        assert held == {"mended": ["pried"], "corrected": ["smashed"]}
        assert client.prediction("person-1")


def test_replaying_what_is_still_malformed_refuses_it_again_without_multiplying_it(embedded):
    send(embedded, topics.BOOKINGS, b"\xff{", b"\xff{")
    work(embedded)
    for _ in range(2):
        assert "Sent again: 1." in command(embedded, "dead-letters", "replay").stderr
        work(embedded)
    with Client(embedded) as client:
        assert (len(list(client.dead_letters())), list(client.predictions())) == (4, [])


def test_mistakes_get_a_clear_error(embedded, tmp_path):
    with pytest.raises(CaselinkError, match="holds no events"):
        command(embedded, "dead-letters", "list")
    send(embedded, topics.BOOKINGS, booking("p1"))
    (tmp_path / "events.jsonl").write_text("\n" + json.dumps(booking("p1")))
    for arguments, message in [
        (["replay", tmp_path / "events.jsonl"], "line 2, is not a dead letter"),
        (["list", "--topic", "reports"], "not from reports"),
        (["list", "--since", "yesterday"], "--since is not a real"),
    ]:
        with pytest.raises(CaselinkError, match=message):
            command(embedded, "dead-letters", *arguments)
