"""The service owns what the pages show, and a calibration waits for what it needs."""

import math

import numpy as np
import pytest
from simulated_lab import CAP, Amplifier
from simulated_service import CHANCE, lab_model
from visits import MENU, SCREEN, TARGETS, assert_replays, flash, recorded

from realtime_spd import save_model
from realtime_spd.engine.session import Shown
from realtime_spd.io.xdf import journal
from realtime_spd.offline.evaluation.workflow import train_and_score
from realtime_spd.offline.training.dataset import build_dataset


def cued(service):
    return [cue["trial"] for cue in service.messages["cue"] if cue["phase"] == "cue"]


def spoil(person, fault):
    person.level = np.nan if fault == "nan" else 0.0
    person.noise = 150.0 if fault == "noise" else 0.0
    person.dead = set(CAP) if fault == "flat" else set()


@pytest.mark.parametrize("fault", ["nan", "flat", "noise"])
@pytest.mark.parametrize("feedback", [False, True])
def test_cues_wait_for_a_bad_signal_and_the_trial_is_given_again(bench, fault, feedback):
    save_model(lab_model(), bench.folder / "p1" / "m.npz")
    service = bench.serve()
    service.do("calibrate", protocol="quick", start_from="m" if feedback else None)
    service.next("cue", phase="cue", trial=2)
    spoil(bench.person, fault)
    service.run(25)
    status = service.status
    assert (status["calibration"]["waits_for"], status["signal"]["state"]) == ("signal", "bad_signal")
    assert cued(service) == [1, 2] and service.messages["cue"][-1]["instruction"].startswith("Waiting for the signal")
    spoil(bench.person, None)
    assert service.outcome()["waits_for"] is None and cued(service) == [1, 2, 2, 3, 4, 5, 6]
    assert [score["hit"] for score in service.messages["score"]] == [True] * 6 * feedback


def test_a_feedback_trial_with_no_decodable_window_is_given_again_and_not_called_a_miss(bench):
    save_model(lab_model(), bench.folder / "p1" / "m.npz")
    service = bench.serve()
    service.do("calibrate", protocol="quick", start_from="m")
    service.next("cue", phase="cue", trial=2)
    service.run(2.1)
    spoil(bench.person, "nan")
    service.run(0.4)
    spoil(bench.person, None)
    service.outcome()
    assert cued(service) == [1, 2, 2, 3, 4, 5, 6] and all(score["hit"] for score in service.messages["score"])


def test_the_status_judges_the_signal_while_nothing_is_decoded(bench):
    service = bench.serve()
    assert service.status["signal"] == {"state": "ok", "reason": None, "bad_channels": []}
    bench.person.dead = {"C3"}
    service.run(3)
    assert service.status["signal"].items() >= {"state": "degraded", "bad_channels": ["C3"]}.items()
    bench.person.dead, bench.amplifier.mute = set(), True
    service.run(0.6)
    bench.amplifier.mute = False
    service.run(1.5)
    assert service.status["signal"]["reason"] == "Samples are being lost."


@pytest.mark.parametrize("decoding", [False, True])
def test_the_status_tells_of_a_moment_of_nan_for_a_few_seconds(bench, decoding):
    service = bench.serve(lab_model() if decoding else None)
    spoil(bench.person, "nan")
    service.loop.turn()
    spoil(bench.person, None)
    service.run(2.7)
    assert "NaN" in service.status["signal"]["reason"]
    service.run(3)
    assert service.status["signal"]["state"] == "ok"


def test_a_flicker_calibration_waits_for_a_page_that_flickers(bench):
    service = bench.serve(targets=TARGETS)
    service.do("calibrate", protocol="quick", needs_screen=True)
    service.run(10)
    assert service.calibration["waits_for"] == "screen" and "Open the participant's page" in service.notices
    assert not cued(service)
    for _ in range(4):
        service.do("display", **SCREEN, page="second")
        service.do("display", **SCREEN | {"stimulating": False}, page="first")
        service.run(1)
    assert cued(service) == [1]
    service.run(20)  # The page dies without a word.
    assert service.calibration["waits_for"] == "screen" and max(cued(service)) <= 2
    service.do("start", own_stimulus=True)
    assert service.outcome()["state"] == "done"


