"""One browser, and a few tabs, for all the tests of the pages."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import ScriptedService, console_of
from tools import BROWSER_FLAGS, chromium

SMALL = {"width": 640, "height": 480}  # Frames are drawn in software.
# With #N in a page's address, its frames come as usual but their timestamps run N times as fast.
HURRY = """if (location.hash) {
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (draw) => request((ms) => draw(location.hash.slice(1) * ms));
}"""


@pytest.fixture(scope="package")
def context():
    expect.set_options(timeout=60_000)
    path = chromium()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS) as opened,
    ):
        (shared := opened.new_context(viewport=SMALL)).add_init_script(HURRY)
        yield shared


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """A web server of someone else's: its `origin`, and the `folder` that it serves."""
    folder = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        server.origin, server.folder = f"http://127.0.0.1:{server.server_address[1]}", folder
        yield server
        server.shutdown()


@pytest.fixture
def service():
    with ScriptedService() as scripted:
        yield scripted


@pytest.fixture
def url(service):
    with console_of(service) as address:
        yield address


@pytest.fixture
def visit(context, site):
    """Opens a page. A script's error, or a request to anywhere but this machine, fails the test."""
    errors, used = [], []
    listeners = {
        "weberror": lambda event: errors.append(event.error.stack),
        "request": lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:", "file:")) or errors.append(sent.url),
    }

    def open_page(address, hurry=None):
        used.append(page := next((page for page in context.pages if page not in used), None) or context.new_page())
        page.goto(address + (f"#{hurry}" if hurry else ""))
        page.bring_to_front()  # Behind another tab it would get a frame a second.
        return page

    for event, listener in listeners.items():
        context.on(event, listener)
    yield open_page
    for page in used:
        if page in context.pages:
            page.goto(site.origin)  # Parked on the same host, a tab keeps its process, which is what costs.
            page.set_viewport_size(SMALL)
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert not errors
