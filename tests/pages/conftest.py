"""One browser for all the tests of the pages."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import ScriptedService, console_of
from tools import BROWSER_FLAGS, chromium


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=BROWSER_FLAGS) as opened,
    ):
        yield opened


@pytest.fixture(scope="package")
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as shared:
        yield shared


@pytest.fixture
def service():
    with ScriptedService() as scripted:
        yield scripted


@pytest.fixture
def url(service):
    with console_of(service) as address:
        yield address


@pytest.fixture
def visit(context):
    """Opens a page. A script's error, or a request to anywhere but this machine, fails the test."""
    errors = []

    def open_page(address, hurry=1):
        page = stack.enter_context(context.new_page())
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on(
            "request",
            lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:", "file:")) or errors.append(sent.url),
        )
        if hurry != 1:  # Frames come as usual, but their timestamps run fast.
            faster = f"(draw) => request((ms) => draw({hurry} * ms))"
            page.add_init_script(f"const request = requestAnimationFrame; window.requestAnimationFrame = {faster}")
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield open_page
    assert not errors
