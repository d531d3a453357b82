import time

import numpy as np
import pytest
from playwright.sync_api import expect
from processes import wait_for
from scripted import clock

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


def open_speller(service, url, visit, hurry=None, **stimulus):
    service.set(classes=["target", "nontarget"], stimulus={"grid": GRID, "flash": 0.1, "gap": 0.05} | stimulus)
    page = visit(url + "participant", hurry)
    page.get_by_role("button", name="I understand").click()
    return page


def test_copy_spelling_marks_each_flash_in_order_with_its_frames_time(service, url, visit):
    service.cue("ready")
    page = open_speller(service, url, visit)
    page.evaluate(WATCH)
    service.cue("cue", "B")
    expect(page.locator(".cell.asked")).to_have_text("B")
    assert not service.markers()
    service.cue("imagery", "B")
    wait_for(service.markers, "a flash")
    service.hung, flashed = True, page.evaluate("changes.length")  # These markers arrive half a second late.
    wait_for(lambda: page.evaluate("changes.length") > flashed + 6, "more flashes")
    service.hung = False
    wait_for(lambda: len(service.markers()) >= 15, "three rounds")
    service.cue("pause")
    expect(page.locator("#task")).to_have_text("")
    expect(page.locator(".cell.lit")).to_have_count(0)
    expect(page.locator("#line")).to_have_text("B")

    changes = page.evaluate("changes")[1:]
    onsets = [(when + clock() - time.time(), lit) for when, lit in changes if lit]
    wait_for(lambda: len(service.markers()) == len(onsets), "the last marker")
    assert service.markers() == [f"flash:{lit}" for _, lit in onsets]
    assert all({lit for _, lit in onsets[start : start + 5]} == GROUPS for start in (0, 5, 10))
    errors = np.array([mark["time"] for mark in service.asked("mark")]) - [when for when, _ in onsets]
    assert np.abs(errors).max() < 0.03
    assert (
        np.diff([when for when, _ in changes])[::2].min() > 0.09 and np.diff([when for when, _ in onsets]).min() > 0.14
    )


def test_free_spelling_keeps_a_line_of_letters_and_words(service, url, visit):
    page = open_speller(service, url, visit, hurry=8, limit=10_000)
    spelled = [("A", "A"), ("B", "AB"), ("<", "A"), ("_", "A "), ("<b>", "A <b>"), ("open door", "A <b> open door")]
    for count, (item, line) in enumerate([*spelled, ("<", "A <b>")], 1):
        wait_for(lambda: service.markers().count("select") == count, "a selection")  # noqa: B023
        service.command(item)
        wait_for(lambda: page.locator("#line").text_content() == line, repr(line))  # noqa: B023
    service.set(participant="p2")
    expect(page.locator("#line")).to_have_text("")


def test_a_selection_ends_past_the_limit_or_at_a_pause_and_a_refusal_is_shown(service, url, visit):
    page = open_speller(service, url, visit, hurry=8, limit=20)
    wait_for(lambda: service.markers().count("select") == 2, "a second selection")
    assert 20 < service.markers().index("select", 1) - 1 <= 31
    assert page.locator("#line").text_content() == ""

    service.set(state="paused", paused=True)
    expect(page.locator("#title")).to_have_text("Paused")
    service.requests.clear()
    service.wait_for("display")  # It follows any marker that was on its way.
    before = len(service.markers())
    service.replies["mark"] = {"ok": False, "error": "Too many items."}
    service.set(state="running", paused=False)
    expect(page.locator("#banner")).to_contain_text("not being scored. Too many items.")
    assert service.markers()[before] == "select"


@pytest.mark.parametrize("grid", [[["a", "b", "c"]], [["a"], ["b"], ["c"]], [["a", "b", ""], ["c"]]])
def test_any_grid_flashes_groups_that_tell_its_items_apart_and_never_one_twice_running(url, visit, grid):
    run = """async (grid) => { const flasher = new (await import("/flashes.js")).Flasher({ grid, flash: 0.05, gap: 0 });
        return Array.from({ length: 600 }, (_, frame) => flasher.step(frame * 1000 / 60).marker).filter(Boolean) }"""
    groups = [marker.removeprefix("flash:").split(",") for marker in visit(url + "flashes.js").evaluate(run, grid)]
    assert len(groups) == 200 and all(0 < len(group) < 3 and all(group) for group in groups)
    assert len({tuple(item in group for group in groups) for item in "abc"}) == 3
    assert all(group != before for group, before in zip(groups[1:], groups, strict=False))


def test_a_late_frame_never_runs_two_flashes_together(url, visit):
    frames = np.cumsum(np.random.default_rng(0).choice([1, 1, 1, 1, 2, 5, 12], 600)) * 1000 / 60
    run = """async ([grid, frames]) => { const { Flasher } = await import("/flashes.js");
        const flasher = new Flasher({ grid, flash: 0.1, gap: 0.075 });
        return frames.map((ms) => flasher.step(ms)).map(({ lit, marker }) => [lit.length > 0, Boolean(marker)]) }"""
    lit, marked = np.array(visit(url + "flashes.js").evaluate(run, [GRID, frames.tolist()])).T
    assert marked.sum() > 50 and (marked == lit & ~np.r_[False, lit[:-1]]).all()
