"""`start`, as a newcomer meets it: one command, and then only the page."""

import re

import pytest
from playwright.sync_api import expect

from .conftest import accept


def start(programs, *arguments):
    service = programs.serve("--no-browser", "--port", 0, *arguments, command=("start",))
    return service, service.process.stdout.readline().removeprefix("Open ").strip()


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_with_no_amplifier_the_simulator_leads_to_a_command_and_the_next_start_goes_straight_to_play(programs, visit):
    service, address = start(programs)
    page = visit(address)
    expect(page.locator("#reason")).to_contain_text("No EEG stream")
    press(page, "Use the simulator")
    expect(page.locator("#traces")).to_have_attribute("data-channels", re.compile("[1-9]"))
    press(page, "Go on")
    press(page, "Play SSVEP at once")
    accept(page)
    assert service.next("command")["label"] in service.do("status")["stimulus"]["targets"]
    expect(page.locator("#score")).to_have_text(re.compile("[1-9]"))
    assert service.do("status")["display"]["refresh_hz"] > 0
    page.goto(address.partition("start")[0])
    expect(page.locator("#model")).to_have_text("uncalibrated")
    expect(page.locator("#state")).to_contain_text("Running")
    page.goto("about:blank")
    service.end()

    service, address = start(programs, "--simulate")
    page.goto(address)
    expect(page).to_have_url(re.compile(r"/participant\?autoplay$"))
    assert service.do("status")["in_use"]["name"] == "uncalibrated.learned"


def test_a_board_shows_its_traces_under_the_name_that_is_given(programs, visit):
    pytest.importorskip("brainflow")
    service, address = start(programs, "--board", "synthetic")
    page = visit(address)
    page.get_by_label("Name or code").fill("p1")
    press(page, "Go on")
    expect(page.locator("#traces")).to_have_attribute("data-channels", "16")
    assert service.do("status")["participant"] == "p1"
    service.end()
