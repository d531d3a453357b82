"""The service as its own process, with real outlets in others."""

import json
import signal
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pylsl
import pytest
import pyxdf
import zmq
from processes import wait_for

from realtime_spd import Client, UserError, load_model
from realtime_spd.data.settings import Settings
from realtime_spd.io.lsl.library import discover
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.dataset import build_dataset
from realtime_spd.simulation.participant import SimulatedParticipant

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and resource limits")


def odd_amplifier(programs, **options):
    script = Path(__file__).with_name("odd_amplifier.py")
    return programs.spawn(sys.executable, script, programs.stream, json.dumps(options))


def as_sent(messages):
    return [{key: value for key, value in message.items() if key != "heard"} for message in messages]


def inlet(name):
    opened = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=20)[0], recover=False)
    opened.open_stream(20)
    return opened


@posix_only
def test_survives_an_amplifier_that_is_late_killed_and_frozen(programs, model_path):
    service = programs.serve(model_path, "--no-record")
    service.next("status", lambda status: "No EEG stream" in status["reason"], state="waiting")
    amplifier = programs.simulate()
    service.next("decision", state="ok")

    for stop in (signal.SIGKILL, signal.SIGSTOP):
        amplifier.send_signal(stop)
        assert programs.stream in service.next("status", state="waiting")["reason"]
        amplifier = programs.simulate("--speed", "2")
        service.next("decision", state="warming_up")
        service.next("decision", state="ok")
        service.next("status", state="running", markers=f"{programs.stream}-markers")
    assert [each["seq"] for each in service.messages["decision"]] == list(
        range(1, len(service.messages["decision"]) + 1)
    )
    service.end()


def test_checks_each_connection_against_the_model(programs, model_path):
    service = programs.serve(model_path, "--no-record")
    for options, parts in [({"rate": 500}, ("500 Hz", "250 Hz")), ({"order": [0, 1, 2, 3]}, ("4 of the model's 22",))]:
        amplifier = odd_amplifier(programs, **options)
        service.next("status", lambda s, parts=parts: all(part in s["reason"] for part in parts), state="waiting")
        amplifier.kill()
    assert not service.messages["decision"]

    order = [*range(21, 7, -1), *range(7)]
    amplifier = odd_amplifier(programs, order=order, spelling="EEG {}-REF", scale=1e-6, unit="volts", trigger=True)
    assert service.next("decision", state="degraded")["bad_channels"] == ["C3"]
    assert service.do("status")["adaptation"]["reanchors"] == 0
    amplifier.kill()

    odd_amplifier(programs, spelling="")
    service.next("status", lambda status: "by position" in " ".join(status["notices"]), state="running")


def test_never_guesses_between_two_amplifiers_nor_moves_to_another(programs, model_path):
    amplifier, neighbour = programs.simulate(), programs.start("simulate", "--name", "it's the neighbour")
    wait_for(lambda: sum(stream.is_signal for stream in discover()) == 2, "both amplifiers")
    service = programs.serve(model_path, "--no-record")
    reason = service.next("status", lambda status: "Several" in (status["reason"] or ""))["reason"]
    assert programs.stream in reason and "it's the neighbour" in reason
    neighbour.kill()
    service.next("status", state="running", stream=programs.stream)
    programs.start("simulate", "--name", "it's the neighbour")
    amplifier.kill()
    service.next("status", lambda status: "neighbour" in (status["reason"] or ""), state="waiting")


def test_a_slow_stream_is_reported_and_calibration_refuses(programs):
    odd_amplifier(programs, pace=0.5, markers=[1, 2])
    service = programs.serve()
    service.next("status", lambda status: "Far fewer samples" in " ".join(status["notices"]))
    assert "declares 250 Hz" in service.send("calibrate")["error"]
    service.end()
    (recording,) = programs.folder.glob("calibration/anonymous/*.xdf")
    assert {marker.text for marker in read_recording(recording).markers} == {"1", "2"}


def test_markers_on_another_clock_are_reported_before_a_calibration(programs):
    odd_amplifier(programs, clock=5000, markers=["café", "", "\x1b[2J"])
    service = programs.serve("--no-record")
    service.next("status", lambda status: "different clocks" in " ".join(status["notices"]))
    assert "different clocks" in service.send("calibrate", follow=True)["error"]
    check = programs.run("check", "--seconds", "2")
    assert check.returncode == 1 and "different clocks" in check.stdout
    assert "caf\\\\xe9" in check.stdout and "''" in check.stdout and "\x1b" not in check.stdout


