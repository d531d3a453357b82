"""SSVEP, P300, feedback and the sandbox's player in the service, in simulated time."""

import json
from pathlib import Path

import pytest
from simulated_lab import MarkerProgram
from simulated_service import GOOD, QUICK, SimulatedService, lab_model
from visits import MENU, SCREEN, TARGETS, Player, assert_replays, flash, recorded

from realtime_spd import save_model
from realtime_spd.io.xdf import journal


def test_targets_decode_with_no_model_on_each_amplifier_and_replay(bench):
    bench.person.flicker = TARGETS
    service = bench.serve(record=True, targets=TARGETS, settle=12)
    status = service.status
    assert (status["paradigm"], status["stimulus"]["targets"]) == ("ssvep", TARGETS) and not service.messages["command"]
    bench.person.shown = "right"
    assert service.next("command", seconds=5)["label"] == "right"
    bench.person.shown = None
    bench.replace_amplifier(rate=200, channels=("Oz", "O2", "Cz"))
    service.run(12)
    bench.person.shown = "left"
    assert service.next("command", seconds=5)["label"] == "left"
    assert_replays(bench, service)


def test_targets_go_on_for_the_next_participant_and_an_unfit_amplifier_is_named(bench):
    service = bench.serve(targets=TARGETS)
    service.do("participant", name="p2")
    assert service.status["state"] == "running"
    bench.replace_amplifier(channels=("Oz", "Trigger"))
    service.run(3)
    assert service.status["state"] == "waiting" and "Two or more EEG channels" in service.status["reason"]


def test_the_default_protocol_is_that_of_the_targets_and_a_named_one_has_its_own_paradigm(bench):
    service = bench.serve(targets=TARGETS)
    for protocol, paradigm, total in [("default", "ssvep", 15), ("ssvep", "ssvep", 20), ("left-right", "imagery", 40)]:
        assert service.do("calibrate", protocol=protocol)["trials"] == total and service.status["paradigm"] == paradigm
        service.do("cancel")
    assert service.status["stimulus"]["targets"] == TARGETS
    (bench.folder / "feet.toml").write_text('classes = ["hands", "feet"]')
    assert "are not the targets" in service.refusal("calibrate", protocol="feet")


def test_a_trial_while_the_flicker_is_stopped_is_given_again(bench):
    service = bench.serve(targets=TARGETS)
    service.do("calibrate", protocol="quick")
    service.next("cue", phase="imagery", trial=2)
    service.do("display", **SCREEN | {"stimulating": False})
    service.run(20)
    assert "not stimulating" in service.notices and service.messages["cue"][-1]["phase"] == "break"
    resumed = bench.lab.now
    service.do("display", **SCREEN)
    service.outcome()
    assert [trial.onset > resumed for _, trial in service.trials()] == [False, *[True] * 8]


def test_the_screen_s_report_reaches_the_status_and_lapses(bench):
    service = bench.serve(targets=TARGETS)
    service.do("display", **SCREEN)
    assert service.status["display"] == SCREEN and "screen" not in service.notices
    service.do("display", **SCREEN | {"refresh_hz": 30, "dropped_share": 0.2})
    assert "dropping frames" in service.notices and "cannot show right:" in service.notices
    service.run(6)
    assert service.status["display"] is None


def test_p300_cues_each_item_trains_and_then_gives_feedback(bench):
    service = bench.serve(record=True)
    service.verdict = None
    (bench.folder / "menu.toml").write_text(MENU)
    assert service.do("calibrate", protocol="menu", trials=8)["trials"] == 8
    assert service.status["stimulus"]["grid"] == [["Play", "Stop"], ["Next", "Back"]]
    service.run(12)
    assert "No flashes" in service.calibration["warnings"][0] and service.calibration["trial"] == 1
    flash(bench, service, 200)
    assert service.outcome()["verdict"]["above_chance"]
    texts = [text for _, text in service.lsl_cues if not text.startswith("flash:")]
    assert texts[:5] == ["ready", "fixation", "attend:Play", "void", "break"]
    assert texts[-4:] == ["fixation", "attend:Stop", "pause", "end"]
    assert {cue["duration"] for cue in service.messages["cue"] if cue["phase"] == "imagery"} == {4.2}

    service.do("mark", marker="select")
    bench.person.shown, service.messages["cue"][-1]["phase"] = "Next", "imagery"
    flash(bench, service, 8, "done")
    assert [command["label"] for command in service.messages["command"]] == ["Next"]

    service.verdict = GOOD
    service.do("calibrate", protocol="feedback", trials=2)
    service.run(1)
    flash(bench, service, 60)
    assert [score["hit"] for score in service.messages["score"]] == [True, True]
    assert_replays(bench, service)


