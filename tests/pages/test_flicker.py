import re

import numpy as np
import pytest
from playwright.sync_api import expect
from processes import wait_for

from .conftest import accept, drive, press

TARGETS = {"right": 17.0, "up": 8.57, "left": 13.0}
PLAYER = {"intent": "rest", "labels": [*TARGETS], "skill": 1, "faults": [], "known_faults": []}
GREYS = """Object.fromEntries([...document.querySelectorAll(".light")].map(
    (light) => [light.parentElement.dataset.name, parseInt(light.style.backgroundColor.slice(4))]))"""


def drawn(page, gaps):
    """The frames' times, and each target's luminance in them."""
    times, frames = drive(page, gaps, GREYS)
    shares = np.array([list(frame.values()) for frame in frames]).T / 255
    light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return times - times[0], dict(zip(frames[0], light, strict=True))


def best_sine(times, values):
    """The frequency that fits best between 5 and 28 Hz, and the RMS of what it leaves."""
    spectrum = np.abs(
        np.exp(-2j * np.pi * (coarse := np.arange(5, 28, 0.1))[:, None] * times) @ (values - values.mean())
    )
    rates = coarse[spectrum.argmax()] + np.arange(-0.2, 0.2, 0.01)
    phases = 2 * np.pi * rates[:, None] * times
    bases = np.stack([np.sin(phases), np.cos(phases), np.ones_like(phases)], axis=-1)
    weights = np.linalg.solve(bases.mT @ bases, bases.mT @ values[:, None])
    errors = (values[:, None] - bases @ weights).std(axis=(1, 2))
    return rates[errors.argmin()], errors.min()


@pytest.fixture
def page(service, url, visit):
    service.set(classes=[*TARGETS, "rest"], stimulus={"kind": "flicker", "targets": TARGETS})
    opened = visit(url + "participant", hz=60)
    expect(opened.get_by_role("alertdialog")).to_contain_text("seizure")
    return opened


def test_the_drawn_luminance_is_a_sine_at_each_targets_frequency(service, page):
    page.get_by_label("Contrast").fill("100")
    accept(page)
    for hz, gaps in ((60, [1]), (120, [1]), (144, [1]), (60, [1, 1, 1, 1, 4])):
        page.evaluate(f"refreshHz = {hz}")
        times, lights = drawn(page, gaps * round(2.5 * hz / sum(gaps)))
        for name, light in lights.items():
            rate, error = best_sine(times, light)
            assert abs(rate - TARGETS[name]) < 0.05 and error < 0.01 and np.ptp(light) > 0.9

    def reports_drops():
        drive(page, gaps * 20)
        return any(each["stimulating"] and each["dropped_share"] > 0.1 for each in service.asked("display"))

    wait_for(reports_drops, "the drops")


def test_a_target_that_the_screen_is_too_slow_for_is_not_drawn_until_it_is_plugged_in(page):
    accept(page)
    page.evaluate("refreshHz = 30")
    drive(page, 120)
    sizes = {name: np.ptp(light) for name, light in drawn(page, 60)[1].items()}
    assert sizes == pytest.approx({"left": 0.5, "up": 0.5, "right": 0}, abs=0.02)
    expect(page.locator("#banner")).to_contain_text("30 frames a second, too few for right. If it is a laptop, plug it")
    expect(page.locator("[data-name=right].asked")).to_have_count(0)
    page.evaluate("refreshHz = 60")
    drive(page, 240)
    assert np.ptp(drawn(page, 60)[1]["right"]) > 0.45
    expect(page.locator("#banner")).to_be_hidden()


def test_rest_is_cued_at_the_cross_which_is_clear_of_every_target(service, page):
    service.set(stimulus={"kind": "flicker", "targets": {"yes": 13, "no": 17, "help": 21}})
    service.cue("imagery", "rest", instruction="Look at the middle of the screen.")
    accept(page, start=False)
    expect(page.locator("#task")).to_have_text("Look at the cross")
    cross = page.locator(".cross.asked").bounding_box()
    assert all(
        (box := light.bounding_box())["y"] + box["height"] < cross["y"] for light in page.locator(".light").all()
    )


def test_the_screen_is_kept_awake_while_a_stimulus_or_a_cue_is_shown(service, page):
    page.evaluate("""() => { window.locks = 0;
        navigator.wakeLock.request = async () => (locks++, (window.lock = { release: () => locks-- })) }""")
    for act, locks in (
        (lambda: accept(page), 1),
        (lambda: page.evaluate("locks--, lock.onrelease()"), 1),  # The browser takes it back.
        (lambda: page.keyboard.press("Escape"), 0),
        (lambda: (service.set(stimulus=None), service.cue("cue", "left")), 1),
        (lambda: service.set(state="idle", calibration=None), 0),
    ):
        act()
        wait_for(lambda: page.evaluate("locks") == locks, f"{locks} locks")  # noqa: B023


