import json
import re

import pytest
from playwright.sync_api import expect

from caselink.engine.linkage.training import train_linkage
from caselink.schemas.events import Report
from scripts.servers.process import free_port
from tests.console.conftest import PERSON
from tests.console.provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.console.running import running, twin


def tab_to(tab, control) -> None:
    for _ in range(40):
        tab.page.keyboard.press("Tab")
        if control.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("The Tab key never reached the control.")


def test_every_page_works_by_keyboard_alone_and_passes_axe(tab, filled, reports):
    page, keys = tab.page, tab.page.keyboard
    best, second, third = (lead["report"]["report_id"] for lead in filled.get("queue")["leads"][:3])

    def follow(name: str, heading: str) -> None:
        tab_to(tab, page.get_by_role("link", name=name, exact=True))
        keys.press("Enter")
        tab.sees_heading(heading)

    def go(section: str, heading: str) -> None:
        keys.press("/")
        link = page.get_by_role("navigation", name="Sections").get_by_role("link", name=section)
        while not link.evaluate("element => element === document.activeElement"):
            keys.press("Shift+Tab")
        keys.press("Enter")
        tab.sees_heading(heading)

    tab.open(filled.link)
    tab.sees_heading("Who is reviewing?")
    tab.check_accessible()
    tab.enter("analyst-1")
    tab.sees(best)
    tab.check_accessible()
    for key in ("j", "j", "j", "k", "Enter"):
        keys.press(key)
    tab.sees_heading(second)
    tab.check_accessible()
    for following in (best, third):
        before = page.url
        keys.press("n")
        expect(page).not_to_have_url(before)
        tab.sees_heading(following)

    keys.press("/")
    tab.enter("r00006")
    tab.sees_heading("r00006")
    tab.check_accessible()
    keys.press("j")
    keys.press("Enter")
    tab.sees_heading("Report R0000600")
    tab.check_accessible()

    go("Series", "Series")
    tab.check_accessible()
    keys.press("j")
    keys.press("Enter")
    tab.sees("Behaviours by crime")
    tab.check_accessible()
    follow("Briefing", "Series")
    tab.sees("a line of enquiry")
    tab.check_accessible()

    go("Find similar", "Find crimes")
    tab_to(tab, page.get_by_label("Date", exact=True))
    keys.type("06062024")
    tab_to(tab, page.get_by_label("Behaviours"))
    tab.enter(reports[600].behaviours[0])
    keys.press("Enter")
    tab.sees("Most alike")
    tab.check_accessible()

    go("Person", "Person look-up")
    for label, text in (("Person id", PERSON), ("Purpose", "review of case 12")):
        tab_to(tab, page.get_by_label(label))
        keys.insert_text(text)
    keys.press("Tab")
    keys.press("Enter")
    for words in ("within 730 days", "Base rate", "Reasons", "Limits"):
        tab.sees(words)
    tab.check_accessible()

    go("Model", "Model")
    tab.sees("Threshold (in use)")
    tab_to(tab, page.get_by_role("slider"))
    keys.press("End")
    expect(page.locator("body")).not_to_contain_text("(in use)")
    tab.check_accessible()


def test_the_printed_parts_of_a_score_add_up_to_the_printed_score(tab, filled):
    tab.sign_in(filled.link)
    for lead in filled.get("queue", limit=6)["leads"]:
        pair = {side: lead[side]["report_id"] for side in ("report", "candidate")}
        tab.visit("lead", " and ".join(pair.values()), **pair)
        cells = tab.page.locator(".waterfall td:last-child").all_inner_texts()
        *parts, total = (round(100 * float(cell.replace("−", "-"))) for cell in cells)
        assert len(parts) > 3
        assert sum(parts) == total == pytest.approx(100 * lead["scored"]["score"], abs=0.5)


def test_filters_narrow_the_queue_and_live_in_the_address(tab, filled):
    page = tab.page
    tab.sign_in(filled.link)
    rows, first = page.locator("a.opens"), filled.get("queue")["leads"][0]["report"]
    filters = {"area": first["details"]["area"], "behaviour": first["behaviours"][0]}
    page.get_by_label("Area").select_option(filters["area"])
    page.get_by_label("Behaviour").fill(filters["behaviour"])
    page.keyboard.press("Enter")
    expect(rows).to_have_count(len(filled.get("queue", **filters)["leads"]))
    page.get_by_label("Only leads in this part").check()
    expect(page).to_have_url(re.compile("west="))
    page.reload()
    expect(page.get_by_label("Area")).to_have_value(filters["area"])
    expect(rows.first).to_have_text(first["report_id"])
    page.get_by_label("From").fill("2100-01-01")
    tab.sees("No lead passes these filters")
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows).to_have_count(len(filled.get("queue")["leads"]))