def test_clocks_that_run_fast_together_are_not_reported(programs):
    programs.simulate("--speed", "8")
    service = programs.serve("--no-record")
    service.next("status", lambda status: status["sample"] > 10_000)
    notices = {notice for status in service.messages["status"] for notice in status["notices"]}
    assert any("LSL clock" in notice for notice in notices) and not any("different" in notice for notice in notices)


@posix_only
def test_after_a_stall_the_backlog_is_recorded_but_gives_no_stale_command(programs, model_path):
    (programs.folder / "eager.toml").write_text(
        "[commands]\nthreshold = 0.5\nhysteresis = 0\ndwell = 0\nrefractory = 0"
    )
    programs.simulate()
    service = programs.serve(model_path, "--record", "a.xdf", "--config", "eager.toml")
    service.next("decision", state="ok")
    service.process.send_signal(signal.SIGSTOP)
    stalled = pylsl.local_clock()
    wait_for(lambda: pylsl.local_clock() > stalled + 8, "the stall to pass")
    resumed = pylsl.local_clock()
    service.process.send_signal(signal.SIGCONT)
    service.next("decision", lambda decision: decision["time"] > resumed)
    service.end()

    def stale(commands):
        return [command for command in commands if stalled + 0.1 < command["time"] < resumed - 1.1]

    assert stale(map(json.loads, programs.run("replay", "a.xdf", "--commands").stdout.splitlines()))
    assert not stale(service.messages["command"])
    assert np.diff(read_recording(programs.folder / "a.xdf").times).max() < 0.005


def test_replay_equals_live_across_a_reconnect_a_pause_and_a_model_swap(programs, model_path):
    amplifier = programs.simulate("--speed", "4")
    service = programs.serve(model_path, "--adapt", "supervised", "--record", "a.xdf", "--participant", "p1")

    def learns_from(trials):
        service.next("status", lambda status: status["adaptation"]["trials_learned"] >= trials)

    learns_from(2)
    saved = service.do("save", name="adapted")
    assert load_model(programs.folder / "calibration/p1/adapted.npz").info.participant == "p1"
    amplifier.kill()
    service.next("status", state="waiting")
    amplifier = programs.simulate("--speed", "4", "--fault", "flat:C4@0+999")
    service.next("decision", state="degraded")
    amplifier.kill()
    programs.simulate("--speed", "4", "--no-cues")
    service.next("decision", state="ok")
    service.do("pause")
    service.next("status", state="paused")
    service.do("resume")
    service.do("load", name="adapted")
    service.next("decision", state="ok", model=saved["model"])
    service.do("mark", marker="left")
    learns_from(1)
    for request in ({"cmd": "reset"}, {"cmd": "adapt", "mode": "self"}):
        service.do(**request)
        service.next("decision", state="ok")
    service.end()

    live = as_sent(service.messages["decision"])
    replayed = [json.loads(line) for line in programs.run("replay", "a.xdf").stdout.splitlines()]
    assert replayed[live[0]["seq"] - 1 :][: len(live)] == live
    assert {decision["state"] for decision in live} >= {"ok", "degraded", "warming_up"}
    assert len({decision["model"] for decision in live}) == 2

    frozen = [json.loads(line) for line in programs.run("replay", "a.xdf", "--adapt", "off").stdout.splitlines()]
    assert [each["sample"] for each in frozen] == [each["sample"] for each in replayed] and frozen != replayed
    streams = {each["info"]["name"][0]: each["time_series"] for each in pyxdf.load_xdf(programs.folder / "a.xdf")[0]}
    assert [json.loads(row[0]) for row in streams["realtime-spd decisions"]] == replayed
    assert [json.loads(row[0])["request"]["cmd"] for row in streams["realtime-spd control"]][:2] == ["save", "pause"]


def test_sigkill_loses_at_most_a_second_and_every_value_is_exact(programs, model_path):
    programs.simulate("--no-cues")
    service = programs.serve(model_path, "--record", "a.xdf")
    service.next("decision", lambda decision: decision["sample"] > 800)
    service.process.kill()
    service.process.wait()
    stored = read_recording(programs.folder / "a.xdf").samples
    assert len(stored) > service.messages["decision"][-1]["sample"] - 250
    participant = SimulatedParticipant(session=1)
    sent = np.vstack([participant.generate(6) for _ in range(2500)])
    first = np.flatnonzero((sent == stored[0]).all(axis=1))[0]
    assert np.array_equal(stored, sent[first : first + len(stored)])
    replayed = [json.loads(line) for line in programs.run("replay", "a.xdf").stdout.splitlines()]
    live = as_sent(service.messages["decision"])
    assert replayed[-1] in live and replayed[-1]["state"] == "ok"


