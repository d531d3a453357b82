"""From recordings and the user's choices to channels, classes and trials."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.channels import canonical, declared_eeg, map_channels, names_of, select_channels, steps_like_a_counter
from ..data.errors import UserError, listing
from ..data.recording import Recording
from ..data.settings import DecodingSettings, Settings, TrainingSettings, check_class_names
from ..data.trials import Trial, class_markers, find_trials, labels_by_marker, marker_key
from ..signal.framing import Framing

_PROTOCOL_MARKERS = {"ready", "fixation", "pause", "break", "end"}
_CLASS_WORDS = {"left", "right", "hand", "hands", "fist", "fists", "foot", "feet", "tongue", "up", "down", "rest"}
_PROBE_SECONDS = 10


@dataclass(frozen=True, eq=False)
class Span:
    """Consecutive samples of one recording, with the trials that lie in them."""

    recording: Recording
    start: int
    stop: int
    trials: tuple[Trial, ...]


@dataclass(frozen=True)
class Dataset:
    """`left_out` gives the reason for each channel that is not EEG; `other_markers` counts the unknown markers."""

    settings: DecodingSettings
    runs: list[Span]
    channels: list[str]
    rate: float
    class_markers: dict[str, tuple[str, ...]]
    left_out: dict[str, str]
    other_markers: dict[str, int]
    lost_cues: int

    @property
    def classes(self) -> list[str]:
        return list(self.class_markers)

    @property
    def framing(self) -> Framing:
        return Framing.of(self.settings.signal, self.rate)


def build_dataset(recordings: Sequence[Recording], settings: Settings) -> Dataset:
    first = recordings[0].source
    framing = Framing.of(settings.signal, first.rate)
    counts = Counter(marker.text.strip() for recording in recordings for marker in recording.markers)
    classes = class_markers(settings.classes) if settings.classes else _infer_classes(counts, settings.training)
    labels = labels_by_marker(classes)
    runs = [Span(each, 0, len(each.times), _whole_trials(each, labels, settings, framing)) for each in recordings]
    _require_trials(runs, classes, counts, settings)
    channels, left_out = _select_channels(recordings, settings.channels)
    for recording in recordings:
        map_channels(recording.source, channels, first.rate)
    expected = {*labels, *_PROTOCOL_MARKERS}
    other = {text: count for text, count in counts.most_common() if marker_key(text) not in expected}
    lost = sum(len(find_trials(run.recording.markers, labels, settings.training)) - len(run.trials) for run in runs)
    return Dataset(settings.decoding(), runs, channels, first.rate, classes, left_out, other, lost)


def describe_markers(counts: Mapping[str, int]) -> str:
    return listing((f"{text[:60]!r} ({count})" for text, count in Counter(counts).most_common()), 20)


def _infer_classes(counts: Counter[str], training: TrainingSettings) -> dict[str, tuple[str, ...]]:
    """The markers are the classes if there are only two, or if they are plainly names of movements."""
    spelling = {marker_key(text): text for text in sorted(counts, reverse=True) if text}
    totals = Counter({key: sum(n for text, n in counts.items() if marker_key(text) == key) for key in spelling})
    ends = {marker_key(text) for text in training.end_markers} - {"rest"}
    keys = sorted(key for key in totals if key not in _PROTOCOL_MARKERS and totals[key] > 1)
    own_protocol = {"fixation", "pause"} <= set(totals)
    named = all(set(key.replace("_", " ").replace("-", " ").split()) & _CLASS_WORDS for key in keys)
    if len(keys) >= 2 and not ends & set(keys) and (len(keys) == 2 or named or own_protocol):
        check_class_names(spelling[key] for key in keys)
        return {spelling[key]: (spelling[key],) for key in keys}
    if not counts:
        raise UserError("The recordings hold no markers, so there are no cues to learn from.")
    raise UserError(
        f"Say which markers are the classes, as in --class left=T1 --class right=T2. "
        f"Markers found: {describe_markers(counts)}."
    )


def _whole_trials(
    recording: Recording, labels: dict[str, int], settings: Settings, framing: Framing
) -> tuple[Trial, ...]:
    """The trials that hold at least one window of this recording."""
    trials = find_trials(recording.markers, labels, settings.training)
    needed = framing.window + framing.hop - 1
    return tuple(each for each in trials if recording.index_at(each.stop) - recording.index_at(each.start) >= needed)


def _require_trials(
    runs: list[Span], classes: dict[str, tuple[str, ...]], counts: Counter[str], settings: Settings
) -> None:
    found = Counter(trial.label for run in runs for trial in run.trials)
    labels = labels_by_marker(classes)
    for label, (name, markers) in enumerate(classes.items()):
        cues = sum(count for text, count in counts.items() if labels.get(marker_key(text)) == label)
        if not cues:
            raise UserError(
                f"Class {name} has no trials: there is no marker {listing(map(repr, markers))}. "
                f"Markers found: {describe_markers(counts)}."
            )
        if found[label] < 2:
            raise UserError(
                f"Class {name} needs two or more trials, but {found[label]} of its {cues} cues have EEG for a "
                f"{settings.signal.window:g} s window from {settings.training.start:g} s after the cue to its end. "
                "Record more, shorten signal.window, or check that markers and EEG are on one clock."
            )


def _not_eeg(recording: Recording) -> dict[str, str]:
    """Channels that are not EEG by their declaration, or by how they behave at the start, middle and end."""
    size = min(len(recording.times), round(_PROBE_SECONDS * recording.source.rate))
    starts = np.linspace(0, len(recording.times) - size, 3).astype(int)
    stepping = np.all([steps_like_a_counter(recording.samples[start : start + size]) for start in starts], axis=0)
    reasons = {}
    for name, channel, steps in zip(names_of(recording.source), recording.source.channels, stepping, strict=True):
        if not declared_eeg(channel):
            reasons[name] = "not EEG by its name or type"
        elif steps:
            reasons[name] = "flat, or a trigger or counter"
    return reasons


def _select_channels(recordings: Sequence[Recording], choice: str | list[str]) -> tuple[list[str], dict[str, str]]:
    source = recordings[0].source
    names = names_of(source)
    by_key = {canonical(name): name for name in names}
    reasons = [{canonical(name): why for name, why in _not_eeg(recording).items()} for recording in recordings]
    # A channel that is dead in only some files is for training to judge, fold by fold.
    left_out = {by_key[key]: why for key, why in reasons[0].items() if all(other.get(key) for other in reasons[1:])}
    for recording in recordings[1:]:
        present = set(map(canonical, names_of(recording.source)))
        left_out |= {name: f"not in {recording.source.name}" for key, name in by_key.items() if key not in present}
    return select_channels(source.name, names, choice, left_out), left_out