def test_empty_loading_and_error_states_say_what_to_do(tab, embedded, model_folder):
    page = tab.page
    with running(embedded, model_folder) as console:
        tab.open(console.url)
        tab.sees("Open the link that caselink printed")
        tab.sign_in(console.link)
        tab.sees("caselink publish reports FILE")
        tab.check_accessible()
        tab.visit("series-list", "Series")
        tab.sees("Review the queue")
        tab.visit("search", "anything", text="anything")
        tab.sees("Try a shorter part")
        tab.visit("model", "Model")
        tab.sees("Publish some reports")
        tab.visit("model", "Model", kind="linkage", name="evaluation")
        tab.sees("Run caselink evaluate linkage")
        tab.visit("nowhere", "Not found")
        tab.check_accessible()
        assert tab.faults == []

        held = []
        page.route("**/api/report?*", lambda route: held.append(route))
        page.evaluate("location.hash = '#/report?id=none'")
        tab.sees("Loading. If this lasts, reload the page.")
        page.unroute_all()
        tab.sees("It was never published, or has been erased.")
    tab.sees("Check that caselink is still running.")
    page.goto("about:blank")
    tab.forgive(404, "net::ERR_")


def test_reports_in_metres_or_with_no_place_or_behaviours_read_well_without_labels(tab, embedded, tmp_path):
    reports = [
        Report(report_id=f"M{n}", occurred_from=f"2024-01-{n + 1:02}", x=400_000 + 90 * n, y=n * n * 40, behaviours=[])
        for n in range(30)
    ]
    train_linkage(reports).save(tmp_path / "model")
    nowhere = [Report(report_id=name, occurred_from="2024-02-01", behaviours=[]) for name in ("N1", "N2")]
    with running(embedded, tmp_path / "model") as console:
        console.load([*reports, *nowhere])
        tab.sign_in(console.link)
        tab.visit("lead", "M9 and M8", report="M9", candidate="M8")
        for words in ("its score only ranks", "Neither report records a behaviour", "Wed 10 Jan 2024"):
            tab.sees(words)
        later, earlier = (tab.page.locator(".map .pin", has_text=label).bounding_box() for label in "AB")
        assert (later["x"] - earlier["x"]) / (earlier["y"] - later["y"]) == pytest.approx(90 / 680, abs=0.02)
        tab.visit("lead", "N2 and N1", report="N2", candidate="N1")
        tab.sees("nothing to map")
        tab.visit("model", "Model")
        tab.sees("its scores only rank")
        tab.page.goto("about:blank")


def test_a_tile_server_and_a_base_map_are_used_when_set(tab, embedded, model_folder, reports, tmp_path):
    first = twin(reports[550], "first")
    street = {"type": "LineString", "coordinates": [[first.lon - 1, first.lat], [first.lon + 1, first.lat]]}
    streets = {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": street, "properties": {}}]}
    (tmp_path / "streets.json").write_text(json.dumps(streets), encoding="utf-8-sig")
    tiles, asked = f"127.0.0.1:{free_port()}", []
    tab.hosts.add(tiles)
    blank = {"content_type": "image/svg+xml", "body": '<svg xmlns="http://www.w3.org/2000/svg"/>'}
    tab.page.route(f"http://{tiles}/**", lambda route: (asked.append(route.request), route.fulfill(**blank)))
    settings = {"tile_url": f"http://{tiles}/{{z}}/{{x}}/{{y}}.png", "tile_credit": "<b>Our maps</b>"}
    with running(embedded, model_folder, base_map=tmp_path / "streets.json", **settings) as console:
        console.load([first])
        tab.sign_in(console.link)
        tab.visit("report", "Report first", id="first")
        tab.sees("<b>Our maps</b>")
        expect(tab.page.locator("img.leaflet-tile-loaded").first).to_be_attached()
        expect(tab.page.locator(".leaflet-base-pane canvas")).to_be_attached()
        assert not {"referer", "authorization"} & {
            name for one in asked for name, value in one.headers.items() if value
        }
        tab.page.goto("about:blank")


def test_another_site_cannot_use_an_oidc_session(tab, embedded, model_folder):
    page, port = tab.page, free_port()
    client = {"sign_in": "oidc", "oidc_client_id": CLIENT_ID, "oidc_client_secret": CLIENT_SECRET}
    address = {"port": port, "public_url": f"http://127.0.0.1:{port}"}
    with (
        Provider() as provider,
        running(embedded, model_folder, oidc_issuer=provider.url, **client, **address) as console,
    ):
        provider.claims = {"email": "analyst-1", "roles": ["caselink-person-lookup"]}
        tab.hosts.add(provider.url.removeprefix("http://"))
        tab.open(console.link)
        page.get_by_role("link", name="Sign in").click()
        tab.sees_heading("Person look-up")
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Person", "Model"])
        assert tab.faults == []

        # Another port of this host is the hardest case, since the browser sends the cookie from there.
        attempts = """async url => {
            const body = JSON.stringify({ person_id: "person-1", purpose: "from another site" });
            const post = { method: "POST", body, credentials: "include" };
            const tries = [
                fetch(`${url}session`, { credentials: "include" }),
                fetch(`${url}api/person`, { ...post, headers: { "Content-Type": "application/json" } }),
                fetch(`${url}api/person`, { ...post, mode: "no-cors" }),
            ];
            return (await Promise.allSettled(tries)).map(({ value }) => value?.status ?? 0);
        }"""
        page.goto(provider.url)
        assert page.evaluate(attempts, console.url) == [0, 0, 0]
        assert console.accesses() == []
        page.goto(console.url)
        assert page.evaluate(attempts, console.url)[:2] == [200, 200]

        page.get_by_role("button", name="Sign out").click()
        tab.sees_heading("Sign in")
        tab.forgive("CORS", "net::ERR_", 422)
