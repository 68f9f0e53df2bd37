"""What the README and the docs show is run, as a user would run it."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from caselink import api
from caselink.files.writing import write_lines
from caselink.schemas.parsing import parse_booking, parse_report, parse_verdict
from scripts.servers.kinds import Kafka
from scripts.servers.process import free_port

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def run(command, folder, **variables):
    """The standard output. Whatever the command left running is ended."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CASELINK_")}
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", **variables}
    with (folder / "output").open("w+") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, start_new_session=True)
        try:
            assert process.wait(400) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return (folder / "output").read_text()


def test_a_new_users_path_through_kafka_and_redis(tmp_path, redis_server):
    reports, bookings = list(api.simulate_reports(900)), list(api.simulate_bookings(300))
    reports[800].report_id = "2024-00123"
    returning = bookings[-1].model_copy(update={"person_id": "P-0042", "booking_id": "B-1", "age": 31})
    files = {"history": reports[:800], "today": reports[800:], "bookings": bookings, "booked-today": [returning]}
    for name, events in files.items():
        write_lines(tmp_path / f"{name}.jsonl", (event.to_json() for event in events))
    [script] = [block for block in blocks("README.md", "sh") if "--backfill" in block]
    script = re.sub(r"(?<=--metrics-port )\d+", lambda _: str(free_port()), script)

    with Kafka(tmp_path / "kafka") as kafka:
        output = run(
            ["bash", "-euo", "pipefail", "-c", script],
            tmp_path,
            CASELINK_KAFKA=kafka.address,
            CASELINK_REDIS=redis_server.url,
        )

    alert, prediction, finding, stored = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    assert alert["status"] == "raised" and alert["report_id"] in {report.report_id for report in reports[800:]}
    assert alert["candidates"][0]["explanation"]
    assert finding["report_id"] == "2024-00123" and len(finding["candidates"]) == 10
    assert prediction["person_id"] == "P-0042" and stored["probability"] == prediction["probability"]


def test_the_demo_shows_alerts_and_predictions_and_touches_no_server(tmp_path):
    output = run(["caselink", "demo"], tmp_path, CASELINK_KAFKA=f"127.0.0.1:{free_port()}")
    assert int(re.search(r"(\d+) linkage alerts", output)[1]) > 50
    assert int(re.search(r"(\d+) predictions", output)[1]) > 100
    assert [path.name for path in tmp_path.iterdir()] == ["output"]


def test_the_python_examples_run_and_the_commands_read_their_results(tmp_path):
    output = run([sys.executable, "-c", "\n".join(blocks("docs/python.md", "python"))], tmp_path)
    report_id = re.search(r"^raised (R\d+) 10$", output, re.M)[1]
    assert json.loads(run(["caselink", "subscribe", "alerts"], tmp_path).splitlines()[0])["report_id"] == report_id
    assert json.loads(run(["caselink", "lookup", "report", report_id], tmp_path))["report_id"] == report_id


def test_the_example_events_are_valid():
    parsers = (parse_report, parse_verdict, parse_booking, parse_report)
    events = [parse(block.encode()) for parse, block in zip(parsers, blocks("docs/events.md", "json"), strict=True)]
    assert list(map(type, events)) == [api.Report, api.Verdict, api.Booking, api.ReportErasure]


def test_the_published_schemas_are_current(tmp_path):
    run([sys.executable, ROOT / "scripts/schemas.py", "schemas"], tmp_path)
    made, published = (
        {path.name: path.read_text() for path in folder.glob("schemas/*")} for folder in (tmp_path, ROOT / "docs")
    )
    assert made and made == published, "Run python scripts/schemas.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
