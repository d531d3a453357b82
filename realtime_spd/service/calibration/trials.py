"""Counting trials as their markers come, and telling when another program's cues are over."""

import math
from collections import Counter

from ...interface.notices import Notice
from ...interface.notices.service import CUES_ENDED, UNKNOWN_CUES
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import describe_markers, end_keys, find_trials, marker_key
from .plan import Plan

_REPEAT_SPACING_SECONDS = 0.25
_MARKERS_BEFORE_DOUBT = 5
_LAST_FLASH_SECONDS = 10.0
_LONG_QUIET_SECONDS = 60.0


class TrialCounter:
    """Only the newest trial's markers are kept, so a marker costs the same however many came before."""

    def __init__(self, plan: Plan) -> None:
        self.counts: Counter[str] = Counter()
        self._plan = plan
        self._enders = end_keys(plan.settings)
        self._newest: list[Marker] = []

    def ends(self, marker: Marker) -> bool:
        return marker_key(marker.text) in self._enders and self._plan.label_of(marker.text) is None

    def add(self, marker: Marker) -> str | None:
        """The class, if this marker begins a trial."""
        if (label := self._plan.label_of(marker.text)) is None:
            if self._newest and self.ends(marker) and marker.time > self._newest[0].time:
                self._newest = []
            return None
        cue = Marker(marker.time, label)
        if self._newest and label == self._newest[0].text:
            if cue.time - self._newest[-1].time < _REPEAT_SPACING_SECONDS:
                return None
            self._newest.append(cue)
            if len(find_trials(self._newest, {marker_key(label): 0}, self._plan.settings)) == 1:
                return None
        self._newest = [cue]
        self.counts[label] += 1
        return label


class Following:
    """`deadline` is the time at which the last trial is over, once that is known.

    Some programs send `end` after each trial, and some once. One that has sent it after a single trial is of the
    first kind: it ends the calibration by sending `end` twice running, or by closing its stream.
    """

    def __init__(self, plan: Plan, counter: TrialCounter) -> None:
        self.deadline = math.inf
        self._plan, self._counter = plan, counter
        self._unknown: Counter[str] = Counter()
        self._trials_at_end = 0
        self._ends_each_trial = False
        self._complete = False
        self._just_ended: float | None = None

    def add(self, marker: Marker, began_trial: bool) -> None:
        plan, trials = self._plan, self._counter.counts.total()
        ended_before, self._just_ended = self._just_ended, None
        if marker_key(marker.text) == "end":
            since, self._trials_at_end, self._just_ended = trials - self._trials_at_end, trials, marker.time
            self._ends_each_trial |= since == 1
            once = since > 1 and not self._ends_each_trial
            if once or self._complete or (trials and ended_before is not None):
                self._end_at(marker.time)
        elif began_trial or plan.paradigm.is_stimulus(marker.text):
            if self._has_enough():
                self._complete = True
                self.deadline = marker.time + (_LAST_FLASH_SECONDS if plan.selects else plan.settings.training.end)
        elif not trials and self._unknown.total() < _MARKERS_BEFORE_DOUBT:
            self._unknown[marker.text] += 1

    def stream_closed(self) -> None:
        if self._just_ended is not None and self._counter.counts:
            self._end_at(self._just_ended)

    def warning(self, time: float) -> Notice | None:
        if not self._counter.counts and self._unknown.total() == _MARKERS_BEFORE_DOUBT:
            return UNKNOWN_CUES(markers=describe_markers(self._unknown))
        if self._just_ended is not None and time - self._just_ended > _LONG_QUIET_SECONDS:
            return CUES_ENDED()
        return None

    def _has_enough(self) -> bool:
        protocol, counts = self._plan.protocol, self._counter.counts
        if protocol.text:
            return counts.total() >= protocol.total
        return all(counts[name] >= protocol.trials for name in protocol.class_names)

    def _end_at(self, time: float) -> None:
        self.deadline = time + (self._plan.settings.signal.window if self._plan.selects else 0.0)