def test_no_command_is_sent_while_the_flicker_is_stopped_and_the_screen_is_journalled(bench):
    bench.person.flicker = TARGETS
    service = bench.serve(record=True, targets=TARGETS, settle=12)
    for second in range(6):
        service.do("display", **SCREEN | {"stimulating": False, "refresh_hz": 60 + second / 10})
        bench.person.shown = "right"
        service.run(1)
    assert not service.messages["command"] and "nothing flickers, so no command is sent" in service.notices
    service.do("display", **SCREEN)
    bench.person.shown = "left"
    service.next("command", seconds=4.5, label="left")
    assert_replays(bench, service)
    shown = [each.event.screen for each in journal.read_entries(recorded(bench)) if isinstance(each.event, Shown)]
    assert [each.stimulating for each in shown] == [False, True]


def test_a_screen_at_30_frames_a_second_is_told_to_plug_in(bench):
    service = bench.serve(targets=TARGETS)
    service.do("display", **SCREEN | {"refresh_hz": 29.9})
    assert "Plug it in" in service.notices and "faster screen" not in service.notices


def test_reset_after_save_names_the_model_that_decodes_and_save_keeps_the_report(bench):
    save_model(lab_model(), path := bench.folder / "p1" / "A.npz")
    path.with_suffix(".html").write_text("The report")
    service = bench.serve(path)
    service.do("save", name="B")
    assert service.status["in_use"].items() >= {"name": "B", "has_report": True}.items()
    service.do("reset")
    assert (service.status["in_use"]["name"], service.status["model"]) == ("A", lab_model().id)


def test_the_mode_and_the_latency_end_with_the_participant(bench):
    save_model(lab_model(), bench.folder / "shared.npz")
    service = bench.serve(lab_model())
    service.do("adapt", mode="off")
    assert service.status["latency"]
    service.do("participant", name="p2")
    service.do("load", name="shared")
    assert service.messages["status"][-1]["latency"] is None
    assert service.status["adaptation"]["mode"] == lab_model().settings.adaptation.mode != "off"


def crash_in_calibration(bench):
    service = bench.serve(record=True)
    service.do("calibrate", protocol="quick")
    service.next("cue", trial=5)
    service.crash()


def test_a_recovered_model_at_chance_is_asked_about_until_the_answer(bench):
    crash_in_calibration(bench)
    service = bench.serve(lab_model())
    service.verdict = CHANCE
    service.do("recover")
    assert service.outcome().items() >= {"held_back": True, "awaits_choice": True}.items()
    assert service.status["in_use"]["verdict"]["above_chance"]
    service.do("keep")
    assert not service.status["calibration"]["awaits_choice"]


def test_a_cancelled_recovery_is_offered_again_and_a_repeated_dismissal_takes_one_offer(bench):
    crash_in_calibration(bench)
    crash_in_calibration(bench)
    service = bench.serve()
    offer, service.training_ends = service.status["unfinished"], False
    service.do("recover", recording=offer["recording"])
    service.do("cancel")
    assert service.status["unfinished"] == offer and len(list(bench.folder.glob("*/unfinished-*"))) == 2
    service.do("recover", discard=True, recording=offer["recording"])
    assert "no unfinished" in service.refusal("recover", discard=True, recording=offer["recording"])
    assert service.status["unfinished"] not in (None, offer)


def test_scores_are_in_the_status_until_another_model_is_loaded_and_a_cut_trial_has_none(bench):
    save_model(lab_model(), bench.folder / "p1" / "m.npz")
    service = bench.serve()
    service.do("calibrate", protocol="quick", start_from="m", name="next")
    service.next("cue", phase="imagery", trial=3)
    service.run(2.5)
    service.do("cancel")
    calibration = service.status["calibration"]
    assert calibration["blocks"] == [{"block": 1, "hits": [True, True], "done": False}]
    assert (calibration["score"]["trial"], calibration["name"]) == (2, "next")
    service.do("load", name="m")
    assert service.status["calibration"].items() >= {"score": None, "blocks": []}.items()


