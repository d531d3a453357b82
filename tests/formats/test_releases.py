"""What each release stored opens whole, and its models decide by today's rules much as they did by its own."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from signals import decided, published, unpacked

from realtime_spd import Chunk, Pipeline, UserError, load_model, save_model
from realtime_spd.interface.settings import Settings
from realtime_spd.io.files.toml_file import read_toml
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.offline.replay import replay_session
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = sorted(path for path in FIXTURES.rglob("*.npz") if "header" in np.load(path))
SESSIONS = sorted(path.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob("*-[123]/*.xdf.gz"))


def agreement(first, second):
    pairs = [(ours, theirs) for ours, theirs in zip(first, second, strict=False) if theirs]
    assert len(pairs) > 10
    return np.mean([ours == theirs for ours, theirs in pairs])


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_keeps_its_id_and_its_arrays_and_is_the_same_when_saved_again(path, tmp_path):
    stored, model = dict(np.load(path)), load_model(path)
    header = json.loads(str(stored.pop("header")))
    assert model.id == header["id"]
    ours = [array.ravel() for array in model.arrays().values()]
    for name in stored.keys() - {"decoder.scale"}:
        assert any(np.array_equal(stored[name].ravel(), each) for each in ours), name
    save_model(model, tmp_path / "again.npz")
    again = load_model(tmp_path / "again.npz")
    assert (again.id, again.info) == (model.id, model.info)
    assert "constants" not in str(np.load(tmp_path / "again.npz")["header"])


def test_an_old_model_that_was_altered_is_refused(tmp_path):
    arrays = dict(np.load(FIXTURES / "version-2/imagery.npz"))
    np.savez(tmp_path / "m.npz", **arrays | {"reference": 2 * arrays["reference"]})
    with pytest.raises(UserError, match="checksum"):
        load_model(tmp_path / "m.npz")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return read_recording(unpacked("release-1/session.xdf.gz", tmp_path_factory.mktemp("release") / "session.xdf"))


@pytest.mark.parametrize("decoder", ["tslda", "mdrm", "fgmdrm", "rjdrdl"])
def test_a_version_1_model_agrees_with_its_release(decoder, recording):
    model = load_model(FIXTURES / f"release-1/{decoder}.npz")
    left = np.load(FIXTURES / "release-1/decisions.npz")[f"{decoder}-recenter"]
    decisions = Pipeline(model).push(Chunk(recording.samples[0:10_500], recording.times[:10_500]))
    then = [None if np.isnan(each) else "left" if each > 0.5 else "right" for each in left]
    assert agreement([each.label for each in decisions], then) >= 0.8 and model.threshold == 0.6


def version_2_signal(model, then):
    source = Source("frozen", 128.0, tuple(Channel(name, "EEG") for name in model.channels))
    markers = list(map(Marker, then["onsets"].tolist(), then["markers"].tolist()))
    return Recording(source, then["samples"].astype(float), np.arange(len(then["samples"])) / 128, markers)


@pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300"])
def test_a_version_2_model_agrees_with_its_release_and_now_learns_by_itself(paradigm):
    model, then = (
        load_model(FIXTURES / f"version-2/{paradigm}.npz"),
        np.load(FIXTURES / f"version-2/{paradigm}-decided.npz"),
    )
    labels, _, commands = decided(version_2_signal(model, then), model, "self")
    ours, theirs = ([each.split()[0] for each in fired] for fired in (commands, then["commands"]))
    # P300 stops at another flash today, so its decisions cannot be paired.
    assert ours == theirs if paradigm == "p300" else agreement(labels, then["labels"]) >= 0.8


@pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300", "cvep"])
def test_a_version_3_model_gives_the_commands_of_its_release(paradigm, tmp_path):
    recording = read_recording(unpacked(f"version-3/{paradigm}-session.xdf.gz", tmp_path / "session.xdf"))
    commands = decided(recording, load_model(FIXTURES / f"version-3/{paradigm}.npz"), "self")[2]
    ours = [(label, float(time)) for label, time in map(str.split, commands)]
    theirs = list(map(str.split, np.load(FIXTURES / f"version-3/{paradigm}-decided.npz")["self-commands"]))
    found = [any(own == label and abs(at - float(time)) < 2 for own, at in ours) for label, time in theirs]
    assert np.mean(found) >= 0.8 and len(ours) <= len(theirs) / 0.8


@pytest.mark.parametrize("fixture", SESSIONS)
def test_a_plain_replay_gives_what_was_recorded_and_a_what_if_decodes_again(fixture, tmp_path, caplog):
    file = XdfFile(unpacked(fixture, tmp_path / "session.xdf"))
    ((decisions, commands),) = replay_session(file)
    assert "the messages that it recorded" in caplog.text
    for replayed, stream in (decisions, journal.DECISIONS), (commands, journal.COMMANDS):
        pairs = zip(msgspec.to_builtins(replayed), published(file, stream), strict=True)
        assert all(theirs.items() <= ours.items() for ours, theirs in pairs)
    caplog.clear()
    again = [each for own, _ in replay_session(file, adapt="recenter") for each in own]
    assert "recorded by" not in caplog.text and {each.model for each in again} == {each.model for each in decisions}
    assert any(each.label for each in again)


def test_version_2_settings_open_whole():
    settings = read_toml(FIXTURES / "version-2/settings.toml", Settings())
    assert (settings.paradigm, settings.targets) == ("ssvep", {"left": 13, "right": 17.5})
    assert (settings.names, settings.encoding) == ("O1,Oz,-,O2", "latin-1")
    assert (np.ravel(settings.signal.bank).tolist(), settings.signal.bank_order) == ([12, 14, 17, 18], 3)
    assert settings.commands.false_per_minute == 0.25
    selection = settings.selection
    assert np.ravel(selection.grid).tolist() == ["yes", "no", "more", "stop"]
    assert (selection.flash, selection.gap, selection.confidence, selection.limit) == (0.125, 0.05, 0.95, 60)
