"""The service with real outlets, sockets, signals and disks."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pylsl
import pytest
import pyxdf
import zmq
from processes import ANY_PORT, wait_for
from simulated_lab import RATE
from simulated_service import lab_model

from realtime_spd import Client, UserError, limits, save_model
from realtime_spd.io.lsl.library import discover
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.io.zmq.keys import make_keys
from realtime_spd.offline.replay import replay_session
from realtime_spd.service.config import Config
from realtime_spd.service.launch import launch
from realtime_spd.service.workspace import Workspace

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and resource limits")


@pytest.fixture
def model_file(programs):
    save_model(lab_model(), path := programs.folder / "m.npz")
    return path


def inlet(name):
    opened = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=20)[0], recover=False)
    opened.open_stream(20)
    return opened


@posix_only
def test_survives_an_amplifier_that_is_late_killed_and_frozen(programs):
    def start_amplifier():
        return programs.spawn(
            sys.executable, Path(__file__).parents[1] / "support" / "odd_amplifier.py", programs.stream
        )

    service = programs.serve_here(lab_model())
    service.next("status", lambda status: "No EEG stream" in status["reason"], state="waiting")
    amplifier = start_amplifier()
    service.next("decision", state="warming_up")
    for stop in (signal.SIGKILL, signal.SIGSTOP):
        amplifier.send_signal(stop)
        assert programs.stream in service.next("status", state="waiting")["reason"]
        amplifier = start_amplifier()
        service.next("decision", state="warming_up")
    service.next("decision", state="ok")


@posix_only
def test_a_stall_loses_nothing_and_sigkill_at_most_a_second_and_every_value_is_exact(programs, model_file):
    headset = programs.headset()
    service = programs.serve(model_file, "--record", "a.xdf", "--participant", "p1")
    service.next("decision", state="ok")
    with pytest.raises(UserError, match="running for p1"):
        (folder := Workspace(programs.folder / "calibration", "p1")).claim()
    service.process.send_signal(signal.SIGSTOP)
    stalled = pylsl.local_clock()
    wait_for(lambda: pylsl.local_clock() > stalled + 2, "the stall to pass")
    service.process.send_signal(signal.SIGCONT)
    service.next("decision", lambda decision: decision["time"] > stalled + 3.5)
    service.process.kill()
    service.process.wait()
    folder.claim().release()  # A crash leaves no lock behind.
    stored, sent = read_recording(programs.folder / "a.xdf").samples[:], np.vstack(headset.sent)
    assert len(stored) > service.messages["decision"][-1]["sample"] - RATE
    first = np.flatnonzero((sent == stored[0]).all(axis=1))[0]
    assert np.array_equal(stored, sent[first : first + len(stored)])
    last = [each for decisions, _ in replay_session(XdfFile(programs.folder / "a.xdf")) for each in decisions][-1]
    live = [{key: value for key, value in each.items() if key != "heard"} for each in service.messages["decision"]]
    assert msgspec.to_builtins(last) in live and last.state == "ok"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs prlimit")
def test_a_full_disk_stops_the_recording_and_nothing_else(programs, model_file):
    programs.headset(speed=4)
    service, path = programs.serve(model_file, "--record", "a.xdf"), programs.folder / "a.xdf"
    wait_for(lambda: path.stat().st_size > 2 * model_file.stat().st_size + 40_000, "some EEG on the disk")
    psutil.Process(service.process.pid).rlimit(psutil.RLIMIT_FSIZE, [path.stat().st_size + 40_000] * 2)
    service.next("status", lambda status: status["recording"]["state"] == "stopped", state="running")
    service.next("decision", state="ok")
    assert "File too large" in service.send("calibrate")["error"] and "stopped: File too large" in service.end()
    streams, _ = pyxdf.load_xdf(path)
    assert len(next(each for each in streams if each["info"]["type"] == ["EEG"])["time_stamps"]) > RATE


@posix_only
def test_a_stopped_terminal_does_not_stop_decoding(programs):
    import termios

    keyboard, terminal = os.openpty()
    programs.headset(speed=4)
    service = programs.serve("--target", "a=13", "--target", "b=17", "--no-record", stderr=terminal, afresh=True)
    termios.tcflow(terminal, termios.TCOOFF)  # What Ctrl-S does.
    service.next("status", lambda status: status["sample"] > 4 * RATE)
    for cmd in ("pause", "resume", "calibrate", "cancel"):
        service.do(cmd)
    assert set(service.next("decision", state="ok")["probabilities"]) == {"a", "b", "rest"}
    service.process.terminate()
    assert service.process.wait(20) == 0
    for end in (keyboard, terminal):
        os.close(end)


def test_output_to_a_closed_pipe_is_dropped():
    code = (
        "import sys; from realtime_spd.cli.detached import detached_output\n"
        "with detached_output(): input(); print('lost', flush=True); print('went on', file=sys.stderr)"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as process:
        process.stdout.close()
        print(file=process.stdin, flush=True)
        assert (process.stderr.read(), process.wait()) == ("went on\n", 0)


def test_bad_requests_get_an_error_and_never_disturb_decoding(programs):
    programs.headset(speed=4)
    service = programs.serve_here(lab_model())
    service.next("decision")
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer, context.socket(zmq.DEALER) as oversized:
        for socket in (dealer, oversized):
            socket.linger, socket.rcvtimeo = 0, 20_000
            socket.connect(service.control)
        oversized.send(b" " * (limits.REQUEST_BYTES + 1))
        bad = [b"", b"\xff", b"[]", b"[" * 60_000, b'{"cmd":"explode"}', b'{"cmd":"adapt","mode":7}', b'{"cmd":"mark"}']
        bad += [b'{"cmd":"save","name":"../outside"}', b'{"cmd":"mark","marker":"a","time":"nan"}']
        for frames in [*([frame] for frame in bad), [b"a"] * 50]:
            dealer.send_multipart(frames)
            assert json.loads(dealer.recv())["ok"] is False
        longest = [{"marker": "x" * limits.MARKER_CHARACTERS}] * limits.MARKERS_PER_REQUEST
        assert service.send("marks", markers=longest)["ok"]
        dealer.send(b'{"cmd":"status"}')
        assert json.loads(dealer.recv())["state"] == "running"
        assert not oversized.poll(0)
    service.next("decision", state="ok")
    assert not list(programs.folder.iterdir())
    assert {later["seq"] - earlier["seq"] for earlier, later in pairwise(service.messages["decision"])} == {1}


def test_only_allowed_keys_get_anything_even_where_asyncio_cannot_watch_sockets(programs, monkeypatch):
    def as_on_windows(*_):
        raise NotImplementedError

    monkeypatch.setattr(asyncio.SelectorEventLoop, "add_reader", as_on_windows)
    allowed, stranger = (make_keys(programs.folder / name, "client") for name in ("keys", "other"))
    (stranger / "server.key").write_bytes((allowed / "server.key").read_bytes())
    service = programs.serve_here(client_keys=allowed, service={"keys": str(programs.folder / "keys")})
    for keys in (stranger, None):
        with Client(service.pub, service.control, keys=keys) as client:
            with pytest.raises(TimeoutError):
                client.request("status", timeout=0.7)
            service.next("status")
            assert not client.alive
    assert service.do("status")["state"] == "waiting"


def test_control_on_the_network_needs_keys_and_a_port_in_use_is_named(programs):
    taken = programs.serve_here().pub
    for sockets, message in [
        ({"control": "tcp://0.0.0.0:*"}, "needs keys"),
        ({"pub": taken}, f"{taken} is already in"),
    ]:
        changes = {"service": {"pub": ANY_PORT, "control": ANY_PORT, "data_dir": str(programs.folder), **sockets}}
        with pytest.raises(UserError, match=message), launch(Config(changes), None):
            pass
    assert not list(programs.folder.iterdir())


def test_clients_get_every_command_while_another_subscriber_is_frozen(programs):
    headset = programs.headset(speed=30)
    service = programs.serve_here(lab_model(), service={"lsl_out": True})
    with zmq.Context() as context, context.socket(zmq.SUB) as frozen, Client(service.pub, service.control) as client:
        frozen.rcvhwm, frozen.rcvbuf, frozen.linger = 1, 1024, 0
        frozen.subscribe("")
        frozen.connect(service.pub)
        probabilities, commands = (inlet(f"{programs.stream}-{name}") for name in ("probabilities", "commands"))
        while len(service.messages["decision"]) < 2100 or len(service.messages["command"]) < 8:
            headset.person.shown = "left" if headset.person.shown == "right" else "right"
            service.next("command", label=headset.person.shown)
        assert client.alive and client.decision().seq > 2000
        sequence = [command.seq for command in client.commands()]
        assert len(sequence) > 5 and sequence == list(range(sequence[0], sequence[-1] + 1))
        with pytest.raises(UserError, match="No calibration"):
            client.request("cancel")
        assert commands.pull_sample(20)[0][0] in ("left", "right")
        assert sum(probabilities.pull_chunk(1, 1000)[0][-1]) == pytest.approx(1, abs=1e-6)
        assert not any("different" in notice for status in service.messages["status"] for notice in status["notices"])
        service.end()
        wait_for(lambda: not client.alive and client.decision() is None, "the client to notice")
        assert not [stream for stream in discover() if stream.is_our_output]
