import time

import numpy as np
from playwright.sync_api import expect
from processes import wait_for
from scripted import clock

from .conftest import accept, drive, marked, markers
from .test_participant import score

GRID = [["A", "B", "<b>"], ["open door", "_", "<"]]
GROUPS = {"A,B,<b>", "open door,_,<", "A,open door", "B,_", "<b>,<"}
# Each change in what is lit, with its frame's time since 1970.
WATCH = """() => {
  window.changes = [[0, ""]];
  new MutationObserver(() => {
    const lit = [...document.querySelectorAll(".cell.lit")].map((cell) => cell.dataset.item).join();
    if (lit !== changes.at(-1)[1]) changes.push([(performance.timeOrigin + document.timeline.currentTime) / 1000, lit]);
  }).observe(document.body, { subtree: true, attributeFilter: ["class"] });
}"""


def open_speller(service, url, visit, hz=None, start=True, **stimulus):
    flashes = {"kind": "flashes", "grid": GRID, "flash": 0.1, "gap": 0.05}
    service.set(classes=["target", "nontarget"], stimulus=flashes | stimulus)
    accept(page := visit(url + "participant", hz), start)
    return page


def wait_for_selections(service, page, count):
    wait_for(lambda: markers(service).count("select") >= count or not drive(page, 30), f"{count} selections")


def test_copy_spelling_marks_each_flash_in_order_with_its_frames_time(service, url, visit):
    service.cue("ready")
    page = open_speller(service, url, visit, hz="real", start=False)
    page.evaluate(WATCH)
    service.cue("cue", "B")
    expect(page.locator(".cell.asked")).to_have_text("B")
    assert not markers(service)
    service.cue("imagery", "B")
    wait_for(lambda: markers(service), "a flash")
    service.hung, flashed = True, page.evaluate("changes.length")  # These markers arrive half a second late.
    wait_for(lambda: page.evaluate("changes.length") > flashed + 6, "more flashes")
    service.hung = False
    wait_for(lambda: len(markers(service)) >= 15, "three rounds")
    service.cue("pause")
    expect(page.locator("#task")).to_have_text("")
    expect(page.locator(".cell.lit")).to_have_count(0)

    changes = page.evaluate("changes")[1:]
    onsets = [(when + clock() - time.time(), lit) for when, lit in changes if lit]
    wait_for(lambda: len(markers(service)) == len(onsets), "the last marker")
    assert markers(service) == [f"flash:{lit}" for _, lit in onsets]
    assert all({lit for _, lit in onsets[start : start + 5]} == GROUPS for start in (0, 5, 10))
    errors = np.array([when for _, when in marked(service)]) - [when for when, _ in onsets]
    assert np.abs(errors).max() < 0.03
    assert (
        np.diff([when for when, _ in changes])[::2].min() > 0.09 and np.diff([when for when, _ in onsets]).min() > 0.14
    )


def test_free_spelling_keeps_a_line_of_letters_and_words(service, url, visit):
    page = open_speller(service, url, visit, hz=60, limit=10_000)
    spelled = [("A", "A"), ("B", "AB"), ("<", "A"), ("_", "A "), ("<b>", "A <b>"), ("open door", "A <b> open door")]
    for count, (item, line) in enumerate([*spelled, ("<", "A <b>")], 1):
        wait_for_selections(service, page, count)
        service.command(item)
        wait_for(lambda: page.locator("#line").text_content() == line, repr(line))  # noqa: B023
    service.set(participant="p2")
    expect(page.locator("#line")).to_have_text("")


def test_a_selection_ends_past_the_limit_or_at_a_pause_and_a_refusal_is_shown(service, url, visit):
    page = open_speller(service, url, visit, hz=60, limit=20)
    wait_for_selections(service, page, 2)
    assert 20 < markers(service).index("select", 1) - 1 <= 31
    assert page.locator("#line").text_content() == ""

    service.set(state="paused", paused=True)
    expect(page.locator("#title")).to_have_text("Paused")
    service.requests.clear()
    service.wait_for("display")  # It follows any marker that was on its way.
    before = len(markers(service))
    service.replies["marks"] = {"ok": False, "error": "Too many items."}
    service.set(state="running", paused=False)
    wait_for_selections(service, page, 1)
    expect(page.locator("#banner")).to_contain_text("not being scored. Too many items.")
    assert markers(service)[before] == "select"


def test_a_reload_in_a_calibration_keeps_its_line_and_score_and_a_cue_names_the_item_as_it_is_shown(
    service, url, visit
):
    service.cue("cue", "_", trial=3, instruction="Look at _, and count its flashes silently.")
    service.set(calibration=(calibration := {"state": "cueing", "trial": 3, "cued": ["A", "B", "_"]}))
    page = open_speller(service, url, visit, start=False)
    service.send(
        "cue", phase="cue", duration=60, trial=3, total=4, instruction="Look at _, and count.", **{"class": "_"}
    )
    expect(page.locator("#task")).to_have_text("Look at ␣, and count.")
    assert page.locator("#line").text_content() == "AB "
    service.send("cue", phase="pause", duration=60, trial=3, total=4, **{"class": None})
    service.set(calibration=calibration | {"score": score(3, True)})
    expect(page.locator("#score")).to_contain_text("Hit")


def test_the_modules_light_nothing_before_the_warning_or_after_the_stop_key_even_if_a_page_forgets_it(url, visit):
    shown = """async (grid) => {
        const [{ Flasher }, { Coder }, { luminance }] = await Promise.all(
            ["/flashes.js", "/codes.js", "/flicker.js"].map((module) => import(module)));
        const sources = (window.sources ??= [new Flasher({ grid, flash: 0.1, gap: 0.05 }), new Coder({ grid })]);
        const frames = Array.from({ length: 32 }, () => (window.ms = (window.ms ?? 0) + 1000 / 60));
        return [...sources.map((source) => frames.filter((ms) => source.step(ms).lit.length).length > 0),
                frames.some((ms) => luminance(13, ms, 1) !== 0.5)] }"""
    page = visit(url + "flashes.js")
    assert page.evaluate(shown, GRID) == [False] * 3
    accept(page, start=False)
    assert page.evaluate(shown, GRID) == [True] * 3
    page.keyboard.press("Escape")
    assert page.evaluate(shown, GRID) == [False] * 3
