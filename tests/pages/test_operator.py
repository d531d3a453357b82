import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect
from processes import wait_for

GOOD = {
    "above_chance": True,
    "accuracy": 0.9,
    "trial_accuracy": 0.9,
    "chance_bound": 0.6,
    "trials": 40,
    "text": "Good.",
}
CHANCE = GOOD | {"above_chance": False, "text": "No better than guessing."}
ADAPTED = {"mode": "off", "reference_shift": 0, "centroid_shifts": {}, "trials_learned": 0, "reanchors": 0}


def in_use(name, verdict=GOOD):
    return {"name": name, "created": "2031-03-04T12:00:00+00:00", "verdict": verdict, "has_report": True}


@pytest.fixture
def page(service, url, visit):
    service.replies["list"]["models"] = ["a-oldest", "b-middle", "c-newest"]
    service.set(in_use=in_use("b-middle"), adaptation=ADAPTED)
    opened = visit(url)
    expect(opened.locator("#state")).to_have_text("● Running")
    return opened


def unfold(page, name):
    page.locator("summary", has_text=name).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_model_in_use_is_shown_by_name_with_its_date_verdict_and_report(service, page, tmp_path):
    (report := tmp_path / "b.html").write_text("<h1>The report</h1><script>document.write('ran')</script>")
    service.replies["list"]["reports"] = {"b-middle": str(report)}
    expect(page.locator("#models")).to_have_value("b-middle")
    expect(page.locator("#model")).to_have_text("b-middle")
    expect(page.locator("#in-use")).to_contain_text("2031")
    expect(page.locator("#model-verdict")).to_have_text("✓ Good.")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Report", exact=True).click()
    with opened.value as tab:
        expect(tab.locator("body")).to_have_text("The report", use_inner_text=True)

    unfold(page, "Models")
    page.locator("#models").select_option("a-oldest")
    service.replies["list"]["models"].append("d-saved")
    service.set(model="77aa00", in_use=in_use("d-saved"))
    expect(page.locator("#models")).to_have_value("d-saved")
    press(page, "Load")
    service.wait_for("load", name="d-saved")

    service.set(state="idle", model=None, in_use=None)
    expect(page.get_by_role("button", name="Load")).to_be_disabled()


def test_a_model_at_chance_is_asked_about_and_its_warning_stays_with_it(service, page):
    page.locator("#start-from").select_option("c-newest")
    press(page, "Calibrate")
    service.wait_for("calibrate", keep_better=True, wait=True, needs_screen=True, start_from="c-newest")
    service.set(state="calibrating", calibration={"state": "cueing", "awaits_start": True})
    press(page, "Start")
    service.wait_for("start")

    held = {"state": "done", "verdict": CHANCE, "held_back": True}
    service.set(state="running", calibration=held | {"model": "/data/p1/first.try.npz", "awaits_choice": True})
    expect(page.locator("#offer-model")).to_contain_text("first.try, did no better than chance")
    press(page, "Keep the one in use")
    service.wait_for("keep")
    service.set(calibration=held | {"model": "/data/p0/recovered.npz"})
    expect(page.locator("#verdict")).to_contain_text("Saved for p0, as recovered.")
    expect(page.locator("#offer-model")).to_be_hidden()
    expect(page.locator("#start-from")).to_have_value("")
    service.set(calibration=held | {"model": "C:\\data\\p1\\second.npz", "awaits_choice": True})
    press(page, "Use the new one")
    assert service.wait_for("load", name="second") == service.asked("load")[0]

    service.set(in_use=in_use("second", CHANCE), calibration={"state": "cancelled"})
    expect(page.locator("#state")).to_have_text("⚠ Running, model at chance")
    expect(page.locator("#state")).not_to_have_class(re.compile("running"))
    page.reload()
    expect(page.locator("#model-verdict")).to_have_text("✕ No better than guessing.")


def test_the_boxes_offer_pooled_models_have_room_for_a_name_and_show_the_services_mode_after_a_refusal(service, page):
    service.replies["list"]["shared"] = ["lab-pool"]
    page.get_by_label("Start from").select_option("lab-pool")
    press(page, "Calibrate")
    service.wait_for("calibrate", start_from="lab-pool")
    unfold(page, "Models")
    page.locator("#models").select_option("lab-pool")
    press(page, "Load")
    service.wait_for("load", name="lab-pool")
    page.set_viewport_size({"width": 1100, "height": 700})
    assert page.locator("#models").bounding_box()["width"] > 300

    expect(page.locator("#mode")).to_have_value("off")
    service.replies["adapt"] = {"ok": False, "error": "This decoder cannot learn."}
    page.locator("#mode").select_option("supervised")
    expect(page.locator("#reply")).to_contain_text("cannot learn")
    expect(page.locator("#mode")).to_have_value("off")
    service.set(state="idle", model=None, in_use=None, adaptation=None)
    expect(page.locator("#mode")).to_have_value("")


