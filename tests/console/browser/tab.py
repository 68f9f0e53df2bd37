"""A browser tab that notes whatever goes wrong in it."""

from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Page, Request, expect

from tests.console.running import ANALYST

AXE = Path(__file__).parents[1] / "vendor" / "axe-core" / "axe.min.js"


class Tab:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.faults: list[str] = []
        self.hosts: set[str] = set()
        """Those that the page may call."""
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", self._check)

    def open(self, link: str) -> None:
        self.hosts.add(urlsplit(link).netloc)
        self.page.goto(link)

    def sign_in(self, link: str, name: str = ANALYST) -> None:
        """As an analyst does, from the printed link and by keyboard."""
        self.open(link)
        expect(self.page.get_by_label("Your name")).to_be_focused()
        self.page.keyboard.press("Control+a")
        self.enter(name)
        self.sees_heading("Queue")

    def enter(self, text: str) -> None:
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def visit(self, name: str, heading: str, /, **params: str) -> None:
        self.page.evaluate("address => { location.hash = address }", f"#/{name}?{urlencode(params)}")
        self.sees_heading(heading)

    def sees_heading(self, text: str) -> None:
        expect(self.page.locator("h1")).to_contain_text(text)

    def sees(self, text: str) -> None:
        expect(self.page.locator("body")).to_contain_text(text)

    def forgive(self, *statuses: int | str) -> None:
        """Takes back the errors that Chromium logs for refusals which the test brought about."""
        assert self.faults
        self.faults[:] = [fault for fault in self.faults if not any(str(status) in fault for status in statuses)]

    def check_accessible(self) -> None:
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text(encoding="utf-8"))
        found = self.page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] != "minor"] == [], self.page.url

    def _check(self, request: Request) -> None:
        if not request.url.startswith("data:") and urlsplit(request.url).netloc not in self.hosts:
            self.faults.append(f"outside request: {request.url}")
