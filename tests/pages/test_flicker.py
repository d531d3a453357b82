import numpy as np
import pytest
from playwright.sync_api import expect
from processes import wait_for

TARGETS = {"right": 17.0, "up": 8.57, "left": 13.0}
# After the page has drawn each frame: the time by the document's own clock, and each target's colour.
RECORD = """([seconds, dropping]) => new Promise((resolve) => {
  const lights = [...document.querySelectorAll(".light")], frames = [];
  const look = () => {
    const greys = lights.map((light) => parseInt(getComputedStyle(light).backgroundColor.slice(4)));
    frames.push([document.timeline.currentTime / 1000, ...greys]);
    if (dropping && frames.length % 5 === 0) for (const until = performance.now() + 55; performance.now() < until; );
    if (frames.at(-1)[0] - frames[0][0] < seconds) requestAnimationFrame(look);
    else resolve([lights.map((light) => light.parentElement.dataset.name), frames]);
  };
  requestAnimationFrame(look);
})"""


def drawn(page, seconds, dropping=False):
    """The frames' times, and each target's luminance in them."""
    names, frames = page.evaluate(RECORD, [seconds, dropping])
    times, *greys = np.array(frames).T
    shares = np.array(greys) / 255
    light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return times - times[0], dict(zip(names, light, strict=True))


def best_sine(times, values):
    """The frequency that fits best between 5 and 28 Hz, and the RMS of what it leaves."""
    rates = np.arange(5, 28, 0.01)
    phases = 2 * np.pi * rates[:, None] * times
    bases = np.stack([np.sin(phases), np.cos(phases), np.ones_like(phases)], axis=-1)
    errors = (values[:, None] - bases @ np.linalg.pinv(bases) @ values[:, None]).std(axis=(1, 2))
    return rates[errors.argmin()], errors.min()


def accept(page):
    page.get_by_role("button", name="I understand").click()
    expect(page.locator(".light").first).to_be_visible()


@pytest.fixture
def page(service, url, visit):
    service.set(classes=[*TARGETS, "rest"], stimulus={"targets": TARGETS})
    opened = visit(url + "participant")
    expect(opened.get_by_role("alertdialog")).to_contain_text("seizure")
    return opened


@pytest.mark.parametrize("dropping", [False, True])
def test_the_drawn_luminance_is_a_sine_at_each_targets_frequency(service, page, dropping):
    accept(page)
    before = len(service.asked("display"))
    times, lights = drawn(page, 2.5, dropping)
    for name, light in lights.items():
        rate, error = best_sine(times, light)
        assert abs(rate - TARGETS[name]) < 0.05 and error < 0.01 and np.ptp(light) > 0.9
    assert service.asked("display")[-1]["stimulating"]
    if dropping:
        assert (np.diff(times) > 0.03).sum() > 3
        wait_for(lambda: any(each["dropped_share"] > 0.1 for each in service.asked("display")[before:]), "the drops")


@pytest.mark.parametrize(("hz", "kept", "dropped"), [(60, 1, 0), (144, 1, 0), (59.94, 0.7, 0.3), (120, 0.5, 0.5)])
def test_the_meter_finds_the_refresh_rate_under_drops_and_rounding(url, visit, hz, kept, dropped):
    frames = np.arange(3 * hz)
    stamps = np.round(1000 * frames[np.random.default_rng(0).random(len(frames)) < kept] / hz)
    measure = """async (stamps) => { const meter = new (await import("/frames.js")).FrameMeter();
                                     stamps.forEach((ms) => meter.push(ms)); return meter.measured }"""
    measured = visit(url + "frames.js").evaluate(measure, stamps.tolist())
    assert measured == {"refresh_hz": pytest.approx(hz, rel=0.01), "dropped_share": pytest.approx(dropped, abs=0.08)}


def test_flicker_needs_consent_stops_at_one_key_and_can_be_dimmed(service, page):
    def stimulating(expected):
        wait_for(lambda: service.wait_for("display")["stimulating"] == expected, f"stimulating to be {expected}")
        expect(page.locator(".light").first).to_be_visible(visible=expected)

    service.cue("imagery", "left")
    page.keyboard.press("Space")
    stimulating(False)
    accept(page)
    stimulating(True)
    expect(page.locator(".target.asked")).to_have_attribute("data-name", "left")
    page.get_by_label("Contrast").fill("30")
    assert np.ptp(drawn(page, 1)[1]["up"]) == pytest.approx(0.3, abs=0.04)

    page.keyboard.press("Escape")
    assert all(np.ptp(light) == 0 for light in drawn(page, 0.2)[1].values())
    stimulating(False)

    accept(page)
    page.keyboard.press("f")
    wait_for(lambda: page.evaluate("Boolean(document.fullscreenElement)"), "full screen")
    page.evaluate("document.exitFullscreen()")  # What Esc does there, with no key event.
    stimulating(False)

    accept(page)
    service.set(participant="p2")
    expect(page.get_by_role("alertdialog")).to_be_visible()
    stimulating(False)


def test_targets_sit_by_meaning_show_their_evidence_and_make_a_game(service, page):
    accept(page)
    left, up, right = (page.locator(f"[data-name={name}]").bounding_box() for name in ("left", "up", "right"))
    assert left["x"] < up["x"] < right["x"] and up["y"] < left["y"] == right["y"]
    service.decide({"left": 0.75, "right": 0.05, "up": 0, "rest": 0.2})
    expect(page.locator("[data-name=left] .fill")).to_have_attribute("style", "width: 75%;")
    star = page.locator(".target.asked").get_attribute("data-name")
    service.command(star)
    service.command(star)
    expect(page.locator("#score")).to_have_text("Stars 1 · wrong 1")

    service.decide(state="bad_signal")
    expect(page.locator("#banner")).to_contain_text("Bad signal")
    expect(page.locator(".light").first).to_be_visible()
    service.set(state="waiting")
    expect(page.locator(".light").first).to_be_hidden()


def test_only_the_tab_that_was_accepted_last_stimulates(url, page, visit):
    accept(page)
    accept(visit(url + "participant"))
    expect(page.get_by_role("alertdialog")).to_be_visible()
