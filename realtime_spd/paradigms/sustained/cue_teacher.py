"""Learning from cued trials."""

from collections import deque

import numpy as np

from ...adaptation.aligner import Aligned
from ...adaptation.teacher import Teacher, step_for
from ...decoder import Lesson
from ...eeg.stream import Marker
from ...eeg.trials import end_keys, find_trials, labels_by_marker, marker_key
from ...geometry import Array
from ...signal.observation import Observation
from ...signal.setup import Setup

_MOST_KEPT_WINDOWS = 100


class CueTeacher(Teacher):
    """Makes one lesson of each cued trial, once the trial is over. Late cues are placed by timestamp."""

    def __init__(self, setup: Setup) -> None:
        self._settings, self._framing, self._rules = setup.settings, setup.framing, setup.rules
        self._labels = labels_by_marker(setup.class_markers)
        self._relevant = {*self._labels, *end_keys(setup.settings)}
        self._memory = setup.settings.training.end + setup.rules.latest_marker
        self._stride = self._framing.hops_in(max(setup.rules.lesson_stride, self._memory / _MOST_KEPT_WINDOWS))
        kept = self._framing.hops_in(self._memory) // self._stride
        self._windows: deque[tuple[float, Array]] = deque(maxlen=kept)
        self._markers: deque[Marker] = deque(maxlen=setup.rules.most_waiting_markers)
        self._hops = 0
        self._time = -np.inf

    def mark(self, marker: Marker) -> None:
        if marker_key(marker.text) in self._relevant:
            self._markers.append(marker)

    def push(self, observation: Observation, aligned: Aligned, probabilities: list[float] | None) -> list[Lesson]:
        time, view = observation.time, aligned.view
        if time < self._time - self._rules.clock_reset:
            # The old clock's times will come round again, with other signal.
            self._windows.clear()
            self._markers.clear()
        self._time = time
        self._hops += 1
        if self._hops % self._stride:
            return []
        if view and view.settled and (aligned.state == "ok" or self._rules.learns_when_degraded):
            self._windows.append((time, view.logarithms))
        lessons = []
        for trial in find_trials(self._markers, self._labels, self._settings, self._rules):
            if trial.stop > time:
                break
            inside = [kept for newest, kept in self._windows if trial.holds(newest, self._framing.span)]
            if inside:
                step = step_for(trial.stop - trial.start, self._settings.adaptation.centroid_half_life)
                lessons.append(Lesson(trial.label, np.mean(inside, axis=0), step))
            self._forget(trial.onset, max(trial.stop, np.nextafter(trial.onset, np.inf)))
        self._forget(-np.inf, time - self._memory)
        return lessons

    def _forget(self, start: float, stop: float) -> None:
        kept = (marker for marker in self._markers if not start <= marker.time < stop)
        self._markers = deque(kept, maxlen=self._markers.maxlen)
