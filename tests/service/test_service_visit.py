"""The right person, the right model and no late command, in simulated time."""

from itertools import pairwise

import msgspec
import pytest
from simulated_lab import CAP, Amplifier, MarkerProgram, Person
from simulated_service import lab_model

from realtime_spd import load_model, save_model
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.offline.replay import replay_session

EAGER = {"threshold": 0.5, "hysteresis": 0, "dwell": 0, "refractory": 0, "smoothing": 0}


def neighbour(bench, **options):
    return Amplifier(bench.lab, Person(level=1000), **options)


@pytest.mark.parametrize("source_id", [None, "", "same for all"])
@pytest.mark.parametrize("fault", ["mute", "killed", "frozen"])
def test_a_namesake_is_taken_only_on_the_operator_s_word(bench, fault, source_id):
    own = bench.replace_amplifier(source_id=source_id)
    service = bench.serve(lab_model())
    other = neighbour(bench, source_id=source_id)
    service.run(1)
    assert "No other" in service.refusal("amplifier")
    own.mute, own.answers, own.alive = True, fault == "mute", fault != "killed"
    service.run(10)
    status = service.status
    assert (status["state"], status["other_amplifier"]) == ("waiting", str(other.listing)) and not other.sent
    assert "send amplifier" in status["reason"]
    service.do("amplifier")
    service.next("decision", seconds=4, state="ok")
    assert other.sent and service.status["other_amplifier"] is None


@pytest.mark.parametrize("fault", ["killed", "frozen"])
@pytest.mark.parametrize("beside_a_namesake", [False, True])
def test_an_amplifier_that_restarts_with_a_new_source_id_is_taken_back_unasked(bench, fault, beside_a_namesake):
    service = bench.serve(lab_model())
    other = beside_a_namesake and neighbour(bench)
    service.run(1)
    bench.amplifier.mute, bench.amplifier.answers, bench.amplifier.alive = True, False, fault == "frozen"
    assert "Amp" in service.next("status", seconds=2, state="waiting")["reason"]
    Amplifier(bench.lab, bench.person)
    service.next("decision", seconds=1, state="warming_up")
    service.next("decision", seconds=3, state="ok")
    assert not (other and other.sent)
    assert [each["seq"] for each in service.messages["decision"]] == list(
        range(1, len(service.messages["decision"]) + 1)
    )


@pytest.mark.parametrize("doubt", ["ours still answers", "another host", "the neighbour restarted", "another name"])
def test_a_newcomer_that_may_be_someone_else_s_is_not_taken(bench, doubt):
    service = bench.serve(lab_model())
    if doubt == "the neighbour restarted":
        earlier = neighbour(bench)
        service.run(1)
        earlier.kill()
    bench.amplifier.mute, bench.amplifier.answers = True, doubt == "ours still answers"
    service.run(2)
    other = neighbour(bench, **{"another host": {"host": "next door"}, "another name": {"name": "B"}}.get(doubt, {}))
    service.run(5)
    assert service.status["other_amplifier"] == str(other.listing) and not other.sent


def test_the_service_waits_for_a_late_amplifier_and_never_guesses_between_two(bench):
    bench.amplifier.kill()
    service = bench.serve(lab_model())
    assert "No EEG stream" in service.status["reason"]
    bench.replace_amplifier()
    other = neighbour(bench, name="it's the neighbour")
    service.run(2)
    assert all(part in service.status["reason"] for part in ("Several", "Amp", "it's the neighbour"))
    other.kill()
    service.next("status", seconds=2, state="running", stream="Amp")


def test_each_connection_is_checked_against_the_model(bench):
    bench.replace_amplifier(rate=500)
    service = bench.serve(lab_model())
    assert "500 Hz" in service.status["reason"] and "125 Hz" in service.status["reason"]
    bench.replace_amplifier(channels=CAP[:3])
    service.run(2)
    assert "3 of the model's 6" in service.status["reason"] and not service.messages["decision"]
    bench.replace_amplifier(channels=[f"EEG {name.lower()}-REF" for name in reversed(CAP) if name != "C3"] + ["TRG"])
    assert service.next("decision", seconds=4, state="degraded")["bad_channels"] == ["C3"]
    bench.replace_amplifier(channels=[""] * 6)
    service.run(2)
    assert "by position" in service.notices


