import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from processes import ask_to_stop
from signals import cli

from realtime_spd import UserError, load_model, save_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import names_of
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials


@pytest.fixture(scope="module")
def rows():
    (person := SimulatedParticipant(channels=9)).response.skill = 1
    run = record_trials(person, ("left", "right"), 12, seed=1)
    frame = pd.DataFrame(run.samples, columns=names_of(run.source)).assign(time=run.times, marker="")
    for marker in run.markers:
        frame.loc[run.index_at(marker.time), "marker"] = marker.text
    return frame.to_csv(index=False, float_format="%.3f", lineterminator="\n")


@pytest.fixture
def table(programs, rows):
    (programs.folder / "run.csv").write_text(rows)
    return "run.csv"


def test_demo(programs):
    result = programs.run("demo", "--seconds", "11")
    assert result.returncode == 0, result.stderr
    assert re.search(r"Command left .*meant left", result.stdout) and "Latency" in result.stdout
    assert not list(programs.folder.iterdir())


def test_the_help_begins_with_the_five_main_commands():
    listed = re.findall(r"^  ([a-z]+)  ", cli("--help"), re.MULTILINE)
    assert listed[:5] == ["start", "check", "calibrate", "serve", "evaluate"] and "schema" in listed


def test_train_evaluate_and_replay(programs, table, monkeypatch):
    monkeypatch.chdir(programs.folder)
    settings = 'decoder = "fgmdrm"\nchannels = "C3,Cz,C4"\n[signal]\nwindow = 1.5\nhop = 0.25'
    (programs.folder / "settings.toml").write_text(settings)
    Recorder(programs.folder / "empty.xdf").close(wait=10)
    trained = programs.run("train", table, "empty.xdf", "-o", "m.npz", "--config", "settings.toml", "--decoder", "mdrm")
    assert "held-out" in trained.stdout and "empty.xdf holds no usable EEG" in trained.stderr
    model = load_model(programs.folder / "m.npz")
    assert (model.settings.decoder, model.settings.signal.window, model.channels) == ("mdrm", 1.5, ["C3", "Cz", "C4"])

    (programs.folder / "coarse.toml").write_text("[signal]\nhop = 0.5\nbank = []")
    options = ("--config", "coarse.toml", "--json", "--adapt", "off,self", "--report", "r.html", "--jobs", 1)
    scores = json.loads(cli("evaluate", table, *options))
    assert 0.5 < scores["accuracy"] == scores["results"][0]["accuracy"] and len(scores["results"]) == 2
    assert "Confusion matrix" in (programs.folder / "r.html").read_text("utf-8")

    decisions = [json.loads(line) for line in cli("replay", table, "--model", "m.npz").splitlines()]
    assert [decision["sample"] for decision in decisions] == list(range(62, 20126, 62))
    assert list(decisions[-1]) == "v seq time sample state label probabilities bad_channels reason model axis".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nothing.edf -o m.npz", "nothing.edf does not exist"),
        ("train run.csv -o run.csv", "is not a .npz file"),
        ("train run.csv run.csv -o m.npz", "same recording"),
        ("train run.csv -o m.npz --channels C3,C9", "no channel C9"),
        ("evaluate run.csv --adapt always", "choices are off, recenter"),
        ("replay run.csv", "--model"),
        ("replay run.csv --model run.csv", "is not a model file"),
        ("train run.csv -o m.npz --participant ../x", "cannot be a participant"),
        ("replay run.csv --target a=13 --target b", "NAME=HZ"),
        ("evaluate run.csv --paradigm erp", "choices are cvep, imagery, p300, ssvep"),
        ("evaluate run.csv --classifier nowhere:thing", "Cannot get the classifier"),
        ("simulate --fault fire", "kinds: nan, flat"),
        ("listen nonsense://", "Cannot connect"),
    ],
)
def test_a_mistake_gets_one_plain_message(programs, table, arguments, message, monkeypatch):
    monkeypatch.chdir(programs.folder)
    with pytest.raises(UserError, match=message):
        cli(*arguments.split())


def test_a_mistake_ends_the_program_with_its_message_alone(programs):
    result = programs.run("send", "adapt", "off")
    assert (result.returncode, result.stdout) == (1, "") and "KEY=VALUE" in result.stderr.splitlines()[-1]


def test_the_sandbox_s_player_is_steered_through_the_control_socket(programs):
    service = programs.serve(command=("sandbox", "--port", 0, "--skill", 1))
    assert service.next("status", state="running")["classes"] == ["left", "rest", "right"]
    assert "left, right, rest" in service.send("intend", label="lfet")["error"]
    service.next("decision", state="ok")
    service.do("intend", label="right")
    service.next("command", label="right")
    service.do("player", fault="flat")
    assert service.next("decision", state="degraded")["bad_channels"] == ["C3"]
    service.end()


def test_the_client_and_the_light_commands_load_no_heavy_library():
    code = "import sys, realtime_spd.cli.app; from realtime_spd import Client; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "zmq" in loaded and not loaded & {"numpy", "scipy", "mne", "pylsl", "sklearn"}
    assert "realtime_spd.apps" not in loaded  # So `serve` works with that folder deleted.


def test_a_missing_liblsl_says_how_to_get_one(programs, monkeypatch):
    (programs.folder / "liblsl.so").write_text("not a library")
    monkeypatch.setenv("PYLSL_LIB", str(programs.folder / "liblsl.so"))
    assert "conda-forge liblsl" in programs.run("streams").stderr


def test_play_ends_with_its_file(programs, table):
    result = programs.run("play", table, "--speed", 100)
    assert result.returncode == 0 and "as run: 80 s" in result.stderr


def test_real_eeg_from_play_through_serve_to_listen(programs, data):
    runs = [data / f"eegmmidb/S001/S001R{number:02}.edf" for number in (6, 10, 14)]
    settings = settings_from({"classes": {"fists": "T1", "feet": "T2"}, "signal": {"bank": []}})
    dataset = build_dataset(list(map(read_recording, runs[:2])), settings)
    save_model(train(dataset)[0], programs.folder / "m.npz")
    service = programs.serve("m.npz", "--no-record")
    with (programs.folder / "heard.txt").open("w") as output:
        listener = programs.start("listen", service.pub, "--topic", "decision", "--count", 2490, stdout=output)
        # It goes on playing, since LSL drops what a busy service has not yet read when a stream ends.
        player = programs.start("play", runs[2], "--speed", 15, "--wait", "--loop")
        assert listener.wait(120) == 0
    ask_to_stop(player)
    assert player.wait(30) == 0
    heard = [
        json.loads(line.removeprefix("decision ")) for line in (programs.folder / "heard.txt").read_text().splitlines()
    ]
    assert [decision["sample"] for decision in heard] == list(range(8, 2491 * 8, 8))

    import mne

    cues = [cue for cue in mne.read_annotations(runs[2]) if cue["description"] != "T0"]
    right = [
        decision["label"] == {"T1": "fists", "T2": "feet"}[cue["description"]]
        for cue in cues
        for decision in heard
        if 2.5 <= decision["sample"] / 160 - cue["onset"] <= 4
    ]
    assert np.mean(right) >= 0.9
    assert json.loads(programs.run("send", "adapt", "mode=off", "--control", service.control).stdout) == {"ok": True}
