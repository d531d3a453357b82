"""Another package's paradigm, and the pipeline in the user's own process."""

import json
import runpy
import socket
import subprocess
import sys
import threading
import uuid
import weakref
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pylsl
import pytest
from processes import wait_for
from signals import RATE, as_raw, assert_replays_as_it_ran, cli, decode, saved

import realtime_spd
from realtime_spd import Chunk, Client, Pipeline, UserError, uncalibrated
from realtime_spd.engine import registry
from realtime_spd.signal.eeg.channels import names_of
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record

EXAMPLES = Path(__file__).parents[2] / "examples"


def forget_paradigms():
    for cached in (registry._entry_points, registry.paradigm_named, registry.paradigms):
        cached.cache_clear()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of installed packages, which lasts for one test."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    forget_paradigms()
    yield folder
    forget_paradigms()


@pytest.fixture
def outlet_of():
    """An outlet closes only when nothing refers to it, and one that lingered would be found by later tests."""
    outlets = []

    def opened(names, rate):
        info = pylsl.StreamInfo(name := f"amp-{uuid.uuid4().hex[:6]}", "EEG", len(names), rate, "float32", name)
        info.set_channel_labels(names)
        outlets.append(pylsl.StreamOutlet(info))
        return name, weakref.proxy(outlets[-1])

    yield opened
    outlets.clear()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def watching(moves, day):
    """A simulated person whose EEG has a wave after each `oops`."""
    run = record(SimulatedParticipant(channels=4, rate=128, session=day), [("", 1), *((each, 1.25) for each in moves)])
    since = run.times[:, None] - [each.time for each in run.markers if each.text == "oops"]
    wave = 40 * np.exp(-(((since - 0.35) / 0.07) ** 2)).sum(axis=1)
    return replace(run, samples=run.samples + np.outer(wave, [0.2, 0.2, 1, 0.3]))


def test_the_example_paradigm_installs_and_goes_from_training_to_a_live_command(site, tmp_path, outlet_of):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([*pip, EXAMPLES / "error_potential"], check=True, capture_output=True)
    calibration, later = (saved(watching(["ok", "oops", "ok"] * n, n), tmp_path / f"{n}_raw.fif") for n in (24, 6))
    task, model = ("--paradigm", "errp", "--class", "fine=ok", "--class", "wrong=oops"), tmp_path / "errp.npz"
    cli("train", calibration, *task, "-o", model, "--report", tmp_path / "report.html")
    assert "twelve bins" in (tmp_path / "report.html").read_text("utf-8")
    scores = json.loads(cli("evaluate", later, "--model", model, "--json"))
    assert scores["classes"] == ["fine", "wrong"] and scores["accuracy"] > 0.85
    assert len(cli("replay", later, "--model", model).splitlines()) == 18

    live, stop, sockets = watching(["oops"], 1), threading.Event(), {"pub": free_address(), "control": free_address()}
    name, outlet = outlet_of(names_of(live.source), 128)
    service = sockets | {"data_dir": str(tmp_path / "data"), "record": str(tmp_path / "live.xdf")}
    thread = threading.Thread(
        target=realtime_spd.serve, args=(model,), kwargs={"stop": stop, "stream": name, "service": service}
    )
    thread.start()
    try:
        with Client(**sockets) as client:
            wait_for(lambda: outlet.have_consumers() and client.alive, "the service")
            times = pylsl.local_clock() + live.times
            for start in range(0, len(times), 16):
                wait_for(lambda start=start: pylsl.local_clock() > times[start + 15], "the next samples")
                outlet.push_chunk(live.samples[start : start + 16].astype("f4"), times[start : start + 16].tolist())
                if start == 128:
                    client.request("mark", marker="feedback", time=float(times[128]))
            assert [each.label for each in wait_for(client.commands, "a command")] == ["wrong"]
    finally:
        stop.set()
        thread.join()
    assert len(assert_replays_as_it_ran(tmp_path / "live.xdf")) == 1


def test_a_broken_or_absent_paradigm_is_named_and_stops_no_other(site):
    (about := site / "broken-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[realtime_spd.paradigms]\nbroken = no_such_module:Paradigm\n")
    assert list(registry.paradigms()) == ["cvep", "imagery", "p300", "ssvep"]
    with pytest.raises(UserError, match="broken cannot be loaded from no_such_module"):
        registry.settings_from({"paradigm": "Broken"})
    with pytest.raises(UserError, match=r"no paradigm 'errp'.*install that package"):
        registry.settings_from({"paradigm": "errp"})


