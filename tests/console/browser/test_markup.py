import shutil

from playwright.sync_api import expect

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.reporting.page import Page, write_report
from caselink.schemas.events import Booking
from tests.console.running import running, twin
from tests.services import wait_until


def marked(field: str) -> str:
    return f"""{field}"'><img class=injected src=x onerror=alert(1)><b class=injected>&amp;#?/</b>"""


def test_markup_in_any_field_is_shown_as_text(tab, embedded, model_folder, risk_folder, reports, tmp_path):
    page, folder = tab.page, shutil.copytree(model_folder, tmp_path / "model")
    details = {name: marked(name) for name in ("area", "offence", "address")} | {marked("Key"): [marked("nested")]}
    first = twin(
        reports[550],
        marked("first"),
        behaviours=[*reports[550].behaviours, marked("behaviour")],
        behaviour_names={marked("behaviour"): marked("name")},
        details=details,
        offenders=[marked("offender")],
        incident_id=marked("incident"),
    )
    second = twin(first, marked("second"), incident_id=None)
    audit = Page("Audit")
    audit.table(["Area", "Rate"], [[marked("group"), marked("cell")]])
    html, _ = write_report(folder / "audit.html", audit, {"model_version": LinkageModel.load(folder).version})
    html.write_text(html.read_text().replace("</main>", "<p><a class=injected href=/>A link</a></p></main>"))

    def shows(*fields: str) -> None:
        for field in fields:
            tab.sees(marked(field))
        expect(page.locator(".injected")).to_have_count(0)

    with running(embedded, folder, risk_folder, person_lookups=True) as console:
        charges = [{"level": 1, "category": marked("category")}]
        console.publish(
            [Booking(person_id=marked("person"), booking_id="b", booked_at="2025-06-01", age=30, charges=charges)]
        )
        console.publish([*reports[:100], first], backfill=True)
        console.publish([second])
        tab.sign_in(console.link, marked("analyst"))
        shows("first", "second", "area", "offence", "analyst")

        page.locator("a.opens").first.click()
        tab.sees_heading(marked("second"))
        page.keyboard.press("l")
        tab.enter(marked("reason"))
        page.locator(".map .pin", has_text="A").hover()
        expect(page.locator(".leaflet-tooltip")).to_have_text(marked("second"))
        shows("reason", "Key", "name", "behaviour", "address", "offender")

        tab.sees("Both are in series")
        page.locator(".heading .sub a").click()
        tab.sees_heading("Series")
        shows("first", "name", "offender", "reason")
        page.get_by_role("link", name="Briefing").click()
        tab.sees("Briefing prepared")
        shows("first", "name", "reason", "address")
        tab.visit("series-list", "Series")
        shows("area")
        tab.visit("report", marked("first"), id=marked("first"))
        shows("second", "Key", "name", "incident")
        tab.visit("search", "<img", text="<img class")
        shows("first", "second", "address")
        tab.visit("model", "Model")
        shows("name")
        tab.visit("model", "Model", kind="linkage", name="audit")
        shows("group", "cell")
        tab.check_accessible()

        tab.visit("similar", "Find crimes")
        page.get_by_label("Date", exact=True).fill(str(second.occurred_from.date()))
        page.get_by_label("Behaviours").fill(marked("typed"))
        page.get_by_role("button", name="Find").click()
        tab.sees("Most alike")
        shows("typed", "second")

        wait_until(lambda: console.post("person", person_id=marked("person"), purpose="the set-up")["prediction"], "it")
        tab.visit("person", "Person look-up")
        page.get_by_label("Person id").fill(marked("person"))
        page.get_by_label("Purpose").fill(marked("purpose"))
        page.get_by_role("button", name="Look up").click()
        shows("person")

        assert tab.faults == []
        tab.visit("report", "Not found", id=marked("missing"))
        shows("missing")
        page.goto("about:blank")
        tab.forgive(404)
