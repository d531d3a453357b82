"""From markers to trials: the one rule for training, scoring and supervised adaptation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...interface.settings import DecodingSettings, MarkerTable, check_class_names
from .stream import Marker

FREE_REST = "free rest"
VOID = "void"  # The trial before this marker was not shown as planned.
PHASE_MARKERS = frozenset({"ready", "fixation", "pause", "break", "end", FREE_REST, VOID})
_LONGEST_FREE_REST = 600.0
_PULSE_SECONDS = 0.2  # A marker's duration under this is a trigger pulse's, not the cue's.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Trial:
    """The cue lasts from `onset` to `end`; windows between `start` and `stop` count as its class.

    Trials of one `group`, which is the time at which it began, are never split between training and testing.
    """

    label: int
    onset: float
    start: float
    stop: float
    end: float
    group: float | None = None

    def moved(self, by: float) -> "Trial":
        group = None if self.group is None else self.group + by
        return Trial(self.label, self.onset + by, self.start + by, self.stop + by, self.end + by, group)

    def holds(self, newest: float | Array, span: float) -> bool | Array:
        """Whether a window lies inside, given its newest sample's time and the time back to its oldest."""
        return (newest - span >= self.start - _ROUNDING) & (newest < self.stop - _ROUNDING)


def marker_key(text: str) -> str:
    """One spelling for markers that differ in letter case or spacing, or as 1.0 does from 1."""
    key = " ".join(text.split()).casefold().removeprefix("comment/")  # As MNE names BrainVision's free text.
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def class_markers(classes: MarkerTable) -> dict[str, tuple[str, ...]]:
    """Each class's markers as text, checked."""
    check_class_names(classes)
    given = {name: tuple(map(str, value if isinstance(value, list) else [value])) for name, value in classes.items()}
    owners = Counter(key for markers in given.values() for key in set(map(marker_key, markers)))
    if shared := [key for key, count in owners.items() if count > 1]:
        raise UserError(f"The marker {listing(shared)} is given to more than one class.")
    return given


def labels_by_marker(classes: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """The class number for each marker. A class's own name is a cue too, unless another class claims it."""
    labels = {marker_key(name): label for label, name in enumerate(classes)}
    for label, markers in enumerate(classes.values()):
        labels.update({marker_key(marker): label for marker in markers})
    return labels


def describe_markers(counts: Mapping[str, int]) -> str:
    return listing((f"{text[:60]!r} ({count})" for text, count in Counter(counts).most_common()), 20)


def end_keys(settings: DecodingSettings) -> set[str]:
    return {FREE_REST, VOID, *map(marker_key, settings.training.end_markers)}


def shortest_trial(settings: DecodingSettings) -> float:
    """Seconds from a cue until its first window is whole."""
    return settings.training.start + settings.signal.window


def find_trials(markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings) -> list[Trial]:
    """A cue ends with its duration, or at the next cue or end marker.

    A duration too short for a window is that of a pulse or an arrow, and the task goes on after it. A class's
    marker that comes again before a window could fit is a repeat, not a new trial.
    """
    training, enders, repeats_within = settings.training, end_keys(settings), shortest_trial(settings)
    real_duration = max(_PULSE_SECONDS, repeats_within)
    trials: list[Trial] = []
    last_cued, may_void = -np.inf, False
    for marker in sorted(markers, key=lambda marker: marker.time):
        key = marker_key(marker.text)
        label = labels.get(key)
        if label is None and key not in enders:
            continue
        if key == VOID and label is None:
            trials, may_void = trials[:-1] if may_void else trials, False
            continue
        may_void = may_void or label is not None
        soon = marker.time - last_cued < repeats_within - _ROUNDING
        last_cued = last_cued if label is None else marker.time
        if trials and marker.time < (last := trials[-1]).end - _ROUNDING:
            if label == last.label and marker.time < last.stop - _ROUNDING and soon:
                continue
            if label is None and marker.time <= last.onset + _ROUNDING:
                continue  # The end of the trial before, stamped with this one's onset.
            trials[-1] = replace(last, stop=min(last.stop, marker.time), end=marker.time)
        if label is not None:
            length = marker.duration if marker.duration >= real_duration - _ROUNDING else training.end
            stop = marker.time + min(length, training.end)
            trials.append(Trial(label, marker.time, marker.time + training.start, stop, marker.time + length))
    return trials


def with_free_rest(markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings) -> list[Trial]:
    """`find_trials`, with each stretch of free rest cut into trials up to the next cue or phase."""
    closers = {*labels, *PHASE_MARKERS, *end_keys(settings)}
    ordered = sorted((each for each in markers if marker_key(each.text) in closers), key=lambda each: each.time)
    length, tiles = settings.training.end, []
    for marker, following in pairwise(ordered):
        if marker_key(marker.text) == FREE_REST and FREE_REST in labels:
            count = int(min(following.time - marker.time, _LONGEST_FREE_REST) / length + _ROUNDING)
            tiles += [Marker(marker.time + index * length, FREE_REST) for index in range(1, count)]
    return find_trials([*ordered, *tiles], labels, settings)
