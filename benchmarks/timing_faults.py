"""What other screens, links and stimulus programs do to a run of selections, and how such a run is scored."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.offline.replay import stream_recording
from realtime_spd.signal.eeg.stream import Marker


def begins(marker):
    return marker.text == "select" or marker.text.startswith("attend:")


def selections(recording):
    """The markers of each selection, from the one that begins it."""
    numbers = np.cumsum([begins(marker) for marker in recording.markers])
    grouped = groupby(zip(numbers, recording.markers, strict=True), lambda pair: pair[0])
    return [[marker for _, marker in own] for number, own in grouped if number]


def _with_markers(recording, markers):
    return replace(recording, markers=sorted(markers, key=lambda marker: marker.time))


def lagged(recording, seconds, jitter=0.0):
    """The EEG follows each marker later by `seconds`, and by up to `jitter` more or less for each selection."""
    rng = np.random.default_rng(0)
    shifts = [(own, seconds + rng.uniform(-jitter, jitter)) for own in selections(recording)]
    return _with_markers(recording, [Marker(m.time - shift, m.text) for own, shift in shifts for m in own])


def drifting(recording, share):
    return _with_markers(recording, [Marker(each.time * (1 + share), each.text) for each in recording.markers])


def in_bursts(recording, seconds=0.2):
    """Every sample of a burst is stamped with the burst's arrival, which is up to 20 ms late."""
    bursts = np.ceil(recording.times / seconds - 1e-9).astype(int)
    arrivals = np.arange(bursts[-1] + 1) * seconds + np.random.default_rng(0).uniform(0, 0.02, bursts[-1] + 1)
    return replace(recording, times=arrivals[bursts])


def on_each_frame(recording, frames=4):
    repeats = [(m, frame) for m in recording.markers for frame in range(1 if begins(m) else frames)]
    return _with_markers(recording, [Marker(marker.time + frame / 60, marker.text) for marker, frame in repeats])


def losing(recording, share):
    kept = np.random.default_rng(0).random(len(recording.markers)) >= share
    return _with_markers(recording, [marker for marker, keep in zip(recording.markers, kept, strict=True) if keep])


def interrupted(recording, after=24):
    """The markers stop early in the second selection, and return after the third has begun."""
    first, second, third, *others = selections(recording)
    return _with_markers(recording, [*first, *second[:after], *third[after:], *(m for own in others for m in own)])


def later(recording, seconds):
    markers = [Marker(each.time + seconds, each.text, each.duration) for each in recording.markers]
    return replace(recording, times=recording.times + seconds, markers=markers)


class Answer(NamedTuple):
    """One selection's first command, if any. Without one, `seconds` is the selection's whole length."""

    right: bool
    wrong: bool
    seconds: float
    confidence: float


def answers(model, recording, clean=None, mode=None, pipeline=None):
    """Stream the recording with its cues hidden. The truth is in the markers of `clean`, by default the same."""
    hidden = [Marker(each.time, "select") if begins(each) else each for each in recording.markers]
    truth = selections(clean or recording)
    starts, fired = [own[0].time for own in truth], {}
    for step in stream_recording(pipeline or LivePipeline(model, mode), replace(recording, markers=hidden)):
        if step.command:
            fired.setdefault(
                int(np.searchsorted(starts, step.observation.stimulus.selection.began + 0.5)) - 1, step.command
            )
    return [_answer(own, fired.get(number)) for number, own in enumerate(truth)]


def _answer(markers, command):
    if command is None:
        return Answer(False, False, markers[-1].time - markers[0].time, 0.0)
    right = markers[0].text == f"attend:{command.label}"
    return Answer(right, not right, command.time - markers[0].time, command.confidence)
