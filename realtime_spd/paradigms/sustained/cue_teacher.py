"""Learning from cued trials."""

from collections import deque

import numpy as np

from ...adaptation.part import Step
from ...adaptation.teacher import Teacher, step_for
from ...config.constants import Constants
from ...decoder import ClassLesson, Lesson
from ...eeg.stream import Marker
from ...eeg.trials import TrialConstants, end_keys, find_trials, labels_by_marker, marker_key
from ...geometry import Array
from ...signal.gaps import GapConstants
from ...signal.setup import Setup


class CueTeacherConstants(Constants, frozen=True):
    lesson_stride: float = 0.25
    most_kept_windows: int = 100
    latest_marker: float = 20.0
    most_waiting_markers: int = 1000
    learns_when_degraded: bool = True


class CueTeacher(Teacher):
    """Makes one lesson of each cued trial, once the trial is over. Late cues are placed by timestamp."""

    def __init__(self, setup: Setup) -> None:
        self._settings, self._framing, self._constants = (
            setup.settings,
            setup.framing,
            setup.constants(CueTeacherConstants),
        )
        self._clock_reset = setup.constants(GapConstants).clock_reset
        self._trial_constants = setup.constants(TrialConstants)
        self._labels = labels_by_marker(setup.class_markers)
        self._relevant = {*self._labels, *end_keys(setup.settings)}
        self._memory = setup.settings.training.end + self._constants.latest_marker
        self._stride = self._framing.hops_in(
            max(self._constants.lesson_stride, self._memory / self._constants.most_kept_windows)
        )
        kept = self._framing.hops_in(self._memory) // self._stride
        self._windows: deque[tuple[float, Array]] = deque(maxlen=kept)
        self._markers: deque[Marker] = deque(maxlen=self._constants.most_waiting_markers)
        self._hops = 0
        self._time = -np.inf

    def mark(self, marker: Marker) -> None:
        if marker_key(marker.text) in self._relevant:
            self._markers.append(marker)

    def push(self, step: Step) -> list[Lesson]:
        observation, aligned = step.observation, step.aligned
        time, view = observation.time, aligned.view
        if time < self._time - self._clock_reset:
            # The old clock's times will come round again, with other signal.
            self._windows.clear()
            self._markers.clear()
        self._time = time
        self._hops += 1
        if self._hops % self._stride:
            return []
        if view and view.settled and (aligned.state == "ok" or self._constants.learns_when_degraded):
            self._windows.append((time, view.logarithms))
        lessons: list[Lesson] = []
        for trial in find_trials(self._markers, self._labels, self._settings, self._trial_constants):
            if trial.stop > time:
                break
            inside = [kept for newest, kept in self._windows if trial.holds(newest, self._framing.span)]
            if inside:
                share = step_for(trial.stop - trial.start, self._settings.adaptation.centroid_half_life)
                lessons.append(ClassLesson(trial.label, np.mean(inside, axis=0), share))
            self._forget(trial.onset, max(trial.stop, np.nextafter(trial.onset, np.inf)))
        self._forget(-np.inf, time - self._memory)
        return lessons

    def _forget(self, start: float, stop: float) -> None:
        kept = (marker for marker in self._markers if not start <= marker.time < stop)
        self._markers = deque(kept, maxlen=self._markers.maxlen)