def test_a_followed_speller_ends_after_its_last_flash(bench):
    program, service = MarkerProgram(bench.lab), bench.serve()
    service.do("calibrate", protocol="p300", follow=True, trials=2)
    for item in "AA":
        program.send(f"attend:{item}")
        for _ in range(30):
            service.run(0.5)
            program.send("flash:A,B")
    service.outcome()
    recording = service.trained[0][1]
    assert len(recording.markers) == 62 and recording.times[-1] > recording.markers[-1].time + 1


@pytest.mark.parametrize("lead", [0.0, -0.1, 5000.0])
def test_a_mark_keeps_the_time_at_which_it_was_shown(bench, lead):
    bench.amplifier.clock_lead = lead
    service = bench.serve()
    service.do("calibrate", follow=True)
    service.run(1)
    shown = service.do("clock")["time"] - 0.3
    service.do("mark", marker="left", time=shown)
    assert "`clock`" in service.refusal("mark", marker="left", time=1.7e9)
    service.do("finish")
    assert service.trained[0][1].markers[0].time == pytest.approx(shown + lead * (lead > 0), abs=0.01)
    assert service.lsl_cues == [(shown, "left")]


def test_feedback_scores_each_trial_before_it_teaches(bench):
    service = bench.serve(record=True)
    assert "needs a model" in service.refusal("calibrate", protocol="feedback")
    save_model(lab_model(), bench.folder / "p1" / "yesterday.npz")
    assert "not feet, tongue" in service.refusal("calibrate", protocol="four-classes", start_from="yesterday")
    (bench.folder / "blocks.toml").write_text(QUICK.replace("every = 0", "every = 4") + "break_length = 1")
    service.do("calibrate", protocol="blocks", start_from="yesterday")
    assert service.status["adaptation"]["mode"] == "supervised" and "feedback" in service.refusal(
        "load", name="yesterday"
    )
    for trial in range(1, 7):
        cue = service.next("cue", phase="cue")
        assert cue["feedback"] and service.status["adaptation"]["trials_learned"] == trial - 1
        if trial == 2:
            service.next("cue", phase="imagery")
            bench.person.shown = {"left": "right", "right": "left"}[cue["class"]]
    service.outcome()
    scores = service.messages["score"]
    assert [score["hit"] for score in scores] == [True, False, True, True, True, True]
    blocks = [(score["block"], score["block_hits"], score["block_trials"]) for score in scores if score["block_done"]]
    assert blocks == [(1, 3, 4), (2, 2, 2)] and scores[1]["accuracy"] < 0.3 < 0.9 < scores[0]["accuracy"]
    assert Path(service.trained[0][0].start_from).stem == "yesterday" and not service.messages["command"]
    assert service.status["adaptation"]["mode"] == lab_model().settings.adaptation.mode != "supervised"
    assert_replays(bench, service)
    file = recorded(bench)
    rows = file.load(journal.text_stream(file, journal.SCORES), False)[0][0]
    assert [json.loads(row[0])["hit"] for row in rows] == [score["hit"] for score in scores]


def test_a_shared_model_of_other_people_at_another_rate_can_start_a_calibration(bench):
    bench.replace_amplifier(rate=250)
    service = bench.serve()
    save_model(lab_model().with_info(people=5), bench.folder / "lab.npz")
    assert service.do("list")["shared"] == ["lab"]
    service.do("calibrate", protocol="quick", start_from="lab")
    assert service.next("score")["hit"]


def test_a_start_model_that_could_not_serve_training_is_refused_before_the_first_trial(bench):
    service = bench.serve(channels="O1,Oz,Cz")
    save_model(lab_model(), bench.folder / "p1" / "m.npz")
    assert "two or more of these channels" in service.refusal("calibrate", start_from="m")
    assert not service.messages["cue"]


def test_another_program_s_cues_are_scored_and_teach_too(bench):
    program, service = MarkerProgram(bench.lab), bench.serve(lab_model())
    (bench.folder / "coded.toml").write_text("feedback = true\n[markers]\nleft = 1\nright = 2")
    service.do("calibrate", protocol="coded", follow=True)
    for code, bench.person.shown in [("1", "left"), ("2", "right")]:
        program.send(code)
        service.run(5)
    assert [(score["class"], score["hit"]) for score in service.messages["score"]] == [("left", True), ("right", True)]
    assert service.status["adaptation"]["trials_learned"] == 2


def test_a_player_is_steered_only_where_there_is_one(bench):
    assert "sandbox" in bench.serve().refusal("intend", label="left")
    service = SimulatedService(bench.lab, bench.folder, player=Player(), service={"record": False})
    assert "labels are" in service.refusal("intend", label="lfet")
    service.do("intend", label="left")
    service.do("player", skill=0.5, fault="gap")
    assert (
        service.messages["status"][-1]["player"].items() >= {"intent": "left", "skill": 0.5, "faults": ["gap"]}.items()
    )
