"""Models and settings as version 2 of their formats wrote them."""

from pathlib import Path

import numpy as np
import pytest

from realtime_spd import load_model
from realtime_spd.data.recording import Recording
from realtime_spd.data.settings import Settings
from realtime_spd.data.stream import Channel, Marker, Source
from realtime_spd.io.files.toml_file import read_toml
from realtime_spd.offline.replay import replay_recording

FROZEN = Path(__file__).with_name("fixtures") / "version-2"


@pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300"])
def test_a_model_decides_as_it_did(paradigm):
    model = load_model(FROZEN / f"{paradigm}.npz")
    with np.load(FROZEN / f"{paradigm}-decided.npz") as archive:
        then = dict(archive)
    source = Source("frozen", 128.0, tuple(Channel(name, "EEG") for name in model.channels))
    markers = list(map(Marker, then["onsets"].tolist(), then["markers"].tolist()))
    recording = Recording(source, then["samples"].astype(float), np.arange(len(then["samples"])) / 128, markers)
    steps = list(replay_recording(recording, model, "supervised"))
    decisions, commands = ([each for step in steps for each in step[part]] for part in (0, 1))
    assert [each.label or "" for each in decisions] == then["labels"].tolist()
    confidence = [max(each.probabilities.values()) if each.probabilities else 0 for each in decisions]
    assert confidence == pytest.approx(then["confidence"], abs=1e-6)
    assert commands and [f"{each.label} {each.time:.3f}" for each in commands] == then["commands"].tolist()


def test_settings_open_whole():
    settings = read_toml(FROZEN / "settings.toml", Settings())
    assert (settings.paradigm, settings.targets) == ("ssvep", {"left": 13, "right": 17.5})
    assert (settings.names, settings.encoding) == ("O1,Oz,-,O2", "latin-1")
    assert (np.ravel(settings.signal.bank).tolist(), settings.signal.bank_order) == ([12, 14, 17, 18], 3)
    assert settings.commands.false_per_minute == 0.25
    selection = settings.selection
    assert np.ravel(selection.grid).tolist() == ["yes", "no", "more", "stop"]
    assert (selection.flash, selection.gap, selection.confidence, selection.limit) == (0.125, 0.05, 0.95, 60)
