from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from scripts.servers.programs import program
from tests.console.browser.tab import Tab

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=90_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS) as one,
    ):
        yield one


@pytest.fixture
def tab(browser: Browser) -> Iterator[Tab]:
    """A laptop's window. The test fails on any console error, uncaught exception or request to another host."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(90_000)
        opened = Tab(context.new_page())
        yield opened
        assert opened.faults == []
