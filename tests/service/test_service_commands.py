"""`streams`, `check` and `calibrate` as a user runs them."""

import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import pyxdf
from odd_amplifier import marker_outlet
from processes import ANY_PORT

from realtime_spd import load_model
from realtime_spd.cli.serving import calibrate
from realtime_spd.errors import UserError

ANY_PORTS = ("--pub", ANY_PORT, "--control", ANY_PORT)


def test_streams_and_check(programs):
    programs.headset(labels=["TP9", "AF7", "AF8", "TP10"])
    assert programs.stream in programs.run("streams").stdout
    sound = programs.run("check", "--seconds", "2")
    assert sound.returncode == 0 and "Verdict: ready for P300 only." in sound.stdout
    assert "it needs C3, Cz and C4" in sound.stdout


def test_check_names_faults_and_clocks_and_prints_markers_as_text(programs):
    programs.headset(clock=5000).person.dead = {"C4"}
    markers, process = marker_outlet("game"), programs.start("check", "--seconds", "2")
    while process.poll() is None:
        for text in (b"caf\xe9", b"", b"\x1b[2J"):
            markers.push_sample([text])
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
    output = process.stdout.read()
    assert re.search(r"C4 +0 +0 +flat", output), process.stderr.read()
    assert process.returncode == 1 and "different clocks" in output
    assert "caf\\\\xe9" in output and "''" in output and "\x1b" not in output


def test_calibrate_cues_the_simulator_and_gives_a_verdict(programs):
    (programs.folder / "p.toml").write_text(
        "ready = 15\nfixation = 0.5\npause = 0.5\npause_jitter = 0\nbreak_every = 0"
    )
    (programs.folder / "s.toml").write_text("[signal]\nhop = 0.25\nbank = []")
    programs.simulate("--speed", "12", "--no-cues", "--channels", 6, "--skill", 1)
    files = ("-o", "m.npz", "--config", "s.toml")
    result = programs.run("calibrate", "p.toml", "--trials", 8, "--participant", "p 1", *files, *ANY_PORTS, afresh=True)
    assert result.returncode == 0 and "Trial 16/16" in result.stderr, result.stderr
    model = load_model(programs.folder / "m.npz")
    assert model.classes == ["left", "right"] and (programs.folder / "m.html").is_file()
    assert model.info.verdict.above_chance and model.info.verdict.text in result.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGHUP")
def test_a_closed_terminal_ends_a_calibration_cleanly_and_its_trials_can_be_recovered(programs):
    programs.headset(speed=25)
    (programs.folder / "s.toml").write_text("[signal]\nhop = 0.5\nbank = []")
    files = ("--record", "a.xdf", "-o", "m.npz", "--config", "s.toml")
    process = programs.start("calibrate", "left-right", *files, *ANY_PORTS)
    next(line for line in process.stderr if "Trial 9/40" in line)
    process.send_signal(signal.SIGHUP)
    assert "realtime-spd train a.xdf --class left=left --class right=right" in process.stderr.read()
    assert process.wait(10) == 130
    assert all("footer" in each for each in pyxdf.load_xdf(programs.folder / "a.xdf")[0] if len(each["time_stamps"]))
    recovered = programs.run("calibrate", "--recover", *ANY_PORTS)
    assert recovered.returncode == 0 and "Saved" in recovered.stdout, recovered.stderr
    assert load_model(programs.folder / "m.npz").info.verdict.trials >= 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "m.npz"}, "give -o m.npz"),
        ({"protocol": "four-clases"}, "four-classes"),
        ({"protocol": "feedback"}, "needs a model"),
        ({"protocol": "left-right", "target": ["a=13", "b=17"]}, "Targets are for SSVEP"),
        ({"paradigm": "ssvep", "classes": ["a", "b"]}, "not the targets"),
        ({"target": ["a=13", "b=26"]}, "harmonic"),
        ({"decoder": "custom"}, "Name it with --classifier"),
        ({"paradigm": "p400"}, "choices are"),
    ],
)
def test_a_mistake_is_refused_before_any_file_is_made(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        calibrate(**options | {"protocol": options.get("protocol") and Path(options["protocol"])})
    assert not list(tmp_path.iterdir())