def test_flicker_needs_consent_stops_at_one_key_and_can_be_dimmed(service, page):
    def stimulating(expected):
        wait_for(lambda: service.wait_for("display")["stimulating"] == expected, f"stimulating to be {expected}")
        expect(page.locator(".light").first).to_be_visible(visible=expected)

    service.cue("imagery", "left")
    page.keyboard.press("Space")
    stimulating(False)
    accept(page, start=False)
    stimulating(True)
    expect(page.locator(".target.asked")).to_have_attribute("data-name", "left")
    page.get_by_label("Contrast").fill("30")
    assert np.ptp(drawn(page, 60)[1]["up"]) == pytest.approx(0.3, abs=0.04)

    page.keyboard.press("Escape")
    assert all(np.ptp(light) == 0 for light in drawn(page, 12)[1].values())
    stimulating(False)

    accept(page, start=False)
    page.keyboard.press("f")
    wait_for(lambda: page.evaluate("Boolean(document.fullscreenElement)"), "full screen")
    page.evaluate("document.exitFullscreen()")  # What Esc does there, with no key event.
    stimulating(False)

    accept(page, start=False)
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

    page.keyboard.press("Escape")
    expect(page.locator(".light").first).to_be_hidden()
    service.command(star)
    service.decide({"left": 1})
    service.set(player=PLAYER)  # Once this shows, the command before it has come too.
    expect(page.locator("#hint")).to_contain_text("simulated person")
    accept(page, start=False)
    expect(page.locator(".light").first).to_be_visible()
    assert page.locator("#score").text_content() == "Stars 1 · wrong 1"

    service.decide(state="bad_signal")
    expect(page.locator("#banner")).to_contain_text("The signal is noisy")
    expect(page.locator(".light").first).to_be_visible()
    service.set(state="waiting")
    expect(page.locator(".light").first).to_be_hidden()


def test_after_the_warning_play_begins_by_itself_and_only_in_the_tab_that_was_accepted_last(url, page, visit):
    page.evaluate("""() => { const later = setTimeout;
        window.setTimeout = (act, ms) => (ms > 5000 ? void (window.timeUp = act) : later(act, ms)) }""")
    accept(page, start=False)
    expect(page.locator("#text")).to_contain_text("Look at the target with the star")
    page.evaluate("timeUp()")
    expect(page.locator(".light").first).to_be_visible()
    accept(visit(url + "participant"), start=False)
    expect(page.get_by_role("alertdialog")).to_be_visible()


def test_with_autoplay_the_simulated_person_is_sent_to_the_star(service, url, visit):
    service.set(stimulus={"kind": "flicker", "targets": TARGETS}, player=PLAYER)
    accept(page := visit(url + "participant?autoplay", hz=60))
    service.wait_for("intend", label=page.locator(".target.asked").get_attribute("data-name"))


def test_the_warning_names_the_limits_and_declining_it_leads_back_to_the_guide(service, url, page):
    expect(page.get_by_role("alertdialog")).to_contain_text(re.compile(r"exceeds.*WCAG 2\.3\.1.*BT\.1702.*a carer"))
    expect(page.get_by_role("link", name="Guide", exact=True)).to_have_attribute("href", "/start")
    service.cue("ready")
    expect(page.locator("#progress")).to_be_visible()
    press(page, "No, thank you")
    expect(page).to_have_url(url + "start")
    assert service.asked("cancel") and not service.asked("display", stimulating=True)


def test_the_dim_stimulus_changes_by_under_a_twentieth_of_white_in_every_paradigm(service, page):
    page.get_by_label("Contrast").fill("100")
    page.get_by_label("not been measured").check()
    accept(page)
    assert all(0.04 < np.ptp(light) < 0.05 for light in drawn(page, 60)[1].values())
    look = "['backgroundColor', 'color'].map((part) => getComputedStyle(document.querySelector('.cell'))[part]).join()"
    for kind in ("flashes", "codes"):
        service.set(stimulus={"kind": kind, "grid": [["A", "B"]], "flash": 0.1, "gap": 0.05})
        service.cue("imagery", "B")
        expect(page.locator(f"[data-kind={kind}]")).to_be_visible()
        looks = wait_for(lambda: len(seen := set(drive(page, 60, look)[1])) > 1 and seen, "the stimulus")
        assert looks == {
            f"rgb({grey}, {grey}, {grey}),rgb(170, 178, 192)" for grey in (33, 69)
        }  # 1.5% and 6% of white.


def test_each_of_twelve_names_is_nearest_to_its_own_target(service, page):
    page.set_viewport_size({"width": 1024, "height": 768})
    service.set(stimulus={"kind": "flicker", "targets": {f"target {hz}": hz for hz in range(8, 20)}})
    service.cue("imagery", "target 8")
    accept(page, start=False)
    expect(page.locator(".light")).to_have_count(12)
    boxes = "(all) => all.map((each) => each.getBoundingClientRect()).map(({ top, bottom }) => [top, bottom])"
    wait_for(lambda: np.ptp(page.locator(".light").evaluate_all(boxes)[0]) > 100, "the layout")
    lights, labels = (np.array(page.locator(name).evaluate_all(boxes)) for name in (".light", ".label"))
    to_own = labels[0, 0] - lights[0, 1]
    to_next = min(top for top in lights[:, 0] if top > lights[0, 1]) - labels[0, 1]
    assert to_next > to_own
