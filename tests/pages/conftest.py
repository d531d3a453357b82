"""One browser, and a few tabs, for all the tests of the pages."""

import os
import threading
import time
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import Error, expect, sync_playwright
from scripted import ScriptedService, console_of
from tools import BROWSER_FLAGS, chromium

from realtime_spd.apps.console import talk

PATIENCE_MS = int(os.environ.get("PAGE_TIMEOUT_MS", 60_000))
SMALL = {"width": 640, "height": 480}  # Frames are drawn in software.
FIREFOX_NOTES = ("favicon.ico", "establish a connection")  # It reports these as errors, and no script made them.
# Drawing is what these tests cost, so a page gets only ten real frames a second, unless its tab was opened at #real.
# With #N its screen has N frames a second by their timestamps, however fast the machine is. `drive(gaps, look)` then
# draws frames at once, so many refreshes apart, and gives what `look` saw after each. With #N,clock its time also
# stands still, at `clockMs`.
FRAMES = """if (location.hash === "#real") name = location.origin;  // A tab keeps its name from page to page.
if (name !== location.origin) {
  const waiting = [], drawAll = (ms) => waiting.splice(0).forEach((draw) => draw(ms));
  let ms = performance.now();
  window.refreshHz = parseFloat(location.hash.slice(1));
  if (location.hash.endsWith("clock")) performance.now = () => window.clockMs ?? 0;
  window.requestAnimationFrame = (draw) => waiting.push(draw);
  window.drive = (gaps, look = () => null) => gaps.map((gap) => {
    drawAll((ms += (1000 * gap) / refreshHz));
    return [ms / 1000, look()];
  });
  setInterval(() => (refreshHz ? drive([1]) : drawAll(performance.now())), 100);
}"""


def drive(page, gaps, look="null"):
    """Draw frames, and give their times in seconds and the value of the expression `look` after each."""
    gaps = [1] * gaps if isinstance(gaps, int) else gaps
    times, seen = zip(*page.evaluate(f"(gaps) => drive(gaps, () => {look})", gaps), strict=True)
    return np.array(times), list(seen)


def accept(page, start=True):
    """Accept the warning, and go past the instruction that follows it."""
    page.get_by_role("button", name="I understand").click()
    if start:
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#stage")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name).click()


def marked(service):
    """The markers that a scripted service has had in batches, each as (text, time)."""
    return [(each["marker"], each["time"]) for request in service.asked("marks") for each in request["markers"]]


def markers(service):
    return [text for text, _ in marked(service)]


def leave(page, address):
    """Go to the address, even if the page is about to go somewhere by itself, which interrupts the attempt."""
    for _ in range(3):
        try:
            return page.goto(address)
        except Error as error:
            if not any(words in error.message for words in ("interrupted by another navigation", "ABORTED")):
                raise
    return page.goto(address)


def launch(playwright):
    """Chromium, or the ordinary Firefox whose path is in FIREFOX."""
    if path := os.environ.get("FIREFOX"):
        return playwright.firefox.launch(channel="moz-firefox", executable_path=path)
    return playwright.chromium.launch(executable_path=chromium(), args=[*BROWSER_FLAGS, "--single-process"])


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def context(playwright):
    expect.set_options(timeout=PATIENCE_MS)
    with launch(playwright) as opened:
        (shared := opened.new_context(viewport=SMALL)).add_init_script(FRAMES)
        shared.set_default_timeout(PATIENCE_MS)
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


@pytest.fixture(autouse=True)
def chimes(monkeypatch):
    """The times at which a console in this process would have sounded a call."""
    sounded = []
    monkeypatch.setattr(talk, "why_silent", lambda: None)
    monkeypatch.setattr(talk, "chime", lambda: sounded.append(time.monotonic()))
    return sounded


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
    """Opens a page. A script's error fails the test, and so does an example's request to anywhere but this machine.

    The console's own pages cannot make one, by their security policy, and watching requests is costly.
    """
    errors, used = [], []

    def note_error(event):
        errors.append(event.error.stack or event.error.message)

    def note_request(sent):
        if not sent.url.startswith(("http://127.0.0.1:", "data:", "file:")):
            errors.append(sent.url)

    def open_page(address, hz=None, clock=False):
        used.append(page := next((page for page in context.pages if page not in used), None) or context.new_page())
        if address.startswith((site.origin, "file:")):
            page.on("request", note_request)
            listening.callback(page.remove_listener, "request", note_request)
        page.goto(address + (f"#{hz}" if hz else "") + (",clock" if clock else ""))
        page.bring_to_front()  # Behind another tab it would get a frame a second.
        return page

    with ExitStack() as listening:
        context.on("weberror", note_error)
        listening.callback(context.remove_listener, "weberror", note_error)
        yield open_page
    for page in used:
        if page in context.pages:
            leave(page, site.origin)  # Parked on the same host, a tab keeps its process, which is what costs.
            page.set_viewport_size(SMALL)
    assert not [error for error in errors if not any(note in error for note in FIREFOX_NOTES)]