@posix_only
def test_a_full_disk_stops_the_recording_and_nothing_else(programs, model_path):
    programs.simulate("--speed", "4")
    service = programs.serve(model_path, "--record", "a.xdf")
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("needs prlimit")
    psutil.Process(service.process.pid).rlimit(
        psutil.RLIMIT_FSIZE, [int(model_path.stat().st_size * 1.4) + 200_000] * 2
    )
    service.next("status", lambda status: status["recording"]["state"] == "stopped", state="running")
    service.next("decision", state="ok")
    assert "stopped: File too large" in service.end()
    streams, _ = pyxdf.load_xdf(programs.folder / "a.xdf")
    assert len(next(each for each in streams if each["info"]["type"] == ["EEG"])["time_stamps"]) > 250


def test_a_whole_visit_through_the_control_socket(programs):
    (folder := programs.folder / "calibration").mkdir()
    (folder / "quick.toml").write_text("trials = 16\nready = 12\nfixation = 0.5\npause = 0.5\nbreak_every = 0")
    programs.simulate("--speed", "10", "--no-cues")
    service = programs.serve("--participant", "p1")
    service.next("status", state="idle")
    assert "No model" in service.send("save")["error"]

    service.do("calibrate", protocol="quick", name="first")
    service.next("cue", phase="imagery", trial=3)
    service.do("pause")
    service.do("resume")
    assert "running" in service.send("participant", name="p2")["error"]
    done = service.next("status", state="running")["calibration"]
    assert done["verdict"]["above_chance"] and (programs.folder / done["report"]).is_file()
    assert load_model(folder / "p1" / "first.npz").info.participant == "p1"
    cued = [cue["trial"] for cue in service.messages["cue"] if cue["phase"] == "cue"]
    assert sorted(set(cued)) == list(range(1, 33)) and len(cued) <= 33
    beats = [
        status for status in service.messages["status"] if (status["calibration"] or {}).get("state") == "training"
    ]
    assert all(later["sample"] > earlier["sample"] for earlier, later in pairwise(beats)) and len(beats) > 1

    right = 0
    for label in ["left", "right"] * 4:
        service.do("mark", marker=label)
        cued_at = service.next("decision")
        service.next("decision", lambda decision, start=cued_at: decision["time"] > start["time"] + 6)
        right += [command["label"] for command in service.messages["command"]][-1:] == [label]
    assert right >= 6

    service.do("participant", name="p2")
    status = service.next("status", participant="p2")
    assert (status["state"], status["model"]) == ("idle", None) and "p2" in status["recording"]["path"]
    assert "p2 has no model named first" in service.send("load", name="first")["error"]
    service.end()
    assert len(list(folder.glob("p1/*.xdf"))) == len(list(folder.glob("p2/*.xdf"))) == 1


def test_a_game_can_give_the_cues_and_finish_early(programs):
    programs.simulate("--speed", "10", "--no-cues")
    service = programs.serve("--no-record")
    service.next("status", lambda status: status["sample"] > 1000)
    service.do("calibrate", follow=True, force=True)
    for label in ["left", "right"] * 3:
        service.do("mark", marker=label)
        start = service.do("status")["sample"]
        wait_for(lambda start=start: service.do("status")["sample"] > start + 1100, "the trial to pass")
    service.do("finish")
    assert service.next("status", state="running")["calibration"]["verdict"]["trials"] == 6


