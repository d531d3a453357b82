"""Models, recordings and settings as version 2 of their formats wrote them."""

from pathlib import Path

import numpy as np
import pytest
from signals import assert_replays_as_it_ran, decided, unpacked

from realtime_spd import load_model
from realtime_spd.interface.settings import Settings
from realtime_spd.io.files.toml_file import read_toml
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

FROZEN = Path(__file__).parents[1] / "fixtures" / "version-2"


def replayed(paradigm, mode):
    model = load_model(FROZEN / f"{paradigm}.npz")
    then = np.load(FROZEN / f"{paradigm}-decided.npz")
    source = Source("frozen", 128.0, tuple(Channel(name, "EEG") for name in model.channels))
    markers = list(map(Marker, then["onsets"].tolist(), then["markers"].tolist()))
    recording = Recording(source, then["samples"].astype(float), np.arange(len(then["samples"])) / 128, markers)
    return decided(recording, model, mode)


@pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300"])
def test_a_model_decides_as_it_did(paradigm):
    labels, confidence, commands = replayed(paradigm, "supervised")
    then = np.load(FROZEN / f"{paradigm}-decided.npz")
    assert labels == then["labels"].tolist() and confidence == pytest.approx(then["confidence"], abs=1e-6)
    assert commands and commands == then["commands"].tolist()


@pytest.mark.parametrize("case", [name for name in np.load(FROZEN / "other-modes.npz") if "commands" not in name])
def test_a_model_decides_as_it_did_in_the_other_modes(case):
    _, confidence, commands = replayed(*case.split("-"))
    then = np.load(FROZEN / "other-modes.npz")
    assert confidence == pytest.approx(then[case], abs=1e-6) and commands == then[f"{case}-commands"].tolist()


@pytest.mark.parametrize("paradigm", ["ssvep", "p300"])
def test_a_session_replays_as_it_ran(paradigm, tmp_path):
    assert_replays_as_it_ran(unpacked(f"version-2/{paradigm}-session.xdf.gz", tmp_path / "session.xdf"))


def test_settings_open_whole():
    settings = read_toml(FROZEN / "settings.toml", Settings())
    assert (settings.paradigm, settings.targets) == ("ssvep", {"left": 13, "right": 17.5})
    assert (settings.names, settings.encoding) == ("O1,Oz,-,O2", "latin-1")
    assert (np.ravel(settings.signal.bank).tolist(), settings.signal.bank_order) == ([12, 14, 17, 18], 3)
    assert settings.commands.false_per_minute == 0.25
    selection = settings.selection
    assert np.ravel(selection.grid).tolist() == ["yes", "no", "more", "stop"]
    assert (selection.flash, selection.gap, selection.confidence, selection.limit) == (0.125, 0.05, 0.95, 60)
