import asyncio
import http.client
import json
import os
import re
import shutil
from urllib.parse import urlsplit

import aiohttp
import pytest
from playwright.sync_api import expect, sync_playwright

BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        assert not os.environ.get("CI"), "CI needs Chromium"
        pytest.skip("no Chromium on PATH; install it, or set CHROMIUM")
    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS) as opened,
    ):
        yield opened


def start_console(programs, service):
    process = programs.start("console", "--port", 0, "--pub", service.pub, "--control", service.control)
    return re.search(r"http://\S+", process.stdout.readline())[0]


def test_a_visit_in_the_browser(programs, browser):
    (programs.folder / "calibration").mkdir()
    protocol = 'classes = ["left", "<b>x</b>"]\ntrials = 6\nready = 10\nfixation = 0.5\npause = 0.5'
    (programs.folder / "calibration" / "quick.toml").write_text(protocol)
    # So short a calibration may give a timid model, and this test is about the pages.
    (programs.folder / "eager.toml").write_text("[commands]\nthreshold = 0.5\nhysteresis = 0")
    amplifier = programs.simulate("--speed", "5")
    service = programs.serve("--config", "eager.toml")
    url, errors = start_console(programs, service), []
    operator, participant = browser.new_page(), browser.new_page()
    for page, address in ((operator, url), (participant, url + "participant")):
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or errors.append(request.url))
        page.goto(address)
    expect(operator.locator("#state")).to_contain_text("No model")
    expect(operator.locator("#head .electrode")).to_have_count(22)

    operator.get_by_label("Participant").fill("p1")
    operator.get_by_label("Protocol").select_option("quick")
    operator.get_by_role("button", name="Calibrate").press("Enter")
    participant.locator("#words", has_text="<b>x</b>").wait_for(timeout=60_000)
    expect(operator.locator("#verdict")).to_contain_text("of 12 trials")
    expect(operator.locator("#probabilities")).to_contain_text("<b>x</b>")
    expect(operator.locator("#commands")).to_contain_text("left")
    expect(participant.locator("#game .lane")).to_have_count(2)
    assert operator.locator("b").count() == participant.locator("b").count() == 0

    for name in ("p2", "p1"):
        service.do("participant", name=name)
        expect(operator.get_by_label("Participant")).to_have_value(name)

    amplifier.kill()
    expect(participant.locator("#trouble")).to_contain_text("No signal")
    programs.simulate("--fault", "flat:C3@0+999")
    expect(operator.locator("#electrodes")).to_contain_text("C3 flat")

    service.process.kill()
    expect(participant.locator("#trouble")).to_contain_text("Service lost")
    programs.serve("--participant", "p1", pub=service.pub, control=service.control)
    expect(operator.locator("#state")).to_contain_text("No model")
    operator.get_by_role("button", name="Load").click()
    expect(participant.locator("#feedback")).to_be_visible()
    operator.get_by_role("button", name="Pause").click()
    expect(participant.locator("#words")).to_have_text("Paused")
    assert not errors


def test_other_sites_are_refused_and_a_slow_tab_is_skipped(programs, model_path):
    programs.simulate("--speed", "10")
    service = programs.serve(model_path, "--no-record")
    address = urlsplit(url := start_console(programs, service)).netloc

    def status(path, **headers):
        connection = http.client.HTTPConnection(address, timeout=20)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    assert status("/ws", Origin=f"http://{address}", **upgrade) == 101
    assert status("/ws", Origin="http://elsewhere.example", **upgrade) == 403
    assert status("/ws", Origin="http://127.0.0.1:1", **upgrade) == 403
    assert status("/", Host="elsewhere.example") == 403
    assert status("/../server.py") == 404

    async def read_late():
        async with aiohttp.ClientSession() as session, session.ws_connect(url + "ws") as socket:
            first = service.next("decision")["seq"]
            service.next("decision", lambda decision: decision["seq"] > first + 300)
            await socket.send_str("more")
            return first, [line for line in (await socket.receive_str()).splitlines() if line.startswith("decision")]

    first, (only,) = asyncio.run(read_late())
    assert json.loads(only.partition(" ")[2])["seq"] > first + 100