def test_bad_requests_get_an_error_and_never_disturb_decoding(programs, model_path):
    programs.simulate()
    service = programs.serve(model_path, "--no-record")
    service.next("decision")
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer, context.socket(zmq.DEALER) as oversized:
        for socket in (dealer, oversized):
            socket.linger, socket.rcvtimeo = 0, 20_000
            socket.connect(service.control)
        oversized.send(b" " * 1_000_000)
        bad = [b"", b"\xff", b"[]", b"[" * 60_000, b'{"cmd":"explode"}', b'{"cmd":"adapt","mode":7}', b'{"cmd":"mark"}']
        for frames in [*([frame] for frame in bad), [b"a"] * 50]:
            dealer.send_multipart(frames)
            assert json.loads(dealer.recv())["ok"] is False
        dealer.send(b'{"cmd":"status"}')
        assert json.loads(dealer.recv())["state"] == "running"
        assert not oversized.poll(0)
    for name in ("../outside", str(programs.folder / "outside"), "..", "a\\b", "a\0", "NUL", ""):
        for cmd, field in [("save", "name"), ("load", "name"), ("participant", "name"), ("calibrate", "protocol")]:
            assert "cannot be a" in service.send(cmd, **{field: name})["error"]
    service.next("decision", state="ok")
    assert not list(programs.folder.iterdir())
    assert {later["seq"] - earlier["seq"] for earlier, later in pairwise(service.messages["decision"])} == {1}


def test_only_allowed_keys_get_anything_from_curve_sockets(programs):
    for folder in ("keys", "other"):
        assert programs.run("keys", folder).returncode == 0
    allowed, stranger = (programs.folder / name / "clients" / "client" for name in ("keys", "other"))
    (stranger / "server.key").write_bytes((allowed / "server.key").read_bytes())
    service = programs.serve("--keys", "keys", "--no-record", keys=allowed)
    for keys in (stranger, None):
        with Client(service.pub, service.control, keys=keys) as client:
            with pytest.raises(TimeoutError):
                client.request("status", timeout=1)
            service.next("status")
            assert not client.alive
    assert service.do("status")["state"] == "waiting"


def test_control_on_the_network_needs_keys_and_a_port_in_use_is_named(programs):
    refused = programs.run("serve", "--control", "tcp://0.0.0.0:*")
    assert refused.returncode == 1 and "needs keys" in refused.stderr
    service = programs.serve("--no-record")
    second = programs.run("serve", "--pub", service.pub)
    assert second.returncode == 1 and f"{service.pub} is already in use" in second.stderr
    assert not list(programs.folder.iterdir())


def test_clients_get_every_command_while_another_subscriber_is_frozen(programs, model_path):
    programs.simulate("--speed", "20")
    service = programs.serve(model_path, "--no-record", "--lsl-out")
    with zmq.Context() as context, context.socket(zmq.SUB) as frozen, Client(service.pub, service.control) as client:
        frozen.rcvhwm, frozen.rcvbuf, frozen.linger = 1, 1024, 0
        frozen.subscribe("")
        frozen.connect(service.pub)
        probabilities, commands = (inlet(f"{programs.stream}-{name}") for name in ("probabilities", "commands"))
        newest = service.next("decision", lambda decision: decision["seq"] > 2500)
        assert client.alive and client.decision().seq > newest["seq"] - 200
        sequence = [command.seq for command in client.commands()]
        assert len(sequence) > 5 and sequence == list(range(sequence[0], sequence[-1] + 1))
        with pytest.raises(UserError, match="No calibration"):
            client.request("cancel")
        assert commands.pull_sample(20)[0][0] in ("left", "right")
        assert sum(probabilities.pull_chunk(1, 1000)[0][-1]) == pytest.approx(1, abs=1e-6)
        service.process.kill()
        wait_for(lambda: not client.alive and client.decision() is None, "the client to notice")


def test_a_calibration_keeps_its_trials_when_the_amplifier_s_clock_starts_again(programs):
    amplifier = programs.simulate("--speed", "12", "--no-cues")
    service = programs.serve("--record", "a.xdf", "--participant", "p1")
    service.next("status", lambda status: status["sample"] > 1000)
    service.do("calibrate", trials=6)
    service.next("cue", phase="pause", trial=7)
    amplifier.kill()
    programs.simulate("--speed", "12", "--no-cues")  # The first one's clock had run far ahead of this one's.
    verdict = service.next("status", lambda status: status["calibration"]["verdict"])["calibration"]["verdict"]
    assert verdict["trials"] >= 12
    service.end()
    recording = read_recording(programs.folder / "a.xdf")
    assert np.diff(recording.times).min() > 0
    assert len(build_dataset([recording], Settings()).runs[0].trials) == verdict["trials"]


def test_cues_that_match_no_class_are_pointed_out_early(programs):
    odd_amplifier(programs, markers=[769, 770])
    service = programs.serve("--no-record")
    service.next("status", state="idle")
    service.do("calibrate", follow=True)
    service.next("status", lambda status: "'769'" in " ".join(status["calibration"]["warnings"]), state="calibrating")
    assert "No marker so far is a class's cue" in service.end()
