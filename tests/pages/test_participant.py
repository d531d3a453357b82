import re

import pytest
from playwright.sync_api import expect
from scripted import ScriptedService

from .conftest import accept, drive

CHANCE = {"above_chance": False, "accuracy": 0.5, "trial_accuracy": 0.5, "chance_bound": 0.7, "trials": 8, "text": ""}
EVEN = {"left": 0.5, "right": 0.5}
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility())
    .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((each) => parseFloat(getComputedStyle(each).fontSize)))"""
FONT_SIZE = "(each) => parseFloat(getComputedStyle(each).fontSize)"
CUT = """(selector) => [...document.querySelectorAll(selector)]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.textContent)"""
OUTSIDE = """() => [...document.querySelectorAll("body *")].filter((each) => {
    const box = each.getBoundingClientRect();
    return each.checkVisibility() && Math.min(box.left, box.top, innerWidth - box.right, innerHeight - box.bottom) < -1;
}).map((each) => each.outerHTML.slice(0, 60))"""


def score(trial, hit):
    totals = {"block": 1, "block_hits": 1, "block_trials": trial, "block_done": False}
    return {"trial": trial, "total": 4, "class": "left", "hit": hit, "accuracy": 0.8} | totals


@pytest.fixture
def page(url, visit):
    opened = visit(url + "participant")
    expect(opened.locator("#title")).to_have_text("Ready to try it?")
    return opened


def test_each_part_has_an_instruction_and_waits_for_a_start(service, url, visit):
    service.cue("ready", instruction="Imagine squeezing <b>a ball</b>.")
    service.set(calibration={"state": "cueing", "awaits_start": True})
    page = visit(url + "participant")
    service.send(
        "cue", phase="ready", duration=5, trial=0, total=4, instruction="Imagine <b>it</b>.", **{"class": None}
    )
    expect(page.locator("#text")).to_have_text("Imagine <b>it</b>.")
    page.reload()
    expect(page.locator("#text")).to_have_text("Imagine <b>it</b>.")
    page.keyboard.press("Space")
    service.wait_for("start")

    service.cue("cue", "left", instruction="Imagine squeezing your left hand.")
    expect(page.locator("#prompt")).to_have_text("←leftImagine squeezing your left hand.")
    expect(page.locator("#bar")).to_be_hidden()
    service.cue("cue", "rest", instruction="Look around as you would in play.")
    expect(page.locator("#prompt")).to_have_text("○restLook around as you would in play.")

    service.decide(EVEN)
    service.set(state="running", in_use={"name": "new", "verdict": CHANCE}, calibration={"state": "done"})
    expect(page.locator("#note")).to_contain_text("no clear pattern")
    service.set(in_use={"name": "new", "verdict": CHANCE | {"above_chance": True, "trusted": False}})
    expect(page.locator("#note")).to_contain_text("found a pattern, but")
    expect(page.locator("#text")).to_contain_text("A star falls")
    expect(page.locator("#game")).to_be_hidden()
    visit(url).get_by_role("button", name="Begin play").click()
    expect(page.locator("#game")).to_be_visible()


def test_a_feedback_trial_has_a_bar_that_follows_the_cued_class_and_a_score(service, page):
    service.cue("imagery", "left", feedback=True)
    for share in (0.8, 0.3):
        service.decide({"left": share, "right": 1 - share})
        expect(page.locator("#bar")).to_have_attribute("aria-valuenow", f"{100 * share:.0f}")
    service.decide(state="bad_signal")
    expect(page.locator("#banner")).to_contain_text("The signal is noisy")
    expect(page.locator("#bar")).to_have_attribute("aria-valuenow", "0")
    expect(page.locator("#trouble")).to_be_hidden()  # The trial counts, so its cue must stay in sight.
    service.cue("pause")
    blocks = [{"block": 1, "hits": [True], "done": False}]
    service.set(calibration={"state": "cueing", "score": score(1, True), "blocks": blocks})
    expect(page.locator("#prompt")).to_have_text("✓ Hit: 80% of the time on leftBlock 1: 1 of 1 so far")
    service.set(
        state="running", calibration={"state": "done", "blocks": [blocks[0] | {"hits": [True, False], "done": True}]}
    )
    page.reload()
    expect(page.locator("#note")).to_have_text("Block 1: 1 of 2")


def test_a_dying_electrode_a_pause_and_a_calibration_that_ends_badly_are_each_said(service, page):
    service.set(model=None, classes=[])
    service.cue("cue", "left")
    electrodes = [{"name": "C3", "amplitude": 0, "mains": 0, "fault": "flat"}]
    service.repeat("monitor", {"electrodes": electrodes, "window": None, "centroids": {}})
    expect(page.locator("#banner")).to_contain_text("Poor contact at C3")

    service.set(state="paused", paused=True)
    expect(page.locator("#message.paused")).to_contain_text("nothing to do")
    expect(page.locator("#sign")).to_be_hidden()

    for state, words in (("failed", "could not be finished"), ("cancelled", "was cancelled")):
        service.set(state="idle", paused=False, calibration={"state": state})
        expect(page.locator("#note")).to_contain_text(words)


def test_a_cue_outlasts_neither_its_time_nor_its_service(service, page):
    service.cue("cue", "left", duration=0.5)
    expect(page.locator("#words")).to_have_text("left")
    expect(page.locator("#words")).to_have_text("")

    service.cue("cue", "right")
    expect(page.locator("#words")).to_have_text("right")
    service.die()
    expect(page.locator("#trouble")).to_contain_text("The program has stopped. Start it again")
    expect(page.locator("#words")).to_be_hidden()
    with ScriptedService(service.pub, service.control, state="calibrating", calibration={"state": "cueing"}):
        expect(page.locator("#title")).to_have_text("Get ready")
        page.reload()
        expect(page.locator("#title")).to_have_text("Get ready")


def test_lanes_follow_meaning_and_the_score_is_one_participants(service, url, visit):
    classes = ["RightHand", "rest", "feet", "left_hand"]
    service.set(classes=classes)
    service.decide(dict.fromkeys(classes, 0.25))
    page = visit(url + "participant", hz=60)
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".lane")).to_have_text(["left_hand", "feet", "RightHand"])
    service.wait_for("mark", marker="trying")
    wanted = page.locator("#task").text_content().removeprefix("Imagine: ")
    service.command("RightHand")
    service.wait_for("mark", marker=f"meant:{wanted}")
    expect(page.locator(".basket")).to_have_attribute("style", re.compile(r"left: 83\."))
    drive(page, [60] * 50)
    expect(page.locator("#score")).to_have_text(re.compile(r"of ([5-9]|\d\d+)$"))

    service.set(participant="p2")
    expect(page.locator("#game")).to_be_hidden()
    first = """() => { document.getElementById("start").click(); drive([1]);
        return document.getElementById("score").textContent }"""
    assert page.evaluate(first) == "Caught 0 of 0"

    service.decide(state="bad_signal")
    expect(page.locator("#banner")).to_contain_text("The signal is noisy")
    falling = "document.querySelector('#game .star').style.top"
    assert len(set(drive(page, 30, falling)[1])) == 1


@pytest.mark.parametrize("size", [(360, 640), (740, 360)])
def test_every_screen_fits_a_phone_in_readable_text(service, url, visit, size):
    page = visit(url + "participant", hz=60)  # At this machine's own pace, a banner would soon report the screen.

    def check(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate(SMALLEST_TEXT) >= 16 and page.evaluate(OUTSIDE) == []

    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    service.decide(EVEN)
    check("#start")
    page.keyboard.press("Space")
    check(".lane")
    service.cue(
        "imagery", "left", feedback=True, instruction="Imagine squeezing a ball in your left hand, over and over."
    )
    check("#bar")
    names = [
        f"{what}_{way}" for what in ("volume", "channel", "light", "bed", "blind", "fan") for way in ("up", "down")
    ]
    service.set(stimulus={"kind": "flicker", "targets": {name: 8 + at for at, name in enumerate(names)}})
    check(".seizure-warning")
    expect(page.get_by_role("button", name="I understand")).to_be_in_viewport(ratio=1)
    accept(page, start=False)
    check(".light")
    assert page.locator(".light").first.bounding_box()["width"] >= 48 and page.evaluate(CUT, ".label") == []
    flashes = {"kind": "flashes", "flash": 0.1, "gap": 0.1}
    service.set(stimulus=flashes | {"grid": [[f"{row}{column}" for column in range(6)] for row in "ABCDEF"]})
    check(".cell")

    service.set(stimulus=flashes | {"grid": [["water", "television", "yes"], ["no", "Wheelchair", "help"]]})
    service.decide(state="bad_signal")
    expect(page.locator(".cell")).to_have_count(6)
    expect(page.locator("#banner")).to_be_visible()
    banner, line = (page.locator(name).bounding_box() for name in ("#banner", ".line"))
    assert banner["y"] + banner["height"] <= line["y"] and page.evaluate(CUT, ".cell") == []
    assert all(face.bounding_box()["height"] < 2 * face.evaluate(FONT_SIZE) for face in page.locator(".face").all())


def test_a_page_that_is_still_connecting_does_not_say_that_the_service_is_lost(service, url, visit):
    service.hung = True
    page = visit(url + "participant", hz=60, clock=True)
    drive(page, 1)
    assert page.locator("#title").text_content() == "Connecting…" and page.locator("#trouble").is_hidden()
    page.evaluate("clockMs = 2600")
    expect(page.locator("#trouble")).to_contain_text("The program has stopped. Start it again")


def test_only_the_worst_notice_is_shown_in_plain_words_and_help_is_promised_only_by_an_operator(
    service, url, visit, page
):
    service.alert(
        ("error", "The disk is full.", "Free some."),
        ("error", "Markers are late.", "Send them sooner.", "The screen is out of step."),
        ("warning", "Target left hums.", "Move it.", "Left may be hard to choose."),
    )
    expect(page.locator("#banner")).to_have_text("The screen is out of step.")
    service.set(state="waiting", reason="No stream of type EEG was resolved.")
    expect(page.locator("#trouble")).to_contain_text("no signal from the headset")
    assert "operator" not in page.locator("body").inner_text()
    visit(url)
    expect(page.locator("#help")).to_be_visible()
