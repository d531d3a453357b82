"""Choosing what the class centroids learn from, and how much."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..data.settings import DecodingSettings
from ..data.stream import Marker
from ..data.trials import find_trials, marker_key
from ..geometry import Array
from ..signal.framing import Framing
from ..signal.gaps import CLOCK_RESET_SECONDS

_STRIDE_SECONDS = 0.25
_LATEST_MARKER_SECONDS = 20.0
_MOST_WAITING_MARKERS = 1000


@dataclass(frozen=True)
class Lesson:
    """Move class `label` a share `step` of the way to the matrix with this recentered logarithm."""

    label: int
    logarithm: Array
    step: float


def _step(seconds: float, half_life: float) -> float:
    return 1 - 0.5 ** (seconds / half_life)


class CueTeacher:
    """Makes one lesson of each cued trial, once the trial is over. Late cues are placed by timestamp."""

    def __init__(self, settings: DecodingSettings, framing: Framing, labels: Mapping[str, int]) -> None:
        self._settings = settings
        self._framing = framing
        self._labels = labels
        self._relevant = {*labels, *map(marker_key, settings.training.end_markers)}
        self._memory = settings.training.end + _LATEST_MARKER_SECONDS
        self._stride = framing.hops_in(max(_STRIDE_SECONDS, self._memory / 100))
        self._windows: deque[tuple[float, Array]] = deque(maxlen=framing.hops_in(self._memory) // self._stride)
        self._markers: deque[Marker] = deque(maxlen=_MOST_WAITING_MARKERS)
        self._hops = 0
        self._time = -np.inf

    def mark(self, marker: Marker) -> None:
        if marker_key(marker.text) in self._relevant:
            self._markers.append(marker)

    def push(self, time: float, logarithm: Array | None) -> list[Lesson]:
        """Take one hop; `logarithm` is None for a window that must teach nothing."""
        if time < self._time - CLOCK_RESET_SECONDS:
            # The old clock's times will come round again, with other signal.
            self._windows.clear()
            self._markers.clear()
        self._time = time
        self._hops += 1
        if self._hops % self._stride:
            return []
        if logarithm is not None:
            self._windows.append((time, logarithm))
        lessons = []
        for trial in find_trials(self._markers, self._labels, self._settings.training):
            if trial.stop > time:
                break
            inside = [kept for newest, kept in self._windows if trial.holds(newest, self._framing.span)]
            if inside:
                step = _step(trial.stop - trial.start, self._settings.adaptation.centroid_half_life)
                lessons.append(Lesson(trial.label, np.mean(inside, axis=0), step))
            self._forget(trial.onset, max(trial.stop, np.nextafter(trial.onset, np.inf)))
        self._forget(-np.inf, time - self._memory)
        return lessons

    def _forget(self, start: float, stop: float) -> None:
        kept = (marker for marker in self._markers if not start <= marker.time < stop)
        self._markers = deque(kept, maxlen=_MOST_WAITING_MARKERS)


class SelfTeacher:
    """Makes a lesson of at most one confident window per window length.

    Its target lies between the window and the class's trained pattern, so no centroid can walk away
    and swallow the others.
    """

    def __init__(self, settings: DecodingSettings, framing: Framing, patterns: Array) -> None:
        self._settings = settings.adaptation
        self._patterns = patterns
        self._stride = framing.hops_in(framing.window_seconds)
        self._step = _step(framing.window_seconds, settings.adaptation.centroid_half_life)
        self._hops = 0

    def push(self, logarithm: Array, probabilities: list[float]) -> list[Lesson]:
        self._hops += 1
        confidence = max(probabilities)
        if self._hops % self._stride or confidence < self._settings.self_confidence:
            return []
        label, anchor = probabilities.index(confidence), self._settings.self_anchor
        return [Lesson(label, anchor * self._patterns[label] + (1 - anchor) * logarithm, self._step)]
