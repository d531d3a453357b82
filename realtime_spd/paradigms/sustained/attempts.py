"""Where an attempt at holding a state begins and ends: at a cue, or else at a command."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ...classifiers.decoder import Episode
from ...engine.adaptation.part import Step
from ...interface.settings import is_rest
from ...signal.eeg.stream import CLOCK_RESET_SECONDS, Marker
from ...signal.eeg.trials import Trial, end_keys, find_trials, labels_by_marker, marker_key
from ...signal.observation import View
from ...signal.setup import Setup

TRYING = "trying"
"""The marker by which a game says that the player is trying now, when it does not know what."""
STRIDE = 0.25  # Windows any closer teach nothing new.
_MOST_WINDOWS = 100
_LATEST_MARKER = 20.0
_MOST_MARKERS = 1000
_LONGEST_ATTEMPT = 4.0  # An attempt teaches for no longer than this after its command, however long it lasts,
_ENDS_BELOW = 0.5  # and only until its class's probability falls under this.
_RECENT = 1.5  # With no cue and no command, the last attempt is taken to be in the windows of these last seconds.


class Window(NamedTuple):
    """Cues are placed by its `time`. All else goes by the seconds `counted` in samples, which never jitter."""

    time: float
    counted: float
    view: View
    probabilities: list[float]


class Attempts:
    """Makes one episode of each attempt, once it is over. Late cues are placed by their timestamps.

    While cues come, they say when the person is trying. With none, an attempt runs from the dwell before a command
    until its class's probability falls. Where commands are seldom wrong, it `is_sure` and counts for that class alone.
    """

    def __init__(self, setup: Setup, is_sure: bool) -> None:
        self._settings, self._framing, self._classes = setup.settings, setup.framing, setup.classes
        self._is_sure = is_sure
        self._is_command = np.array([not is_rest(name) for name in self._classes])
        self._labels = {TRYING: len(self._classes)} | labels_by_marker(setup.class_markers)
        self._relevant = {*self._labels, *end_keys(setup.settings)}
        self._memory = setup.settings.training.end + _LATEST_MARKER
        self.stride = self._framing.hops_in(max(STRIDE, self._memory / _MOST_WINDOWS))
        self._stride_seconds = self.stride * self._framing.hop_seconds
        self._windows: deque[Window] = deque(maxlen=self._framing.hops_in(self._memory) // self.stride)
        self._markers: deque[Marker] = deque(maxlen=_MOST_MARKERS)
        self.reset()

    def reset(self) -> None:
        self._windows.clear()
        self._hops = 0
        self._time = self._cued = -math.inf
        self._commanded: int | None = None
        self._unused_command: float | None = None
        self._held: int | None = None
        self._attempt: list[Window] = []
        self._trials: list[Trial] | None = None

    def mark(self, marker: Marker) -> None:
        if marker_key(marker.text) in self._relevant:
            self._markers.append(marker)
            self._trials = None

    @property
    def _counted(self) -> float:
        return self._hops * self._framing.hop_seconds

    @property
    def is_due(self) -> bool:
        """Whether the next step is one whose window is kept."""
        return (self._hops + 1) % self.stride == 0

    def push(
        self, step: Step, by_cues: bool, found: int | None = None, probabilities: list[float] | None = None
    ) -> list[Episode]:
        """A paradigm may itself have `found` an attempt at a class, and have `probabilities` of its own."""
        if step.observation.time < self._time - CLOCK_RESET_SECONDS:
            self._markers.clear()  # The old clock's times will come round again, with other signal.
            self.reset()
        self._time, is_due, view = step.observation.time, self.is_due, step.aligned.view
        self._hops += 1
        if step.command:
            self._commanded, self._unused_command = self._classes.index(step.command.label), self._counted
        if not is_due:
            return []
        found, self._commanded, window = found if self._commanded is None else self._commanded, None, None
        if view and view.settled and step.probabilities and not step.observation.skipped:
            self._windows.append(window := Window(self._time, self._counted, view, probabilities or step.probabilities))
        cued = self._cued_episodes()
        if by_cues and self._time - self._cued < self._memory:
            self._held, self._attempt = None, []
            return cued
        return self._commanded_episodes(window, found)

    def cut_short(self, or_recent: bool) -> Episode | None:
        """A game often answers a command at once, before the attempt that gave it has been opened."""
        if (trial := self._trial_at(self._time)) and (episodes := self._end_trial(trial)):
            return episodes[0]
        if (command := self._unused_command) is not None and self._counted - command < _LATEST_MARKER:
            start, stop = command - self._settings.commands.dwell - self._stride_seconds, command + _RECENT
            for begun in [each for each in self._waiting() if each.onset < self._time - (self._counted - command)]:
                self._end_trial(begun)
            self._commanded, self._attempt = None, []
        elif episodes := self._end_attempt():
            return episodes[0]
        elif or_recent:
            start, stop = self._counted - _RECENT, self._counted
        else:
            return None
        windows = [window for window in self._windows if start <= window.counted <= stop]
        return self._episode(windows, {}, None, self._seconds(windows)) if windows else None

    def _episode(
        self, windows: list[Window], guess: dict[str, float], truth: str | None, seconds: float, is_picked: bool = False
    ) -> Episode:
        if self._unused_command is not None and self._unused_command <= windows[-1].counted + self._stride_seconds:
            self._unused_command = None
        return Episode([each.view for each in windows], guess, truth, seconds, is_picked)

    def _waiting(self) -> list[Trial]:
        if self._trials is None:
            self._trials = find_trials(self._markers, self._labels, self._settings)
        return self._trials

    def _trial_at(self, time: float) -> Trial | None:
        return next((trial for trial in self._waiting() if trial.holds(time, self._framing.span)), None)

    def _cued_episodes(self) -> list[Episode]:
        episodes = []
        for trial in self._waiting():
            if trial.onset > self._time:
                break
            self._cued = max(self._cued, trial.onset)
            if trial.stop <= self._time:
                episodes += self._end_trial(trial)
        return episodes

    def _end_trial(self, trial: Trial) -> list[Episode]:
        until = max(trial.stop, np.nextafter(trial.onset, np.inf))
        kept = [
            each
            for each in self._markers
            if not trial.onset <= each.time < until and each.time > self._time - self._memory
        ]
        self._markers, self._trials = deque(kept, maxlen=_MOST_MARKERS), None
        if not (inside := [window for window in self._windows if trial.holds(window.time, self._framing.span)]):
            return []
        truth = self._truth(trial)
        # All that `self` learns from a cue is when the person tries. Rest never moves, and teaches nothing.
        guess = {} if truth and is_rest(truth) else self._shared(inside)
        return [self._episode(inside, guess, truth, trial.stop - trial.start)]

    def _truth(self, trial: Trial | None) -> str | None:
        return self._classes[trial.label] if trial and trial.label < len(self._classes) else None

    def _commanded_episodes(self, window: Window | None, found: int | None) -> list[Episode]:
        episodes = []
        has_ended = window is None or (self._held is not None and window.probabilities[self._held] < _ENDS_BELOW)
        if has_ended or found not in (None, self._held):
            episodes, self._held = self._end_attempt(), None
        if window and found is not None and self._held is None:
            since = self._counted - self._settings.commands.dwell - self._framing.hop_seconds
            self._unused_command = None
            self._held, self._attempt = found, [each for each in self._windows if each.counted >= since]
        elif window and self._attempt:
            self._attempt.append(window)
        is_long = self._attempt and self._counted - self._attempt[0].counted >= _LONGEST_ATTEMPT
        return episodes + (self._end_attempt() if is_long else [])

    def _end_attempt(self) -> list[Episode]:
        windows, self._attempt = self._attempt, []
        if not windows or self._held is None:
            return []
        if self._is_sure:
            guess = {self._classes[self._held]: float(np.mean([each.probabilities[self._held] for each in windows]))}
        else:
            guess = self._shared(windows)
        return [self._episode(windows, guess, None, self._seconds(windows), is_picked=True)]

    def _shared(self, windows: list[Window]) -> dict[str, float]:
        """Each command class by its probability, unless the windows look most like rest."""
        probabilities = np.mean([each.probabilities for each in windows], axis=0)
        if not self._is_command[probabilities.argmax()]:
            return {}
        return dict(zip(self._classes, (probabilities / probabilities.sum() * self._is_command).tolist(), strict=True))

    def _seconds(self, windows: list[Window]) -> float:
        return windows[-1].counted - windows[0].counted + self._framing.window_seconds
