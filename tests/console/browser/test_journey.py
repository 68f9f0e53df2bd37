import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect

from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.events import ReportErasure
from caselink.workers.linkage.worker import linkage_worker
from tests.console.running import connected, twin


@contextmanager
def caselink_serve(settings, model_folder):
    """The real command, with a real worker beside it where there is a Kafka."""
    variables = {"CASELINK_DATA": str(settings.data)}
    command = [sys.executable, "-m", "caselink", "serve", "--model", model_folder, "--port", "0"]
    with ExitStack() as stack:
        if settings.kafka:
            command += ["--kafka", settings.kafka, "--redis", settings.redis.get_secret_value()]
            variables |= {"CASELINK_PREFIX": settings.prefix, "CASELINK_PARTITIONS": str(settings.partitions)}
            stack.enter_context(linkage_worker(LinkageModel.load(model_folder), settings))
        process = stack.enter_context(subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE))
        stack.callback(process.terminate)
        link = re.search(r"http://127\.0\.0\.1:\d+/#token=\S+", process.stdout.readline().decode())[0]
        yield stack.enter_context(connected(link, settings))
    assert process.returncode == 0


def test_an_alert_is_judged_and_its_series_and_history_survive_a_restart(tab, either, model_folder, reports):
    page, first = tab.page, twin(reports[550], "first")
    with caselink_serve(either, model_folder) as console:
        tab.sign_in(console.link)
        assert "token" not in page.url
        tab.sees("No reports yet")
        console.publish([*reports[:100], first], backfill=True)
        tab.sees("No alerts yet")
        console.publish([twin(first, "second")])

        page.get_by_role("link", name="second and first").click()
        tab.sees_heading("second and first")
        page.keyboard.press("s")
        tab.enter("waiting for the footage")
        expect(page.locator("h1 .badge")).to_have_text("Unsure")
        expect(page.get_by_role("button", name="Next lead")).to_be_focused()
        page.keyboard.press("l")
        tab.enter("the same van in the footage")
        expect(page.locator("h1 .badge")).to_have_text("Linked")

        tab.sees("Both are in series")
        page.locator(".heading .sub a").click()
        tab.sees_heading("Series")
        expect(page.locator(".edge.confirmed")).to_have_count(1)
        series_id = page.locator("h1").inner_text().removeprefix("Series ")
        page.goto("about:blank")

    with caselink_serve(either, model_folder) as console:
        tab.sign_in(console.link)
        tab.sees("No open leads")
        tab.visit("lead", "second and first", report="first", candidate="second")
        expect(page.locator(".verdicts p")).to_have_text(["the same van in the footage", "waiting for the footage"])
        tab.visit("series", series_id, id=series_id)
        expect(page.locator(".edge.confirmed")).to_have_count(1)
        assert tab.faults == []

        tab.visit("report", "Report second", id="second")
        console.publish([ReportErasure(report_id="second", deleted=True)])
        tab.sees_heading("Not found")
        page.goto("about:blank")
        tab.forgive(404)
