"""The sandbox's page, and pages of one's own."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from processes import wait_for
from scripted import ScriptedService, console_of

from .conftest import accept, drive, markers

ROOT = Path(__file__).parents[2]
PLAYER = {"intent": "rest", "skill": 0.8, "faults": [], "known_faults": ["flat", "freeze"]}
STIMULI = {
    "flicker": {"targets": {"left": 13, "right": 17}},
    "flashes": {"grid": [["A", "B"]], "flash": 0.1, "gap": 0.05, "limit": 500},
    "codes": {"grid": [["A", "B"]], "seconds": 4},
}


def documented_page(name, url, number=0):
    lines = re.findall(r"```html\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)[number]
    assert len(lines.splitlines()) <= 10
    return lines.replace("http://127.0.0.1:8765/", url)


def intents(service, count):
    wait_for(lambda: len(service.asked("intend")) >= count, f"{count} intents")
    return [request["label"] for request in service.asked("intend")]


def test_the_sandbox_steers_by_keys_and_sets_skill_and_faults(service, url, visit):
    page = visit(url + "sandbox")
    expect(page.locator("#notice")).to_contain_text("no simulated player")
    service.set(player=(player := PLAYER | {"labels": ["right", "jump", "left", "rest"]}))
    expect(page.locator("#intents button")).to_have_text(["→ right", "↑ jump", "← left"])
    page.get_by_label("Skill").fill("0.25")
    service.wait_for("player", skill=0.25)
    service.set(player=(player := player | {"skill": 0.25}))
    expect(page.locator("#skill-text")).to_contain_text("25%")
    (keys := page.keyboard).press("ArrowRight")
    service.wait_for("player", skill=0.3)
    page.get_by_label("Skill").blur()
    for act, key in ((keys.down, "Left"), (keys.down, "Left"), (keys.down, "Up"), (keys.up, "Up"), (keys.up, "Left")):
        act(f"Arrow{key}")
    keys.down("ArrowRight")
    page.evaluate("dispatchEvent(new Event('blur'))")
    assert intents(service, 6) == ["left", "jump", "left", "rest", "right", "rest"]
    assert len(service.asked("player")) == 2

    page.get_by_label("flat: one electrode gives nothing").click()
    service.wait_for("player", fault="flat", on=True)
    service.set(player=player | {"faults": ["freeze"], "intent": "left"})
    expect(page.get_by_label("freeze")).to_be_checked()
    expect(page.get_by_role("button", pressed=True)).to_have_text("← left")
    service.decide({"left": 0.7, "right": 0.3})
    service.command("left")
    expect(page.locator("#probabilities")).to_contain_text("left70%")
    expect(page.locator("#commands")).to_contain_text("left")


def test_the_sandbox_steers_a_speller_by_its_letters_and_buttons(service, url, visit):
    service.set(player=PLAYER | {"labels": list("ABCDEFGHIJKLMNOPQRSTUVWXYZ_<")})
    page = visit(url + "sandbox")
    page.get_by_role("button", name="<").click()
    page.keyboard.press("q")
    for kind, key in (("keydown", "_"), ("keyup", "-")):  # Shift comes up first.
        page.evaluate(f"dispatchEvent(new KeyboardEvent('{kind}', {{ key: '{key}', code: 'Minus' }}))")
    assert intents(service, 6) == ["<", "rest", "Q", "rest", "_", "rest"]


def test_a_button_that_is_held_while_the_labels_change_is_let_go(service, url, visit):
    service.set(player=PLAYER | {"labels": ["left", "right"]})
    page = visit(url + "sandbox")
    page.get_by_role("button", name="left").hover()
    page.mouse.down()
    service.set(player=PLAYER | {"labels": ["A", "B", "C", "D", "E", "left"]})
    expect(page.locator("#intents button")).to_have_count(6)
    page.mouse.up()
    assert intents(service, 2) == ["left", "rest"]
    page.keyboard.down("a")
    service.set(player=PLAYER | {"labels": ["left"]})
    assert intents(service, 4)[2:] == ["A", "rest"]
    page.keyboard.up("a")


def test_the_sandbox_says_decoding_only_while_it_decodes(service, url, visit):
    service.set(player=PLAYER | {"labels": ["left"]})
    service.alert(("warning", "Samples are being lost.", ""))
    service.decide(state="warming_up")
    page = visit(url + "sandbox")
    expect(page.locator("#state")).to_contain_text("Warming up")
    expect(page.locator("#notice")).to_have_text("Samples are being lost.")
    service.decide({"left": 1})
    expect(page.locator("#state")).to_contain_text("Decoding")
    service.set(signal={"state": "degraded", "reason": "Some samples are NaN."})
    expect(page.locator("#notice")).to_contain_text("NaN")
    expect(page.locator("#state")).to_contain_text("Poor signal")
    service.repeat("decision", None)
    service.set(signal={"state": "bad_signal", "reason": "Noise."})
    expect(page.locator("#state")).to_contain_text("Bad signal")


@pytest.mark.parametrize("from_file", [False, True])
def test_the_documented_lines_steer_a_page_of_ones_own(service, site, visit, from_file):
    with console_of(service, ["null" if from_file else site.origin]) as url:
        (mine := site.folder / f"mine-{from_file}.html").write_text(documented_page("clients.md", url))
        page = visit(mine.as_uri() if from_file else f"{site.origin}/{mine.name}")
        service.decide({"left": 0.5, "right": 0.5})
        expect(page).to_have_title("ok")
        start = page.locator("#ship").bounding_box()["x"]
        service.command("right")
        wait_for(lambda: page.locator("#ship").bounding_box()["x"] > start, "the ship to move")


def test_the_example_game_plays_and_tells_the_silences_apart(service, site, visit):
    service.decide({"left": 0.5, "right": 0.5})
    with console_of(service, [site.origin]) as url:
        page = example(site, visit, "index.html", f"console={url}")
        expect(page.locator("#state")).to_contain_text("Steer")
        frog, fly = (int(page.locator(name).get_attribute("data-at")) for name in ("#frog", "#fly"))
        for _ in range(abs(fly - frog)):
            service.command("right" if fly > frog else "left")
        expect(page.locator("#score")).to_have_text("1")
        service.wait_for("mark", marker="meant:right" if fly > frog else "meant:left")
        service.decide(state="bad_signal")
        expect(page.locator("#state")).to_contain_text("signal is bad")
        service.set(state="waiting")
        expect(page.locator("#state")).to_contain_text("headset")
        service.die()
        expect(page.locator("#state")).to_contain_text("No service")
        with ScriptedService(service.pub, service.control, state="paused"):
            expect(page.locator("#state")).to_contain_text("Paused")


def example(site, visit, name, query, hz=None):
    (site.folder / f"example-{name}").write_bytes((ROOT / "examples" / "web" / name).read_bytes())
    return visit(f"{site.origin}/example-{name}?{query}", hz)


@pytest.mark.parametrize("kind", STIMULI)
def test_the_example_game_shows_the_stimulus_of_each_paradigm_behind_the_warning(service, site, visit, kind):
    def looks():
        return set(drive(page, 200, "document.getElementById('left').style.background + left.style.backgroundColor")[1])

    service.set(stimulus=STIMULI[kind] | {"kind": kind})
    with console_of(service, [site.origin]) as url:
        page = example(site, visit, "index.html", f"console={url}", hz=60)
        service.wait_for("display", stimulating=False)
        assert len(looks()) == 1 and not markers(service)
        accept(page, start=False)
        wait_for(lambda: len(looks()) > 1, "the stimulus")
        service.wait_for("display", stimulating=True)
        expect(page.locator("#state")).to_contain_text("Look at an arrow")
        page.keyboard.press("Escape")
        assert len(looks()) == 1
        expected = {
            "flicker": set(),
            "flashes": {"select", "flash:left", "flash:right"},
            "codes": {"light:", "light:left", "light:right", "light:left,right"},
        }
        wait_for(lambda: set(markers(service)) == expected[kind], "its markers")


def test_a_page_whose_origin_was_not_named_is_told_so(url, site, visit):
    page = example(site, visit, "index.html", f"console={url}")
    expect(page.locator("#state")).to_contain_text(f"--allow-origin {site.origin}")


def test_two_players_each_move_their_own_paddle(site, visit):
    with (
        ScriptedService(player_name="Ada") as first,
        ScriptedService(player_name="Bo") as second,
        console_of(first, [site.origin]) as one,
        console_of(second, [site.origin]) as other,
    ):
        page = example(site, visit, "two-players.html", f"console={one}&console={other}", hz=60)
        first.decide({"left": 0.9, "right": 0.1}, axis=-1)
        second.decide({"left": 0.2, "right": 0.8}, axis=0.5)
        expect(page.locator(".player")).to_contain_text(["Ada", "Bo"])
        places = "[...document.querySelectorAll('.paddle')].map((paddle) => parseFloat(paddle.style.left))"
        wait_for(lambda: drive(page, 60, places)[1][-1] == [10, 90], "the paddles to reach opposite walls")
        second.die()
        expect(page.locator(".player").last).to_contain_text("no service")


RELEASED_FLICKER = """<div id="left" style="width: 200px; height: 200px"></div>
<script type="module">
  import { flicker } from "CONSOLEflicker.js";
  import { Safety } from "CONSOLEsafety.js";
  const safety = new Safety();
  requestAnimationFrame(function draw(frameMs) {
    flicker(left, 13, frameMs, safety.contrast);
    requestAnimationFrame(draw);
  });
