"""Learning from cued trials: from their classes under `supervised`, and from their timing alone under `self`."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from ...engine.adaptation.part import Step
from ...engine.adaptation.teacher import Teacher, step_for
from ...engine.decoder import Lesson
from ...interface.settings import is_rest
from ...signal.eeg.stream import CLOCK_RESET_SECONDS, Marker
from ...signal.eeg.trials import end_keys, find_trials, labels_by_marker, marker_key
from ...signal.setup import Setup
from .lesson import OWN_DECISION_WEIGHT, TrialLesson, Window

TRYING = "trying"
"""The marker by which a game says that the player is trying now, when it does not know what."""


LESSON_STRIDE = 0.25
_MOST_KEPT_WINDOWS = 100
_LATEST_MARKER = 20.0
_MOST_WAITING_MARKERS = 1000


class CueTeacher(Teacher):
    """Makes one lesson of each cued trial, once the trial is over. Late cues are placed by timestamp."""

    def __init__(self, setup: Setup, labels: Mapping[str, int] | None = None) -> None:
        self._settings, self._framing, self._classes = setup.settings, setup.framing, setup.classes
        self._labels = labels or labels_by_marker(setup.class_markers)
        self._relevant = {*self._labels, *end_keys(setup.settings)}
        self._memory = setup.settings.training.end + _LATEST_MARKER
        self._stride = self._framing.hops_in(max(LESSON_STRIDE, self._memory / _MOST_KEPT_WINDOWS))
        self._windows: deque[Window] = deque(maxlen=self._framing.hops_in(self._memory) // self._stride)
        self._markers: deque[Marker] = deque(maxlen=_MOST_WAITING_MARKERS)
        self._hops = 0
        self._time = -np.inf

    def mark(self, marker: Marker) -> None:
        if marker_key(marker.text) in self._relevant:
            self._markers.append(marker)

    def push(self, step: Step) -> list[Lesson]:
        time, view = step.observation.time, step.aligned.view
        if time < self._time - CLOCK_RESET_SECONDS:
            # The old clock's times will come round again, with other signal.
            self._windows.clear()
            self._markers.clear()
        self._time = time
        self._hops += 1
        if self._hops % self._stride or not (self._markers or view):
            return []
        if view and view.settled and step.probabilities:
            self._windows.append(Window.of(time, view, step.probabilities))
        return self._due(time) if self._markers else []

    def _due(self, time: float) -> list[Lesson]:
        lessons: list[Lesson] = []
        for trial in find_trials(self._markers, self._labels, self._settings):
            if trial.stop > time:
                break
            if inside := [window for window in self._windows if trial.holds(window.time, self._framing.span)]:
                share = step_for(trial.stop - trial.start, self._settings.adaptation.centroid_half_life)
                lessons += self._lessons_of(trial.label, inside, share)
            self._forget(trial.onset, max(trial.stop, np.nextafter(trial.onset, np.inf)))
        self._forget(-np.inf, time - self._memory)
        return lessons

    def _lessons_of(self, label: int, windows: list[Window], least_step: float) -> list[Lesson]:
        return [TrialLesson(windows, np.eye(len(self._classes))[label], least_step, label)]

    def _forget(self, start: float, stop: float) -> None:
        kept = (marker for marker in self._markers if not start <= marker.time < stop)
        self._markers = deque(kept, maxlen=self._markers.maxlen)


class TimingTeacher(CueTeacher):
    """Knows from the cues when the person is trying, and shares each trial among the classes by their probabilities.

    All cues for a command are one to it, and a cue to rest says only that the person is not trying. Rest never moves,
    and a trial that looks most like rest teaches nothing.
    """

    def __init__(self, setup: Setup) -> None:
        self._is_command = np.array([not is_rest(name) for name in setup.classes])
        cues = {key: int(self._is_command[label]) for key, label in labels_by_marker(setup.class_markers).items()}
        super().__init__(setup, {TRYING: 1} | cues)

    def _lessons_of(self, label: int, windows: list[Window], least_step: float) -> list[Lesson]:
        probabilities = np.mean([window.probabilities for window in windows], axis=0)
        if not label or not self._is_command[probabilities.argmax()]:
            return []
        weights = OWN_DECISION_WEIGHT * probabilities * self._is_command
        # Hours of cues that nobody follows would otherwise turn the classes towards whatever varies most at rest.
        return [TrialLesson(windows, weights, least_step, anchor=self._settings.adaptation.self_anchor)]
