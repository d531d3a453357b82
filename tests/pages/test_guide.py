"""`start`, as a newcomer meets it: one command, and then only the page."""

import re

import pytest
from playwright.sync_api import expect

from .conftest import accept, leave, press


def start(programs, *arguments):
    service = programs.serve("--no-browser", "--port", 0, *arguments, command=("start",))
    return service, service.process.stdout.readline().removeprefix("Open ").strip()


def test_the_page_alone_leads_a_simulated_person_to_a_command(programs, visit):
    service, address = start(programs, "--simulate")
    page = visit(address, hz="real")
    press(page, "Go on")
    press(page, "Play SSVEP at once")
    accept(page)
    expect(page.locator("#score")).to_have_text(re.compile("Stars [1-9]"))
    assert service.do("status")["display"]["refresh_hz"] > 0
    leave(page, "about:blank")
    service.end()
    assert (programs.folder / "calibration" / "simulated" / "uncalibrated.learned.npz").is_file()


def test_with_no_amplifier_the_simulator_is_offered_and_with_a_model_play_begins_at_once(service, url, visit):
    service.set(state="waiting", reason="No EEG stream was found.")
    page = visit(url + "start?then=play")
    expect(page.locator("#reason")).to_contain_text("No EEG stream")
    press(page, "Use the simulator")
    service.wait_for("simulate")
    service.set(state="running", reason=None, signal={"state": "ok"})
    expect(page).to_have_url(url + "participant")


def test_a_board_shows_its_traces_under_the_name_that_is_given(programs, visit):
    pytest.importorskip("brainflow")
    service, address = start(programs, "--board", "synthetic")
    page = visit(address)
    page.get_by_label("Name or code").fill("p1")
    press(page, "Go on")
    expect(page.locator("#traces")).to_have_attribute("data-channels", "16")
    assert service.do("status")["participant"] == "p1"
    service.end()


def test_on_the_way_to_the_communicator_only_selections_are_offered(service, url, visit):
    def offer(title, stimulus, warning=None):
        needs = {"needs_calibration": True, "seconds": 30, "targets": {}}
        return {"title": title, "protocol": title.lower(), "stimulus": stimulus, "warning": warning, **needs}

    offers = [offer("c-VEP", "codes", "It needs Oz."), offer("SSVEP", "flicker"), offer("P300", "flashes")]
    service.replies["paradigms"] = {"paradigms": offers}
    service.set(signal={"state": "ok"})  # An imagery model is running, which the communicator cannot use.
    page = visit(url + "start?then=talk")
    expect(page.locator("#steps > li").last).to_have_text("5. Talk")
    press(page, "Go on")
    expect(page.locator("#paradigms h3")).to_have_text(["P300", "c-VEP"])
    expect(page.locator("#paradigms button")).to_have_count(1)
    press(page, "Calibrate P300")
    service.wait_for("calibrate", protocol="p300", needs_screen=True)
    expect(page).to_have_url(url + "participant?then=talk")


def test_the_guide_renames_a_boards_channels_and_explains_its_terms(service, url, visit):
    channels = [{"name": "Fp1", "eeg": True}, {"name": "C3", "eeg": True}, {"name": "AUX", "eeg": False}]
    service.replies["channels"] = {"channels": channels, "assumed": True}
    offer = {"protocol": "any", "needs_calibration": True, "seconds": 420}
    ssvep = offer | {"title": "SSVEP", "stimulus": "flicker", "targets": {str(hz): hz for hz in range(8, 20)}}
    imagery = offer | {"title": "Motor imagery", "stimulus": None, "has_starter": True}
    service.replies["paradigms"] = {"paradigms": [ssvep, offer | {"title": "c-VEP", "stimulus": "codes"}, imagery]}
    service.set(signal={"state": "ok"}, state="idle")
    page = visit(url + "start")
    expect(page.locator("#fit")).to_contain_text("hum from the power supply")
    page.get_by_label("Channel 1").fill(" Oz")
    page.get_by_label("Channel 3, not EEG").fill("POz")
    press(page, "Use these names")
    service.wait_for("rename", names={"Fp1": "Oz", "AUX": "POz"})
    press(page, "Go on")
    expect(page.locator("#choose")).to_contain_text(re.compile("one of 12 targets.*7 minutes.*code-modulated"))
    press(page, "Try it at once")
    service.wait_for("load", name="starter")
    expect(page).to_have_url(url + "participant")
