"""The communicator's page."""

import json
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from processes import wait_for
from scripted import ScriptedService, console_of

from realtime_spd.apps.console import talk

from .conftest import accept, drive, markers, press
from .test_participant import CUT, SMALLEST_TEXT

STIMULI = {
    "codes": {"kind": "codes", "grid": [["A", "B"]], "seconds": 600},
    "flashes": {"kind": "flashes", "grid": [["A", "B"]], "flash": 0.1, "gap": 0.05, "limit": 5000},
}
VOICES = """(voices) => { window.spoken = [];
    window.SpeechSynthesisUtterance = function (text) { this.text = text };
    speechSynthesis.getVoices = () => voices;
    speechSynthesis.speak = (each) => spoken.push([each.text, each.lang]) }"""


def begin(page):
    page.get_by_role("button", name="Start").click()
    accept(page, start=False)


def select(service, page, *names):
    """Answer the page's next selection with each name in turn, once that selection has lit it."""
    for name in names:

        def lit(name=name):
            drive(page, [3] * 15)
            sent = markers(service)
            shown = sent[sent.index("select") :] if "select" in sent else []
            return any(name in each.partition(":")[2].split(",") for each in shown)

        wait_for(lit, f"{name} to be lit")
        with page.expect_response("**/talk/choose"):
            service.command(name)
        service.requests.clear()


def text_is(page, text):
    wait_for(lambda: page.locator("#line").text_content() == text, f"the text {text!r}")


def test_a_sentence_outlasts_a_correction_a_sleep_a_killed_service_and_a_reload(service, url, visit, tmp_path):
    service.seat(tmp_path, stimulus=STIMULI["flashes"])
    page = visit(url + "talk", hz=60)
    expect(page.locator("#message")).to_contain_text("not a medical device")
    begin(page)
    wait_for(lambda: len(markers(service)) > 2 or not drive(page, 30), "a selection")
    assert markers(service)[0] == "select" and "Delete=0.06" in markers(service)[1]
    select(service, page, "I", "Space", "A", "N", "Delete", "M", "Space", "Sleep")
    for step in (1, 2, 3):
        expect(page.locator(f"[data-item='wake {step}']")).to_be_visible()
        expect(page.locator(".cell")).to_have_count(1)
        select(service, page, f"wake {step}")

    service.die()
    expect(page.locator("#banner")).to_have_text("The program has stopped. Start it again, and this page will go on.")
    assert not any(drive(page, 20, "document.querySelectorAll('.lit').length")[1])
    with ScriptedService(service.pub, service.control, stimulus=STIMULI["codes"]) as restarted:
        restarted.seat(tmp_path)
        select(restarted, page, "H", "HIS")
        text_is(page, "I AM HIS ")
        page.reload()
        select(restarted, page, "A")
        text_is(page, "I AM HIS A")
        assert restarted.wait_for("marks")["private"] and not restarted.asked("marks", private=False)
        assert (tmp_path / "p1" / "talk" / "text.txt").read_text() == "I AM HIS A"

        restarted.seat(tmp_path, "p2")
        expect(page.locator("#title")).to_have_text("Communicator for p2")
        assert page.locator("#line").text_content() == ""


def test_it_falls_asleep_by_itself_when_nothing_is_chosen_even_with_a_bad_signal_and_the_text_stays(
    service, url, visit, tmp_path
):
    service.seat(tmp_path, stimulus=STIMULI["codes"] | {"seconds": 21}, signal={"state": "bad_signal"})
    begin(page := visit(url + "talk", hz=60))
    select(service, page, "W", "More", "Pain", "Call")
    wait_for(lambda: page.locator(".cell").count() == 1 or not drive(page, [30] * 10), "it to sleep")
    expect(page.locator("#line")).to_be_in_viewport(ratio=1)
    assert page.locator("#line").inner_text() == "W"
    for words in ("I am in pain.", "follow the sun"):
        expect(page.get_by_text(words)).to_be_in_viewport()