def test_names_apply_to_each_connection_and_a_wrong_count_is_the_reason(bench):
    bench.replace_amplifier(channels=[""] * 9)
    service = bench.serve(lab_model(), names=",".join([*CAP, "-"]))
    assert service.messages["decision"][-1]["state"] == "ok" and "position" not in service.notices
    bench.replace_amplifier(channels=[""] * 7)
    service.run(2)
    assert "--names gives 9 names" in service.status["reason"]


def alternate(bench):
    """So that an eager model always has a command to give."""
    bench.lab.each_tick.append(lambda: setattr(bench.person, "shown", ["left", "right"][int(bench.lab.now / 1.5) % 2]))


@pytest.mark.parametrize("stall", ["service", "amplifier", "amplifier, slowly", "amplifier, stamping late"])
def test_a_backlog_is_recorded_but_gives_no_late_command(bench, stall):
    alternate(bench)
    service, amplifier = bench.serve(lab_model(), record=True, commands=EAGER), bench.amplifier
    amplifier.holding, amplifier.stamps_on_sending = stall != "service", "late" in stall
    amplifier.backlog_pace = 3 if "slowly" in stall else 100
    bench.lab.advance(16) if stall == "service" else service.run(16)
    amplifier.holding, resumed = False, bench.lab.now
    service.run(24)
    service.close()
    commands, recording = service.since("command", resumed), next(bench.folder.glob("p1/*.xdf"))
    assert commands and all(command["sent"] - command["time"] < 1 for command in commands)
    # The backlog's last second is still current. It gives one command for the class that is held as it begins, and
    # one more if the class changes within it. So a bound of one would depend on where in a trial the stall ends.
    at_once = [command["label"] for command in commands if command["sent"] < resumed + 0.05]
    assert len(at_once) == len(set(at_once)) <= 2
    late = [each["label"] for each in service.messages["decision"] if each["label"] and each["time"] < resumed - 1]
    assert stall.endswith("late") or sum(first != second for first, second in pairwise(late)) > 5
    assert sum(len(each) for _, each in replay_session(XdfFile(recording))) == len(service.messages["command"])
    assert len(read_recording(recording).times) == len(amplifier.sent)


def test_what_was_buffered_during_a_slow_start_gives_no_late_command(bench):
    alternate(bench)
    # A decoder that adapts would take 100 s of such restless alternation for this person's rest.
    service = bench.serve(lab_model(), commands=EAGER, adaptation={"mode": "off"}, settle=0)
    bench.lab.advance(100)
    service.run(6)
    assert service.messages["command"] and all(each["sent"] - each["time"] < 1 for each in service.messages["command"])


def test_no_command_fires_at_half_the_declared_rate(bench):
    alternate(bench)
    bench.amplifier.keeps = 0.5
    service = bench.serve(lab_model(), commands=EAGER, settle=30)
    assert service.messages["decision"][-1]["label"] and not service.messages["command"]


def test_a_steady_loss_is_reported_and_one_dropout_is_not(bench):
    service = bench.serve()
    bench.amplifier.mute = True
    service.run(0.6)
    bench.amplifier.mute = False
    service.run(20)
    assert not any(status["notices"] for status in service.messages["status"])
    bench.amplifier.keeps = 0.94
    service.run(20)
    assert "About 6% of the samples are being lost" in service.notices


def test_a_restart_without_a_participant_says_where_the_eeg_goes(bench):
    bench.serve(participant="p7", record=True).close()
    service = bench.serve(participant=None, record=True)
    assert "filed under anonymous. The last one was p7" in service.notices
    service.do("participant", name="p7")
    assert not service.notices


def test_a_pause_shows_without_a_signal_and_ends_with_the_participant(bench):
    service = bench.serve()
    bench.amplifier.mute = True
    service.run(2)
    service.do("pause")
    assert (service.messages["status"][-1]["state"], service.messages["status"][-1]["paused"]) == ("waiting", True)
    service.do("participant", name="p2")
    assert not service.status["paused"]