</script>"""


@pytest.mark.parametrize("documented", [False, True])
def test_flicker_runs_in_a_page_of_ones_own_behind_the_warning(service, site, visit, documented):
    service.set(stimulus=STIMULI["flicker"] | {"kind": "flicker"})
    with console_of(service, [site.origin]) as url:
        text = documented_page("clients.md", url, 1) if documented else RELEASED_FLICKER.replace("CONSOLE", url)
        (site.folder / f"flicker-{documented}.html").write_text(text)
        page = visit(f"{site.origin}/flicker-{documented}.html", hz=60)
        expect(page.locator("#left")).to_have_css("background-color", "rgb(188, 188, 188)")
        accept(page, start=False)
        expect(page.locator("#left")).not_to_have_css("background-color", "rgb(188, 188, 188)")


def test_two_sets_of_targets_in_one_page_share_one_warning_even_if_one_comes_later(service, url, visit):
    service.set(stimulus=STIMULI["codes"] | {"kind": "codes"})
    page = visit(url + "stimulus.js", hz=60)
    show = """async (names) => {
        const [{ Client }, { showTargets }] = [await import("/realtime-spd.js"), await import("/stimulus.js")];
        showTargets(new Client(), Object.fromEntries([...names].map((name) => [name, document.createElement("div")])));
        return document.querySelector(".stop").checkVisibility() }"""
    page.evaluate(show, "ab")
    accept(page, start=False)
    assert page.evaluate(show, "cd"), "the way to stop the first set was hidden"
    wait_for(lambda: min(map(markers(service).count, ("light:a,b", "light:c,d"))) > 10, "both to flicker")