def test_a_carer_tries_a_board_with_the_keyboard_and_no_model(service, url, visit, tmp_path):
    service.seat(tmp_path, state="idle")
    page = visit(url + "talk")
    page.evaluate(VOICES, [{"lang": "en-GB", "localService": False}])
    expect(page.locator("#note")).to_contain_text('No voice for the language "en"')
    local = [{"name": code, "lang": code, "localService": True} for code in ("en-AU", "en-US")]
    page.evaluate(VOICES, [{"lang": "en-GB", "localService": False}, *local])
    with page.expect_response("**/talk/adjust"):
        page.get_by_label("Voice").select_option("en-US")
    wait_for(lambda: press(page, "Test the voice") or page.evaluate("spoken.pop()") == ["1, 2, 3", "en-US"], "a test")
    page.get_by_role("button", name="Try with the keyboard").click()
    page.evaluate("() => { const later = setTimeout; window.setTimeout = (act, ms) => later(act, ms / 10) }")
    page.locator("#sheet").click()  # It takes the focus, and must not take the keys.
    page.keyboard.type("hi uz")
    for key in ("Backspace", "s", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    wait_for(lambda: page.evaluate("spoken") == [["hi us", "en-US"]], "the speech")
    page.locator("[data-item=Call]").click()
    page.get_by_role("alert").filter(has_text="Calling").click()
    expect(page.locator("#calling")).to_be_hidden()

    (board := tmp_path / "p1" / "talk" / "boards" / "en" / "letters.txt").write_text("a | <b>\n{spek}")
    expect(page.locator("#banner")).to_contain_text("letters.txt, line 2: There is no action {spek}")
    board.write_text("a | <b>")
    expect(page.locator(".cell")).to_have_text(["a", "<b>", "Call"])
    assert not markers(service)


def test_a_choice_from_an_old_view_or_another_site_changes_nothing(service, url, tmp_path):
    def post(fields, **headers):
        return json.load(urlopen(Request(url + "talk/choose", json.dumps(fields).encode(), headers)))

    service.seat(tmp_path)
    turn = json.load(urlopen(url + "talk/view"))["turn"]
    for fields, headers in (({"turn": turn, "item": "A"}, {"Origin": "http://localhost:1"}), ({"item": 3}, {})):
        with pytest.raises(HTTPError):
            post(fields, **headers)
    assert [post({"turn": turn, "item": "B"})["text"] for _ in range(2)] == ["B", "B"]


def test_a_call_sounds_with_no_page_and_a_carer_ends_it_while_the_program_is_down(service, visit, tmp_path, chimes):
    def is_calling():
        return json.loads((tmp_path / "p1" / "talk" / "state.json").read_text())["calling"]

    def call():
        page.locator("[data-item=Call]").click()
        expect(page.locator("#calling")).to_be_visible()

    service.seat(tmp_path)
    with console_of(service) as url:
        press(page := visit(url + "talk"), "Try with the keyboard")
        call()
        page.goto("about:blank")
        chimes.clear()
        wait_for(lambda: chimes, "the console's own chime")
        service.die()
        page.goto(url + "talk")
        page.get_by_text("Press to stop").click()
        wait_for(lambda: not is_calling(), "the call to end with no service")
        press(page, "Try with the keyboard")
        call()
    page.get_by_text("Press to stop").click()
    expect(page.locator("#calling")).to_be_hidden()
    with ScriptedService() as restarted:
        restarted.seat(tmp_path)
        with console_of(restarted, port=urlsplit(url).port):
            wait_for(lambda: not is_calling(), "the console to be told")


def test_a_tab_that_draws_no_frames_stops_chiming_when_the_call_is_ended_elsewhere(service, url, visit, tmp_path):
    service.seat(tmp_path)
    press(page := visit(url + "talk"), "Try with the keyboard")
    page.evaluate("""async () => Object.defineProperty((await import("/pages/talk/alarm.js")).Alarm.prototype,
        "ringing", { set: (on) => (window.ringing = on) }) && null""")
    page.locator("[data-item=Call]").click()
    wait_for(lambda: page.evaluate("window.ringing"), "the chime")
    page.evaluate("() => new Promise((stopped) => (window.requestAnimationFrame = () => stopped()))")
    urlopen(url + "talk/adjust", b'{"calling": false}').close()
    wait_for(lambda: not page.evaluate("window.ringing"), "the chime to end")


def test_a_chime_that_fails_is_reported_and_tried_again(service, url, tmp_path, monkeypatch):
    def fail():
        raise RuntimeError("no sound device")

    def why_silent():
        return json.load(urlopen(url + "talk/view"))["why_silent"]

    service.seat(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(talk, "chime", fail)
        urlopen(url + "talk/adjust", b'{"calling": true}').close()
        wait_for(lambda: "no sound device" in (why_silent() or ""), "the failure to be reported")
    wait_for(lambda: not why_silent(), "a chime that works")


def test_consent_leads_a_new_tab_past_the_guide_and_ends_with_the_stop_key(service, url, visit, tmp_path):
    service.seat(tmp_path, stimulus=STIMULI["codes"], signal={"state": "degraded"})
    begin(page := visit(url + "talk"))
    page.goto(url + "start?then=talk")
    expect(page.get_by_role("button", name="Stop (Esc)")).to_be_visible()
    page.locator("[data-item=W]").click()
    text_is(page, "W")
    page.keyboard.press("Escape")
    page.reload()
    expect(page.get_by_role("button", name="Start")).to_be_enabled()
    expect(page.locator("#line")).to_be_in_viewport()
    assert page.locator("#stage").is_hidden()


def test_the_next_unnamed_person_finds_nothing_of_the_last(service, url, visit, tmp_path):
    service.seat(tmp_path, "anonymous", stimulus=STIMULI["codes"])
    begin(page := visit(url + "talk", hz=60))
    page.get_by_label("Contrast").fill("100")
    select(service, page, "Z", "Q", "Speak")
    service.seat(tmp_path, "anonymous")
    expect(page.locator("#files")).to_contain_text("Nothing that is written is kept")
    expect(page.locator("#message")).to_be_visible()
    assert json.load(urlopen(url + "talk/text"))["text"] == page.locator("#line").text_content() == ""
    assert page.get_by_label("Contrast").input_value() == "50"
    assert not any("ZQ" in path.read_text() for path in tmp_path.rglob("*.*"))


def test_on_a_phone_words_are_readable_and_a_long_text_never_loses_its_beginning_unmarked(
    service, url, visit, tmp_path
):
    def shows(text):
        (tmp_path / "p1" / "talk" / "text.txt").write_text(text)
        page.locator("[data-item=Speak]").click()
        text_is(page, text)
        return page.evaluate("sheet.scrollHeight <= sheet.clientHeight + 1"), page.locator("#earlier").is_visible()

    service.seat(tmp_path)
    (page := visit(url + "talk")).set_viewport_size({"width": 390, "height": 844})
    press(page, "Try with the keyboard")
    expect(page.locator(".cell.word")).to_have_count(7)
    assert page.evaluate(SMALLEST_TEXT) >= 16 and page.evaluate(CUT, ".cell") == []
    sentence = "PLEASE DO NOT GIVE ME THE MEDICINE THAT I HAD YESTERDAY."
    assert shows(sentence) == (True, False) and shows(sentence * 9) == (False, True)