def test_stale_never_looks_live(service, page):
    unfold(page, "last 30 seconds")
    service.decide({"left": 0.9, "right": 0.1})
    service.command("left")
    expect(page.locator("#commands li")).to_have_count(1)
    expect(page.locator("#history .trace").first).to_have_attribute("d", re.compile("L"))
    service.repeat("decision", None)
    service.set(state="waiting", reason="The amplifier is silent.")
    expect(page.locator("#decision")).to_have_text("No decisions are being made.")
    gap = """() => { const chart = document.getElementById("history"), box = chart.querySelector(".trace").getBBox();
                     return (chart.clientWidth - box.x - box.width) / chart.clientWidth }"""
    wait_for(lambda: page.evaluate(gap) > 0.04, "the trace to leave `now`")

    press(page, "Pause")
    service.wait_for("pause")
    service.set(paused=True)
    expect(page.locator("#state")).to_have_text("✕ No signal · ‖ Paused")
    press(page, "Resume")
    service.wait_for("resume")

    service.set(participant="p2")
    expect(page.get_by_label("Participant", exact=True)).to_have_value("p2")
    expect(page.locator("#who")).to_have_text("p2")
    assert page.locator("#commands li, #history .fired").count() == 0
    assert page.locator("#history .trace").first.get_attribute("d") == ""

    service.replies["list"]["protocols"].append("just-written")
    expect(page.locator("#protocols option")).to_have_text(["default", "just-written"])


def test_an_unfinished_calibration_and_another_amplifier_are_offered_as_text(service, page):
    unfinished = {"participant": "<b>p0</b>", "recording": "a.xdf", "trials": 12, "total": 40}
    service.set(unfinished=unfinished, other_amplifier="<b>Amp 2</b>")
    expect(page.locator("#offer-recover")).to_contain_text("<b>p0</b> was cut short after 12 of 40 trials")
    expect(page.locator("#offer-amplifier")).to_contain_text("<b>Amp 2</b>")
    unfold(page, "Models")
    for name in ("Train on those trials", "Dismiss", "Save", "Calibrate", "Take it"):
        page.get_by_role("button", name=name, exact=True).dblclick(delay=40)
    service.wait_for("amplifier")
    assert [request["discard"] for request in service.asked("recover", recording="a.xdf")] == [False, True]
    assert len(service.asked("save")) == len(service.asked("calibrate")) == 1
    service.set(unfinished=None, other_amplifier=None)
    expect(page.locator(".offer:visible")).to_have_count(0)


def test_a_calibration_shows_its_scores_its_dying_electrodes_and_its_failure(service, page):
    service.cue("pause")
    expect(page.locator("#verdict")).to_have_text("Trial 1 of 4")
    totals = {"block": 2, "block_hits": 1, "block_trials": 1, "block_done": False}
    score = {"trial": 3, "total": 4, "class": "left", "hit": True, "accuracy": 0.8, **totals}
    blocks = [{"block": 1, "hits": [True, False], "done": True}, {"block": 2, "hits": [True], "done": False}]
    service.set(calibration={"state": "cueing", "score": score, "blocks": blocks, "waits_for": "screen"})
    page.reload()
    press(page, "Something else shows it")
    service.wait_for("start", own_stimulus=True)
    expect(page.locator("#blocks li")).to_have_text(["Block 1: 1 of 2 ✓✕", "Block 2: 1 of 1 so far ✓"])
    expect(page.locator("#last-score")).to_contain_text("Trial 3. ✓ Hit: 80%")
    electrodes = [{"name": "C3", "amplitude": 0, "mains": 0, "fault": "flat"}]
    service.repeat("monitor", {"electrodes": electrodes, "window": None, "centroids": {}})
    expect(page.locator("#contacts")).to_contain_text("C3 flat")
    service.set(state="running", calibration={"state": "failed", "error": "Too few trials."})
    expect(page.locator("#verdict")).to_have_text("✕ Too few trials.")
    expect(page.locator("#state")).to_have_text("⚠ Running, 1 bad electrode")
    service.set(participant="p2", calibration=None)
    expect(page.locator("#scores")).to_be_hidden()


