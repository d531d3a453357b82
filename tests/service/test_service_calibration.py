"""Calibrations in simulated time: cues that were shown as labelled, and other programs' cues."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from processes import wait_for
from simulated_lab import Amplifier, MarkerProgram
from simulated_service import CHANCE, QUICK, lab_model

from realtime_spd import load_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.service.calibration import trials


def cued(service):
    return [cue["trial"] for cue in service.messages["cue"] if cue["phase"] == "cue"]


def test_a_whole_visit(bench):
    service = bench.serve(record=True, signal={"bank": [], "hop": 0.16})
    service.verdict = None
    assert service.status["state"] == "idle" and "No model" in service.refusal("save")
    assert service.do("calibrate", trials=8, name="first") == {"ok": True, "name": "first", "trials": 16}
    service.next("cue", phase="imagery", trial=3)
    service.do("pause")
    assert service.messages["cue"][-1]["instruction"].startswith("Paused")
    service.run(9)
    service.do("resume")
    assert "running" in service.refusal("participant", name="p2")
    done = service.outcome()
    assert done["verdict"]["above_chance"] and Path(done["report"]).is_file()
    model = load_model(bench.folder / "p1" / "first.npz")
    assert (model.info.participant, model.classes) == ("p1", ["left", "right", "rest"])
    assert Counter(name for name, _ in service.trials()) == {"left": 8, "right": 8, "rest": 12}
    assert all(cue["instruction"] for cue in service.messages["cue"] if cue["phase"] not in ("fixation", "pause"))
    assert not service.messages["command"]
    in_use = service.status["in_use"]
    assert (in_use["name"], in_use["verdict"], in_use["has_report"]) == ("first", done["verdict"], True)
    assert service.do("list")["reports"] == {"first": str(Path(done["report"]).resolve())}

    for bench.person.shown in ["left", "right"] * 2:
        assert service.next("command", seconds=6)["label"] == bench.person.shown

    service.do("participant", name="p2")
    status = service.status
    assert (status["state"], status["model"], status["in_use"], status["calibration"]) == ("idle", None, None, None)
    assert "p2" in status["recording"]["path"] and "p2 has no model named first" in service.refusal(
        "load", name="first"
    )
    service.close()
    (recording,) = bench.folder.glob("p1/*.xdf")
    assert len(build_dataset([read_recording(recording)], settings_from({})).runs[0].trials) == 28
    assert len(list(bench.folder.glob("p2/*.xdf"))) == 1 and not list(bench.folder.glob("*/unfinished-*"))


@pytest.mark.parametrize("phase", ["fixation", "cue", "imagery"])
def test_a_trial_that_a_stall_spoiled_is_given_again(bench, phase):
    service = bench.serve()
    service.do("calibrate", protocol="quick")
    service.next("cue", phase=phase, trial=2)
    bench.lab.advance(10)
    service.outcome()
    assert cued(service) == ([1, 2, 3, 4, 5, 6] if phase == "fixation" else [1, 2, 2, 3, 4, 5, 6])
    shown = {cue["trial"]: cue for cue in service.messages["cue"] if cue["phase"] == "cue"}
    ended = {cue["trial"]: cue["sent"] for cue in service.messages["cue"] if cue["phase"] == "pause"}
    for (name, trial), cue in zip(service.trials(), shown.values(), strict=True):
        assert name == cue["class"] and trial.onset == pytest.approx(cue["sent"], abs=0.05)
        assert ended[cue["trial"]] - cue["sent"] == pytest.approx(4.6, abs=0.15)


def test_cues_wait_for_an_amplifier_that_holds_its_samples_back(bench):
    service = bench.serve()
    service.do("calibrate", protocol="quick")
    service.next("cue", phase="imagery", trial=2)
    bench.amplifier.holding, bench.amplifier.backlog_pace = True, 2
    service.run(5)
    bench.amplifier.holding, released = False, bench.lab.now
    again = service.next("cue", phase="cue")
    assert again["trial"] == 2 and again["sent"] > released + 4
    service.outcome()
    assert service.trials()[1][1].onset == pytest.approx(again["sent"], abs=0.05) and len(service.trials()) == 6


def test_trials_are_kept_when_the_amplifier_s_clock_starts_again(bench):
    bench.amplifier.clock_lead = 5000
    service = bench.serve(record=True)
    service.do("calibrate", protocol="quick")
    service.next("cue", phase="imagery", trial=4)
    bench.replace_amplifier().clock_lead = -bench.lab.now
    service.outcome()
    service.close()
    recording = read_recording(next(bench.folder.glob("p1/*.xdf")))
    assert np.diff(recording.times).min() > 0
    assert len(build_dataset([recording], settings_from({})).runs[0].trials) == 6
    assert len(build_dataset([service.trained[0][1]], settings_from({})).runs[0].trials) == 6


def test_a_calibration_can_wait_for_its_start(bench):
    service = bench.serve()
    service.do("calibrate", protocol="quick", wait=True)
    service.run(30)
    assert service.calibration["awaits_start"] and {cue["phase"] for cue in service.messages["cue"]} == {"ready"}
    assert "nothing to finish" in service.refusal("finish")
    service.do("start")
    assert "already" in service.refusal("start")
    assert service.outcome()["state"] == "done" and len(service.trials()) == 6


def test_the_first_cue_waits_until_other_programs_can_have_found_the_cue_stream(bench):
    service = bench.serve(settle=0)
    bench.lab.advance(5)
    service.run(0.2)
    service.do("calibrate", protocol="quick")
    assert service.calibration["state"] == "cueing" and not service.lsl_cues
    service.run(2)
    assert service.lsl_cues[0][1] == "ready"


def test_electrodes_that_die_during_a_first_calibration_are_named_once(bench):
    service = bench.serve()
    service.do("calibrate", protocol="quick")
    service.next("cue", trial=1)
    bench.person.dead = {"C3", "O1"}
    assert service.outcome()["warnings"] == [
        "These electrodes failed during the calibration: C3 flat. Pause, and mend them."
    ]


def test_a_cancelled_calibration_says_so_and_trains_nothing(bench):
    service = bench.serve(record=True)
    service.do("calibrate", protocol="quick")
    service.next("cue", trial=2)
    assert "own cues" in service.refusal("mark", marker="left")
    service.do("cancel")
    assert service.messages["cue"][-1]["instruction"] == "The calibration was stopped."
    assert service.calibration["state"] == "cancelled" and not service.trained
    assert not list(bench.folder.glob("*/unfinished-*"))


@pytest.mark.parametrize("keep_better", [True, False])
def test_a_model_at_chance_is_held_back_if_asked_and_keeps_its_warning(bench, keep_better):
    service = bench.serve(lab_model())
    service.verdict = CHANCE
    service.do("calibrate", protocol="quick", name="weak", keep_better=keep_better)
    assert service.outcome()["held_back"] == keep_better == ("chance" not in service.notices)
    service.do("load", name="weak")
    service.do("calibrate", protocol="quick")
    service.do("cancel")
    assert "no better than chance" in service.notices and service.status["in_use"]["name"] == "weak"


def test_a_slow_stream_is_refused(bench):
    bench.amplifier.keeps = 0.5
    service = bench.serve()
    assert "Far fewer samples" in service.notices and "declares 125 Hz" in service.refusal("calibrate")


def test_markers_on_another_clock_are_reported_before_a_calibration(bench):
    bench.amplifier.clock_lead, program = 5000, MarkerProgram(bench.lab)
    service = bench.serve()
    program.send("hello")
    service.run(1)
    assert "different clocks" in service.notices and "different clocks" in service.refusal("calibrate", follow=True)


def test_a_removed_folder_is_reported_and_calibration_waits_for_a_new_recording(bench):
    service = bench.serve(lab_model(), record=True)
    shutil.rmtree(bench.folder)
    wait_for(lambda: service.status["recording"]["state"] == "stopped", "the recorder to notice")
    assert "removed" in service.notices and "Recording has stopped" in service.refusal("calibrate")
    service.do("participant", name="p1")
    assert (service.status["recording"]["state"], service.status["state"]) == ("on", "running")
    service.do("calibrate")


def test_a_folder_that_cannot_be_written_is_refused_before_the_first_trial(bench):
    bench.folder.mkdir()
    (bench.folder / "p1").write_text("a file in the folder's place")
    service = bench.serve()
    assert "Cannot write to" in service.refusal("calibrate", force=True)


@pytest.mark.parametrize("ending", ["crash", "close"])
def test_the_next_start_recovers_only_the_trials_of_the_unfinished_calibration(bench, ending):
    program, first = MarkerProgram(bench.lab), bench.serve(record=True)
    for stray in ("left", "right"):
        program.send(stray)
        first.run(5)
    program.send("left")
    first.do("calibrate", protocol="quick", name="cut")
    first.next("cue", phase="imagery", trial=2)
    bench.lab.advance(3)
    first.next("cue", phase="fixation", trial=5)
    getattr(first, ending)()

    second = bench.serve(participant=None)
    assert second.status["unfinished"].items() >= {"participant": "p1", "trials": 5, "total": 6}.items()
    assert "send recover" in second.notices
    second.do("recover")
    assert second.outcome()["state"] == "done"
    shown = {cue["trial"]: cue["class"] for cue in first.messages["cue"] if cue["phase"] == "cue"}
    assert [name for name, _ in second.trials()] == list(shown.values())
    status = second.status
    assert (status["participant"], status["in_use"]["name"], status["unfinished"]) == ("p1", "cut", None)
    second.close()
    assert bench.serve().status["unfinished"] is None


def test_a_recovered_model_is_not_given_to_someone_else_and_an_offer_can_be_discarded(bench):
    for name in ("a", "b"):
        service = bench.serve(participant=name, record=True)
        service.do("calibrate", protocol="quick")
        service.next("cue", trial=5)
        service.crash()
    service = bench.serve(participant="c")
    service.do("recover", discard=True)
    service.do("recover")
    assert service.outcome()["held_back"] and service.status["model"] is None
    assert "no unfinished" in service.refusal("recover") and not list(bench.folder.glob("*/unfinished-*"))


def follow(bench, trials=20):
    program, service = MarkerProgram(bench.lab), bench.serve()
    service.do("calibrate", follow=True, trials=trials)

    def send(*script):
        for step in script:
            program.send(step) if isinstance(step, str) else service.run(step)

    return program, service, send


@pytest.mark.parametrize("last", ["its trials", "end twice", "exit", "finish"])
def test_a_program_that_sends_end_after_each_trial_gets_all_its_trials(bench, last):
    program, service, send = follow(bench, 3 if last == "its trials" else 20)
    send("left", 4, "end", 1, "right", 4, "end", 90, "feet", 4, "end", 1, *["left", 4, "end", 1, "right", 4, "end"] * 2)
    if last == "end twice":
        send("end")
    elif last == "exit":
        program.kill()
    elif last == "finish":
        service.do("finish")
    service.run(1)
    assert service.calibration["state"] == "done" and len(service.trials()) == 6
    assert "send finish" in service.calibration["warnings"][0]


def test_a_program_that_sends_end_once_ends_the_calibration(bench):
    _, service, send = follow(bench)
    send("end", 1, *["left", 5, "right", 5] * 2, "end", 0.5)
    assert service.calibration["state"] == "done" and len(service.trials()) == 4


def test_cues_that_come_while_the_signal_is_being_checked_count(bench):
    program, service = MarkerProgram(bench.lab), bench.serve(settle=1)
    service.do("calibrate", follow=True, trials=2)
    assert service.calibration["state"] == "checking"
    for label in ["left", "right"] * 2:
        program.send(label)
        service.run(4.5)
    assert len(service.trials()) == 4


def test_a_game_can_give_the_cues_by_request(bench):
    _, service, _ = follow(bench, 2)
    for label in ["left", "right"] * 2:
        service.do("mark", marker=label)
        service.run(4.5)
    assert [name for name, _ in service.trials()] == ["left", "right"] * 2 and cued(service) == [1, 2, 3, 4]


def test_a_repeated_marker_costs_the_same_each_time_and_none_is_lost(bench, monkeypatch):
    looked_at, find = [], trials.find_trials
    monkeypatch.setattr(trials, "find_trials", lambda given, *rest: looked_at.extend(given) or find(given, *rest))
    _, service, send = follow(bench)
    for label in ["left", "right"] * 2:
        send(*[*[label] * 200, 0.08] * 20, 2.5)
    service.do("finish")
    assert cued(service) == [1, 2, 3, 4] and len(service.trained[0][1].markers) >= 16_000 and len(looked_at) < 1000


def test_cues_that_match_no_class_are_pointed_out_early(bench):
    _, service, send = follow(bench)
    send(*["769", 1, "770", 1] * 3)
    (warning,) = service.calibration["warnings"]
    assert "No marker so far is a class's cue" in warning and "'769'" in warning


@pytest.mark.parametrize("chosen", ["PsychoPy", None])
def test_a_second_program_s_cues_stop_a_calibration_unless_one_is_chosen_and_a_neighbour_s_never_count(bench, chosen):
    Amplifier(bench.lab, bench.person, "Other")
    others = [MarkerProgram(bench.lab, "Other-markers"), MarkerProgram(bench.lab, "Second rig")]
    program, service = MarkerProgram(bench.lab), bench.serve(stream="Amp", markers=chosen)
    service.do("calibrate", follow=True, trials=2)
    for label, wrong in [("left", "right"), ("right", "left")] * 2:
        program.send(label)
        service.run(1)
        for other in others:
            other.send(wrong)
        service.run(3.5)
    if chosen:
        lengths = [(name, round(trial.stop - trial.onset)) for name, trial in service.trials()]
        assert lengths == [("left", 4), ("right", 4)] * 2
    else:
        assert "Second rig, PsychoPy. Choose with --markers" in service.calibration["error"] and not service.trained


def test_a_protocol_in_the_data_folder_is_offered_at_once_and_wins_over_a_shipped_one(bench):
    service = bench.serve()
    assert {"default", "four-classes", "feedback", "ssvep", "p300"} <= set(service.do("list")["protocols"])
    assert "four-classes" in service.refusal("calibrate", protocol="absent")
    (bench.folder / "four-classes.toml").write_text(QUICK)
    assert service.do("calibrate", protocol="four-classes")["trials"] == 6