def test_a_pipeline_picks_its_channels_by_name_in_any_unit(model, run):
    samples, times = run.samples[:1500].astype(float), run.times[:1500]
    names = ["Trigger", *(name.upper() for name in reversed(model.channels))]
    volts = np.column_stack([times, 1e-6 * samples[:, ::-1]])
    ours = Pipeline(model, channels=names, unit="volts").push(Chunk(volts, times))
    assert [each.probabilities for each in ours[50:]] == [
        pytest.approx(d.probabilities, abs=1e-4) for d in decode(model, samples)[50:]
    ]
    with pytest.raises(UserError, match=r"shape \(n, 23\)"):
        Pipeline(model, channels=names).push(Chunk(samples, times))
    with pytest.raises(UserError, match="It lacks"):
        Pipeline(model, channels=names[:5])
    with pytest.raises(UserError, match="choices are"):
        Pipeline(model, unit="furlongs")


@pytest.mark.parametrize(("rate", "size"), [(160, 4), (500, 5000), (RATE / 1000, 100)], ids=["slow", "fast", "in ms"])
def test_timestamps_at_another_rate_are_refused(coarse_model, run, rate, size):
    pipeline, times = Pipeline(coarse_model), np.arange(2000) / rate
    with pytest.raises(UserError, match=f"has {rate:g} samples a second, but the model needs 250"):
        for start in range(0, 2000, size):
            pipeline.push(Chunk(run.samples[:2000][start : start + size], times[start : start + size]))


def test_a_model_with_no_calibration_says_what_it_needs():
    with pytest.raises(UserError, match="two or more targets"):
        uncalibrated("ssvep", channels=["O1", "O2"])
    with pytest.raises(UserError, match="each side of the motor cortex"):
        uncalibrated("imagery", channels=["C3", "Cz", "O2"])
    with pytest.raises(UserError, match="P300 needs a calibration"):
        uncalibrated("p300", channels=["Cz", "Pz"])


def test_the_frame_loop_example_shows_what_is_looked_at(monkeypatch, outlet_of):
    settings = registry.settings_from({"targets": {"left": 13, "right": 17}})
    person = SimulatedParticipant(settings=settings, rate=120)
    person.response.skill = 0.9
    run, texts, frames = record(person, [("rest", 4), ("right", 5)]), [], iter(range(0, 9 * 120, 2))
    name, outlet = outlet_of(names_of(run.source), 120)

    def flip():
        """The amplifier keeps pace with the frames."""
        if outlet.have_consumers() and (at := next(frames, None)) is not None:
            outlet.push_chunk(run.samples[at : at + 2], (1 + run.times[at : at + 2]).tolist())

    def stimulus(window, **options):
        texts.append(drawn := SimpleNamespace(draw=lambda: None, **options))
        return drawn

    deadline = pylsl.local_clock() + 40
    psychopy = SimpleNamespace(
        core=SimpleNamespace(getTime=pylsl.local_clock),
        event=SimpleNamespace(
            getKeys=lambda: ["escape"] * (" " not in texts[-1].text or pylsl.local_clock() > deadline)
        ),
        visual=SimpleNamespace(
            Window=lambda **_: SimpleNamespace(flip=flip, close=lambda: None), Rect=stimulus, TextStim=stimulus
        ),
    )
    monkeypatch.setitem(sys.modules, "psychopy", psychopy)
    runpy.run_path(str(EXAMPLES / "frame_loop.py"))["main"](name)
    assert texts[-1].text == "right"


def test_a_workload_index_from_theta_and_alpha_follows_the_load():
    def working(loads, day):
        run = record(SimulatedParticipant(channels=4, rate=128, session=day), [(each, 10) for each in loads])
        high = np.repeat([each == "high" for each in loads], 1280)
        rhythms = np.outer(12 * high * np.sin(12 * np.pi * run.times), [0, 0, 1, 0.5])
        rhythms += np.outer(12 * ~high * np.sin(20 * np.pi * run.times), [1, 1, 0, 0.5])
        return replace(run, samples=run.samples + rhythms, markers=[Marker(m.time, m.text) for m in run.markers])

    model = realtime_spd.train(
        as_raw(working(["low", "high"] * 4, 0)),
        classes={"low": "low", "high": "high"},
        channels="all",
        signal={"band": [4, 13], "bank": [[4, 8], [8, 13]], "window": 4, "hop": 0.5},
        training={"end": 10},
    )
    later = working(["low", "high"], 1)
    index = {
        round(d.time, 1): d.probabilities["high"]
        for d in Pipeline(model).push(Chunk(later.samples, later.times))
        if d.probabilities
    }
    assert index[9.5] < 0.25 and index[19.5] > 0.75