def test_the_participants_screen_is_judged_and_a_speller_stays_readable(service, page):
    service.set(stimulus={"targets": {"slow": 13, "fast": 31}})
    expect(page.locator("#screen")).to_have_text("none reports")
    for display, shown, style in (
        ((59.9, 0, True), "60 Hz, 0% dropped", ""),
        ((144, 0.2, True), "144 Hz, 20% dropped", "faulty"),
        ((144, 0, False), "144 Hz, 0% dropped, stimulus stopped", "faulty"),
    ):
        service.set(display=dict(zip(("refresh_hz", "dropped_share", "stimulating"), display, strict=True)))
        expect(page.locator("#screen")).to_have_text(shown)
        expect(page.locator("#screen")).to_have_class(style)
    items = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
    service.set(stimulus={"grid": [items]}, classes=["target", "nontarget"])
    service.decide(dict.fromkeys(items, 0.01) | {"Q": 0.65})
    expect(page.locator(".probability").first).to_have_text("Q65%")
    expect(page.locator(".probability")).to_have_count(4)


def test_learning_shows_the_whole_history_with_a_legend_that_does_not_overlap(service, page):
    def adaptation(step):
        shifts, scores = (
            {f"target {n}": step / n for n in range(1, 13)},
            {"score": 0.6 + step / 10, "frozen_score": 0.6},
        )
        return (
            ADAPTED | scores | {"centroid_shifts": shifts, "lag_ms": 20.0 * step, "fallbacks": 1, "trials_learned": 70}
        )

    # The service's clock began anew at a restart.
    points = [{"time": time, "adaptation": adaptation(step)} for step, time in enumerate((9000, 9030, 5))]
    service.replies["learning"] = {"points": points}
    service.set(adaptation=adaptation(2))
    unfold(page, "Learning")
    expect(page.locator("#learning-now")).to_contain_text(
        re.compile("from 70 since.*80%, frozen model 60%.*40 ms.*undone")
    )
    expect(page.locator("#learning-scores .path").first).to_have_attribute("points", "42,38 167,31 292,24")
    boxes = page.evaluate(  # In one step, since the legend is drawn anew every few seconds.
        "[...document.querySelectorAll('#learning-shifts li')].map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 12
    assert all(b["x"] >= a["x"] + a["width"] or b["y"] >= a["y"] + a["height"] for a, b in pairwise(boxes))


def test_the_signal_the_notices_and_the_last_commands_come_first_also_on_a_page_opened_late(service, url, visit):
    service.replies["commands"] = {"commands": [{"label": x, "confidence": 0.9, "time": 1} for x in "HI"], "time": 9}
    service.alert(("error", "<b>Late</b>.", "Send sooner."), ("warning", "Hum.", "Move it."), ("info", "Lag.", ""))
    (page := visit(url)).set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator("#notice li")).to_have_text(["<b>Late</b>. Send sooner.", "Hum. Move it.", "Lag."])
    service.command("!")
    expect(page.locator("#commands li")).to_contain_text(["!", "I", "H"])
    for name in ("#state", "#traces", "#commands"):
        expect(page.locator(name)).to_be_in_viewport(ratio=1)
    service.wait_for("traces")
    assert page.locator("section:visible").count() == 4 and not service.asked("learning")


def test_the_page_asks_about_another_person_and_goes_back_to_an_earlier_visit(service, page):
    service.replies["list"]["visits"] = [{"name": f"v{day}", "began": f"2031-03-0{day}T09:00:00"} for day in (5, 4)]
    service.set(asks_same_person=True)
    expect(page.locator("#offer-person")).to_contain_text("Is p1 wearing the cap?")
    for answer, same in (("Yes, the same person", True), ("No, someone else", False)):
        press(page, answer)
        service.wait_for("person", same=same)
    unfold(page, "earlier visits")
    page.locator("#visits").select_option("v4")
    press(page, "Go back")
    service.wait_for("revert", visit="v4")
    expect(page.locator("#reply")).to_contain_text("2031")


def test_no_button_can_be_pressed_before_the_page_is_connected(service, url, context):
    service.hung = True
    with context.new_page() as page:
        page.add_init_script("window.setInterval = () => {}")  # The page stays as it was when it had just loaded.
        page.goto(url)
        usable = "[...document.querySelectorAll('button:enabled')].filter((each) => each.checkVisibility())"
        assert page.evaluate(f"{usable}.map((each) => each.textContent)") == []
