"""The c-VEP page."""

import numpy as np
import pytest
from playwright.sync_api import expect
from processes import wait_for

from .conftest import accept, drive, marked, markers

ITEMS = [f"k{number}" for number in range(64)]
LIT = '[...document.querySelectorAll(".cell.lit")].map((cell) => cell.dataset.item).join()'


def open_codes(service, url, visit, grid, hz=60, start=True):
    service.set(stimulus={"kind": "codes", "grid": grid, "seconds": 2})
    accept(page := visit(url + "participant", hz), start)
    return page


def test_the_markers_say_exactly_what_each_frame_drew_also_when_frames_are_dropped(service, url, visit):
    hz, gaps, bits = 60, [1, 1, 3], 36
    service.cue("cue", "k1")
    page = open_codes(service, url, visit, np.reshape(ITEMS, (8, 8)).tolist(), hz, start=False)
    expect(page.locator(".cell.asked")).to_have_text("k1")
    service.cue("imagery", "k1")
    wait_for(lambda: markers(service), "the flicker")
    times, lit = drive(page, gaps * (2 * hz // sum(gaps)), LIT)
    service.cue("pause")
    wait_for(lambda: markers(service)[-1] == "light:", "the flicker to stop")

    changes = [(f"light:{now}", time) for now, was, time in zip(lit[1:], lit, times[1:], strict=False) if now != was]
    assert len(changes) == pytest.approx(2 * bits, abs=2)
    batch = max(service.asked("marks"), key=lambda request: len(request["markers"]))["markers"]
    first = next(at for at, each in enumerate(batch) if each["marker"] == changes[0][0])
    sent = batch[first : first + len(changes)]
    assert [each["marker"] for each in sent] == [text for text, _ in changes]
    assert np.ptp([each["time"] - time for each, (_, time) in zip(sent, changes, strict=True)]) < 1e-4


def test_a_selection_ends_at_its_command_at_its_limit_or_at_the_stop_key(service, url, visit):
    def selections(count):
        wait_for(lambda: markers(service).count("select") >= count or not drive(page, 20), f"{count} selections")

    page = open_codes(service, url, visit, [ITEMS[:8], ITEMS[8:16]])
    selections(2)
    second = markers(service).index("select", 1)
    (_, began), (dark, ended), (_, again) = (marked(service)[at] for at in (0, second - 1, second))
    assert dark == "light:" and 2 < ended - began < 2.8 and again - ended == pytest.approx(1, abs=0.1)
    service.command("k3")
    expect(page.locator("#line")).to_have_text("k3")
    selections(3)
    page.keyboard.press("Escape")
    assert set(drive(page, 10, LIT)[1]) == {""}
    wait_for(lambda: markers(service)[-1] == "light:", "the marker that says so")


def test_directions_sit_round_the_middle_and_can_be_made_gentler_and_a_slow_screen_is_named(service, url, visit):
    page = open_codes(service, url, visit, [["left", "right"], ["up", "down"]])
    left, right, up, down = (page.locator(f"[data-item={n}]").bounding_box() for n in ("left", "right", "up", "down"))
    assert left["x"] < up["x"] == down["x"] < right["x"] and up["y"] < left["y"] == right["y"] < down["y"]
    wait_for(lambda: markers(service) or not drive(page, 20), "the flicker")
    look = "getComputedStyle(document.querySelector('.cell')).background"
    assert any("rgb(189, 189, 189)" in each and "gradient" not in each for each in drive(page, 130, look)[1])
    page.get_by_label("Fine texture").check()
    assert any("conic-gradient" in each for each in drive(page, 130, look)[1])
    page.reload()
    expect(page.get_by_label("Fine texture")).to_be_checked()
    page.evaluate("refreshHz = 30")
    drive(page, 120)
    expect(page.locator("#banner")).to_contain_text(
        "30 frames a second, and the codes need 60. If it is a laptop, plug"
    )
