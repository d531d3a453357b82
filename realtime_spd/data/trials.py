"""From markers to trials: the one rule for training, scoring and supervised adaptation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..geometry import Array
from .errors import UserError, listing
from .settings import MarkerTable, TrainingSettings, check_class_names
from .stream import Marker

# Files give a pulse the duration of a sample or a few; that says nothing about the cue's length.
_SHORTEST_REAL_DURATION = 0.2
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Trial:
    """The cue lasts from `onset` to `end`; windows between `start` and `stop` count as its class."""

    label: int
    onset: float
    start: float
    stop: float
    end: float

    def holds(self, newest: float | Array, span: float) -> bool | Array:
        """Whether a window lies inside, given its newest sample's time and the time back to its oldest."""
        return (newest - span >= self.start - _ROUNDING) & (newest < self.stop - _ROUNDING)


def marker_key(text: str) -> str:
    """One spelling for markers that differ in letter case or spacing."""
    return " ".join(text.split()).casefold()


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


def find_trials(markers: Iterable[Marker], labels: Mapping[str, int], settings: TrainingSettings) -> list[Trial]:
    """A cue ends with its duration, or at the next cue or end marker. Repeats during a trial are ignored."""
    enders = {marker_key(text) for text in settings.end_markers}
    trials: list[Trial] = []
    for marker in sorted(markers, key=lambda marker: marker.time):
        key = marker_key(marker.text)
        label = labels.get(key)
        if label is None and key not in enders:
            continue
        if trials and marker.time < (last := trials[-1]).end - _ROUNDING:
            if label == last.label and marker.time < last.stop - _ROUNDING:
                continue
            if label is None and marker.time <= last.onset + _ROUNDING:
                continue  # The end of the trial before, stamped with this one's onset.
            trials[-1] = Trial(last.label, last.onset, last.start, min(last.stop, marker.time), marker.time)
        if label is not None:
            length = marker.duration if marker.duration >= _SHORTEST_REAL_DURATION else settings.end
            stop = marker.time + min(length, settings.end)
            trials.append(Trial(label, marker.time, marker.time + settings.start, stop, marker.time + length))
    return trials
