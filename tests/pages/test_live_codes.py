"""From the real page, through the simulated person and the real service, to the right command."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from processes import ANY_PORT, Programs, RunningService, wait_for

from .conftest import accept

GAME = Path(__file__).parents[2] / "examples" / "web" / "index.html"


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory, site):
    with Programs(tmp_path_factory.mktemp("sandbox")) as programs:
        options = ["--paradigm", "cvep", "--skill", 1, "--port", 0, "--allow-origin", site.origin]
        service = programs.serve(*options, command=("sandbox",), pub=ANY_PORT, control=ANY_PORT)
        service.url = re.search(r"http://\S+/(?=sandbox)", service.process.stdout.readline())[0]
        service.next("status", state="running")
        yield service


def look_at(service: RunningService, label):
    """Wait until the page has lit the item, and give the first command after the person has turned to it."""
    seen = len(service.messages["command"])
    wait_for(lambda: service.send("intend", label=label)["ok"], f"{label} to be on the screen")
    return wait_for(lambda: service.messages["command"][seen:], f"a command for {label}")[0]["label"]


def test_the_speller_writes_what_the_person_looks_at(sandbox, visit):
    accept(page := visit(sandbox.url + "participant", hz="real"))
    expect(page.locator("#task")).to_have_text("Look at your item")
    assert look_at(sandbox, "Q") == "Q"
    sandbox.do("intend", label="rest")
    expect(page.locator("#line")).to_have_text("Q")


def test_the_communicator_writes_a_word_that_it_offers(sandbox, visit):
    page = visit(sandbox.url + "talk", hz="real")
    page.get_by_role("button", name="Start").click()
    accept(page, start=False)
    assert look_at(sandbox, "THE") == "THE"
    sandbox.do("intend", label="rest")
    expect(page.locator("#line")).to_have_text("THE")


def test_in_the_example_game_a_look_fires_again_and_again_with_no_turns(sandbox, site, visit):
    (site.folder / "live-game.html").write_bytes(GAME.read_bytes())
    accept(page := visit(f"{site.origin}/live-game.html?console={sandbox.url}"), start=False)
    assert [look_at(sandbox, "left") for _ in range(2)] == ["left", "left"]
    sandbox.do("intend", label="rest")
    expect(page.locator("#frog")).to_have_attribute("data-at", "0")
