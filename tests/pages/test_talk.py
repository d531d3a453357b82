"""The communicator's page."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from processes import wait_for
from scripted import ScriptedService

from .conftest import accept, drive, markers

STIMULI = {
    "codes": {"kind": "codes", "grid": [["A", "B"]], "seconds": 600},
    "flashes": {"kind": "flashes", "grid": [["A", "B"]], "flash": 0.1, "gap": 0.05, "limit": 5000},
}
VOICES = """(voices) => { window.spoken = [];
    window.SpeechSynthesisUtterance = function (text) { this.text = text };
    speechSynthesis.getVoices = () => voices;
    speechSynthesis.speak = (each) => spoken.push([each.text, each.lang]) }"""


def serve(service, folder, participant="p1", **status):
    service.replies["list"] |= {"participant": participant, "folder": str(folder / participant)}
    service.set(participant=participant, **status)


def begin(page):
    page.get_by_role("button", name="Start").click()
    accept(page, start=False)


def select(service, page, *names):
    """Answer the page's next selection with each name in turn, once that selection has lit it."""
    for name in names:

        def lit(name=name):
            drive(page, 30)
            sent = markers(service)
            shown = sent[sent.index("select") :] if "select" in sent else []
            return any(name in each.partition(":")[2].split(",") for each in shown)

        wait_for(lit, f"{name} to be lit")
        with page.expect_response("**/talk/choose"):
            service.command(name)
        service.requests.clear()


def text_is(page, text):
    wait_for(lambda: page.locator("#line").text_content() == text, f"the text {text!r}")


@pytest.mark.parametrize("kind", STIMULI)
def test_a_sentence_outlasts_a_correction_a_sleep_a_killed_service_and_a_reload(service, url, visit, tmp_path, kind):
    serve(service, tmp_path, stimulus=STIMULI[kind])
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
    expect(page.locator("#banner")).to_contain_text("Service lost")
    assert not any(drive(page, 20, "document.querySelectorAll('.lit').length")[1])
    with ScriptedService(service.pub, service.control, stimulus=STIMULI[kind]) as restarted:
        serve(restarted, tmp_path)
        select(restarted, page, "H", "HIS")
        text_is(page, "I AM HIS ")
        page.reload()
        begin(page)
        text_is(page, "I AM HIS ")
        assert (tmp_path / "p1" / "talk" / "text.txt").read_text() == "I AM HIS "

        serve(restarted, tmp_path, "p2")
        expect(page.locator("#title")).to_have_text("Communicator for p2")
        assert page.locator("#line").text_content() == ""


def test_it_falls_asleep_by_itself_when_nothing_is_chosen_even_with_a_bad_signal(service, url, visit, tmp_path):
    serve(service, tmp_path, stimulus=STIMULI["codes"] | {"seconds": 21}, signal={"state": "bad_signal"})
    begin(page := visit(url + "talk", hz=60))
    wait_for(lambda: page.locator(".cell").count() == 1 or not drive(page, [30] * 10), "it to sleep")


def test_a_carer_tries_a_board_with_the_keyboard_and_no_model(service, url, visit, tmp_path):
    serve(service, tmp_path, state="idle")
    page = visit(url + "talk")
    page.evaluate(VOICES, [{"lang": "en-GB", "localService": False}])
    expect(page.locator("#note")).to_contain_text('No voice for the language "en"')
    page.evaluate(VOICES, [{"lang": "en-GB", "localService": False}, {"lang": "en-US", "localService": True}])
    page.get_by_role("button", name="Try with the keyboard").click()
    page.evaluate("() => { const later = setTimeout; window.setTimeout = (act, ms) => later(act, ms / 10) }")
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
    expect(page.locator(".cell")).to_have_text(["a", "<b>"])
    assert not markers(service)


def test_a_choice_from_an_old_view_or_another_site_changes_nothing(service, url, tmp_path):
    def post(fields, **headers):
        return json.load(urlopen(Request(url + "talk/choose", json.dumps(fields).encode(), headers)))

    serve(service, tmp_path)
    turn = json.load(urlopen(url + "talk/view"))["turn"]
    for fields, headers in (({"turn": turn, "item": "A"}, {"Origin": "http://localhost:1"}), ({"item": 3}, {})):
        with pytest.raises(HTTPError):
            post(fields, **headers)
    assert [post({"turn": turn, "item": "B"})["text"] for _ in range(2)] == ["B", "B"]