def test_a_calibration_that_ends_after_two_trials_says_that_they_are_too_few(bench):
    service = bench.serve()
    service.verdict = None
    service.do("calibrate", protocol="quick")
    service.next("cue", phase="pause", trial=2)
    service.do("finish")
    assert "too few trials to train on: 2 in all" in service.outcome()["error"]


def flicker_codes(bench, service, _):
    """Be a c-VEP screen at 60 frames a second, for one trial. Each request has the frames of the loop's next turn."""
    rng, frame = np.random.default_rng(round(100 * bench.lab.now)), math.ceil(60 * bench.lab.now)
    cue = service.messages["cue"][-1]
    while cue is service.messages["cue"][-1] and cue["phase"] == "imagery":
        markers = []
        while frame / 60 < bench.lab.now + 0.16:
            lit = [item for item in "QUICK4ABDEFG" if rng.random() < 0.5]
            markers.append({"marker": f"light:{','.join(lit)}", "time": frame / 60})
            bench.person.see(frame / 60, bench.person.shown in lit)
            frame += 1
        service.do("marks", markers=markers)


@pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300", "cvep"])
def test_a_driver_that_drops_out_and_returns_in_mid_calibration_costs_one_repeated_trial(bench, paradigm):
    bench.person.flicker = TARGETS
    changes = {"imagery": {"signal": {"bank": [], "hop": 0.16}}, "ssvep": {"targets": TARGETS}}.get(paradigm, {})
    service = bench.serve(**changes)
    (bench.folder / "p300.toml").write_text(MENU)
    protocol, trials = {"imagery": ("quick", 6), "ssvep": ("quick", 3), "p300": ("p300", 8), "cvep": ("cvep", 6)}[
        paradigm
    ]
    show = {"p300": flash, "cvep": flicker_codes}.get(paradigm, lambda _, service, seconds: service.run(seconds))
    total = service.do("calibrate", protocol=protocol, trials=trials)["trials"]

    def go_on(until):
        while not until():
            show(bench, service, 0.5)
            service.run(0.01)

    service.next("cue")
    go_on(lambda: service.messages["cue"][-1].items() >= {"phase": "imagery", "trial": 3}.items())
    bench.amplifier.kill()
    service.run(6)
    assert service.calibration["waits_for"] == "signal"
    Amplifier(bench.lab, bench.person, channels=CAP[::-1])
    go_on(lambda: service.calibration["state"] != "cueing")
    ((job, recording),) = service.trained
    assert train_and_score(build_dataset([recording], job.settings), None, jobs=1).verdict.above_chance
    assert cued(service) == [1, 2, 3, *range(3, total + 1)]
    items = {"p300": ["Play", "Back", "Next", "Stop"] * 2, "cvep": [*"QUICK4"]}
    assert service.calibration["cued"] == items.get(paradigm, [])


@pytest.mark.parametrize(("looks", "trials"), [(True, 3), (False, 6)])
def test_a_cvep_calibration_ends_early_only_if_its_model_is_good_enough(bench, looks, trials):
    if not looks:
        bench.person.see = lambda time, lit: None
    service = bench.serve()
    service.do("calibrate", protocol="cvep")
    service.next("cue")
    while service.calibration["state"] == "cueing":
        flicker_codes(bench, service, 0.5)
        service.run(0.01)
    assert service.outcome()["state"] == "done"
    assert sum(cue["phase"] == "imagery" for cue in service.messages["cue"]) == trials


def test_lasting_noise_is_never_called_good_with_no_model(bench):
    service = bench.serve()
    spoil(bench.person, "noise")
    service.run(3)
    began = bench.lab.now
    service.run(60)
    assert {status["signal"]["state"] for status in service.since("status", began)} == {"bad_signal"}
    assert {each["fault"] for each in service.since("monitor", began)[-1]["electrodes"]} == {"noisy"}
    assert service.alerts == ["not_eeg"] and service.status["alerts"][0]["plain"]
    assert "not fit for a calibration" in service.refusal("calibrate")