def test_the_model_in_use_is_named_and_the_operator_s_mode_outlasts_it(bench):
    save_model(lab_model(), path := bench.folder / "p1" / "old.npz")
    service = bench.serve(path)
    assert service.status["in_use"].items() >= {"name": "old", "created": "2026-01-05T09:30:00"}.items()
    service.do("adapt", mode="off")
    steps = [("save", {}), ("calibrate", {"protocol": "quick"}), ("calibrate", {"protocol": "feedback", "trials": 2})]
    for number, (cmd, fields) in enumerate(steps):
        service.do(cmd, name=f"m{number}", **fields)
        service.until(lambda: service.messages["status"][-1]["state"] == "running")
        assert (service.status["in_use"]["name"], service.status["adaptation"]["mode"]) == (f"m{number}", "off")
    service.do("load", name="old")
    assert (service.status["in_use"]["name"], service.status["adaptation"]["mode"]) == ("old", "off")
    assert load_model(path.with_stem("m0")).info.participant == "p1"


def test_replay_equals_live_across_a_reconnect_a_pause_and_a_model_swap(bench):
    program, service = MarkerProgram(bench.lab), bench.serve(record=True)
    service.do("participant", name="p0")
    save_model(lab_model(), bench.folder / "p0" / "m.npz")
    service.do("load", name="m")
    service.run(3)
    service.do("participant", name="p2")
    save_model(lab_model(), bench.folder / "p2" / "m.npz")
    began = len(service.messages["decision"])
    service.do("load", name="m")
    service.do("adapt", mode="supervised")
    for bench.person.shown in ("left", "right"):
        program.send(bench.person.shown)
        service.run(5)
    assert service.status["adaptation"]["trials_learned"] == 2
    saved = service.do("save", name="adapted")
    bench.replace_amplifier()
    bench.person.dead = {"C4"}
    service.next("decision", state="degraded")
    bench.person.dead = set()
    for cmd, fields in [("pause", {}), ("resume", {}), ("load", {"name": "adapted"}), ("mark", {"marker": "left"})]:
        service.do(cmd, **fields)
        service.run(3)
    for cmd, fields in [("reset", {}), ("adapt", {"mode": "self"})]:
        service.do(cmd, **fields)
        service.next("decision", state="ok", model=saved["model"])
    service.close()
    live = [
        {key: value for key, value in each.items() if key != "sent"} for each in service.messages["decision"][began:]
    ]
    file = XdfFile(next(bench.folder.glob("p2/*.xdf")))
    assert began and [msgspec.to_builtins(each) for decisions, _ in replay_session(file) for each in decisions] == live
    frozen = [msgspec.to_builtins(each) for decisions, _ in replay_session(file, adapt="off") for each in decisions]
    assert [each["sample"] for each in frozen] == [each["sample"] for each in live] and frozen != live


def test_a_new_marker_stream_is_opened_at_the_next_search(bench):
    service = bench.serve(lab_model(), adaptation={"mode": "supervised"})
    program = MarkerProgram(bench.lab)
    service.run(0.1)
    program.send("left")
    service.run(5)
    assert service.status["adaptation"]["trials_learned"] == 1


def test_a_clean_stop_records_what_had_not_been_read(bench):
    service = bench.serve(record=True)
    bench.lab.advance(3)
    service.close()
    assert len(read_recording(next(bench.folder.glob("p1/*.xdf"))).times) == len(bench.amplifier.sent)


def test_names_in_any_script_are_taken_and_paths_never(bench):
    service = bench.serve()
    for name in ("राम", "สมศักดิ์", "علی\u200cرضا", "李雷", "Jose\u0301"):
        service.do("participant", name=name)
    assert service.status["participant"] == "José"
    for name in ("../outside", str(bench.folder / "outside"), "..", "a\\b", "a\0", "NUL", "", "\u0301a", "a\x1b"):
        for cmd, field in [("load", "name"), ("participant", "name"), ("calibrate", "protocol")]:
            assert "cannot be a" in service.refusal(cmd, **{field: name})
