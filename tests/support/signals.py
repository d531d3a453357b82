"""Simulated signals and matrices for the tests."""

import gzip
import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from sharing import shared_model
from typer.testing import CliRunner

from realtime_spd import Chunk, Pipeline
from realtime_spd.cli.app import app
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to
from realtime_spd.engine.registry import settings_from
from realtime_spd.geometry import expm, symmetrize
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.offline.replay import replay_recording, replay_session, stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import names_of
from realtime_spd.signal.setup import Setup
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

RATE = 250


def simulated_dataset(classes=("left", "right"), trials=40, electrodes=22, **changes):
    recording = record_trials(SimulatedParticipant(channels=electrodes), classes, trials)
    return build_dataset([recording], settings_from({"channels": "all", **changes}))


@shared_model
def usual_model(hop):
    return train(simulated_dataset(signal={"hop": hop}))[0]


def setup_of(rate=RATE, channels=2, classes=("left", "right"), **changes):
    return Setup(settings_from(changes), rate, channels, {name: (name,) for name in classes})


def decode(model, samples, times=None, adapt=None):
    times = np.arange(len(samples)) / RATE if times is None else times
    return Pipeline(model, adapt).push(Chunk(samples, times))


def between(decisions, start, stop=np.inf):
    found = [decision for decision in decisions if start <= decision.time < stop]
    assert found, f"no decisions between {start} and {stop} s"
    return found


def states(decisions, start, stop=np.inf):
    return {decision.state for decision in between(decisions, start, stop)}


def accuracy(decisions, markers, start=0.0):
    """Over the 2 s windows that lie 0.5 to 4 s after a cue."""
    cues = [marker for marker in markers if marker.text != "pause" and marker.time >= start]
    times, labels = np.array([each.time for each in decisions]), np.array([each.label for each in decisions])
    right = [labels[(times >= cue.time + 2.5) & (times < cue.time + 4)] == cue.text for cue in cues]
    assert all(map(len, right)), "a cue has no decisions"
    return np.concatenate(right).mean()


def rows(start, stop):
    return slice(round(start * RATE), round(stop * RATE))


def steps(model, recording, adapt=None):
    return list(stream_recording(LivePipeline(fitted_to(model, recording.source), adapt), recording))


def commands(model, recording, adapt=None):
    return [step.command for step in steps(model, recording, adapt) if step.command]


def unpacked(fixture, path):
    """Write a gzipped file of tests/fixtures to this path."""
    path.write_bytes(gzip.decompress(((Path(__file__).parents[1] / "fixtures") / fixture).read_bytes()))
    return path


def decided(recording, model, mode):
    """Each decision's label and confidence, and the commands, in the form that the fixtures keep."""
    replayed = list(replay_recording(recording, model, mode))
    decisions, fired = ([each for step in replayed for each in step[part]] for part in (0, 1))
    confidence = [max(each.probabilities.values()) if each.probabilities else 0 for each in decisions]
    return [each.label or "" for each in decisions], confidence, [f"{each.label} {each.time:.3f}" for each in fired]


def published(file, stream):
    return [json.loads(row[0]) for row in file.load(journal.text_stream(file, stream), False)[0][0]]


def assert_replays_as_it_ran(path):
    """Compare a service recording's replay with what the service published. Gives the commands."""
    file = XdfFile(path)
    decisions, fired = (msgspec.to_builtins(sum(side, [])) for side in zip(*replay_session(file), strict=True))  # noqa: RUF017
    for stream, replayed in (journal.DECISIONS, decisions), (journal.COMMANDS, fired):
        for ours, theirs in zip(replayed, published(file, stream), strict=True):
            # Another processor rounds the last digits of a probability, and of what follows from it, differently.
            for inexact in theirs.keys() & {"probabilities", "confidence", "axis"}:
                assert ours[inexact] == pytest.approx(theirs.pop(inexact), abs=1e-6)
            assert theirs.items() <= ours.items()
    return fired


def as_raw(recording):
    import mne

    info = mne.create_info(names_of(recording.source), recording.source.rate, "eeg")
    raw = mne.io.RawArray(recording.samples.T * 1e-6, info, verbose="error")
    return raw.set_annotations(mne.Annotations(*zip(*((m.time, 0, m.text) for m in recording.markers), strict=True)))


def saved(recording, path):
    path.parent.mkdir(exist_ok=True)
    as_raw(recording).save(path, buffer_size_sec=60, verbose="error")
    return path


def cli(*arguments):
    """Run a command in this process, and give what it printed."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def random_spd(rng, count, size, spread=0.5):
    return symmetrize(expm(symmetrize(rng.normal(0, spread, (count, size, size)))))


def labelled_matrices(rng, classes=3, count=30, size=6, noise=0.15):
    centres = symmetrize(np.random.default_rng(0).normal(0, 0.3, (classes, size, size)))
    labels = np.tile(np.arange(classes), count)
    return symmetrize(expm(centres[labels] + symmetrize(rng.normal(0, noise, (len(labels), size, size))))), labels


def said(pipeline):
    return " ".join(map(str, pipeline.notices))
