"""The sandbox's page, and pages of one's own."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from processes import wait_for
from scripted import ScriptedService, console_of

ROOT = Path(__file__).parents[2]
PLAYER = {"intent": "rest", "skill": 0.8, "faults": [], "known_faults": ["flat", "freeze"]}


def documented_page(name, url):
    lines = re.search(r"```html\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)[1]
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
    keys = page.keyboard
    for act, key in ((keys.down, "Left"), (keys.down, "Left"), (keys.down, "Up"), (keys.up, "Up"), (keys.up, "Left")):
        act(f"Arrow{key}")
    keys.down("ArrowRight")
    page.evaluate("dispatchEvent(new Event('blur'))")
    assert intents(service, 6) == ["left", "jump", "left", "rest", "right", "rest"]
    assert len(service.asked("player")) == 1

    page.get_by_label("flat").click()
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
    assert intents(service, 4) == ["<", "rest", "Q", "rest"]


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
    (site.folder / "game.html").write_bytes((ROOT / "examples" / "web" / "index.html").read_bytes())
    service.decide({"left": 0.5, "right": 0.5})
    with console_of(service, [site.origin]) as url:
        page = visit(f"{site.origin}/game.html?console={url}")
        expect(page.locator("#state")).to_contain_text("Steer")
        frog, fly = (int(page.locator(name).get_attribute("data-at")) for name in ("#frog", "#fly"))
        for _ in range(abs(fly - frog)):
            service.command("right" if fly > frog else "left")
        expect(page.locator("#score")).to_have_text("1")
        service.decide(state="bad_signal")
        expect(page.locator("#state")).to_contain_text("signal is bad")
        service.set(state="waiting")
        expect(page.locator("#state")).to_contain_text("headset")
        service.die()
        expect(page.locator("#state")).to_contain_text("No service")
        with ScriptedService(service.pub, service.control, state="paused"):
            expect(page.locator("#state")).to_contain_text("Paused")


def test_the_documented_flicker_runs_in_a_page_of_ones_own_behind_the_warning(service, site, visit):
    with console_of(service, [site.origin]) as url:
        (site.folder / "flicker.html").write_text(documented_page("console.md", url))
        page = visit(f"{site.origin}/flicker.html")
        expect(page.locator("#left")).to_have_css("background-color", "rgb(188, 188, 188)")
        page.get_by_role("button", name="I understand").click()
        expect(page.locator("#left")).not_to_have_css("background-color", "rgb(188, 188, 188)")
