"""From recordings and the user's choices to channels, classes and trials."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ... import limits
from ...engine.paradigm import Paradigm
from ...engine.registry import paradigm_of
from ...errors import UserError, listing
from ...geometry import Array
from ...interface.settings import DecodingSettings, Settings, override
from ...signal.eeg.channels import (
    MARKED_BAD,
    Sites,
    canonical,
    declared_eeg,
    map_channels,
    names_of,
    select_channels,
    steps_like_a_counter,
)
from ...signal.eeg.flashes import ATTEND, FLASH, LIGHT, SELECT, is_grid_marker
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import (
    PHASE_MARKERS,
    VOID,
    Trial,
    describe_markers,
    labels_by_marker,
    marker_key,
    shortest_trial,
)
from ...signal.framing import Framing
from ...signal.setup import Setup

_PROBE_SECONDS = 10
_MOST_CHANNELS_FOR_A_BANK = 128  # With more, the usual bank takes more than one core can give in real time.

Progress = Callable[[int, int], None]
"""Is told how many steps are done, and of how many."""


@dataclass(frozen=True, eq=False)
class Span:
    """Consecutive samples of one recording, with the trials that lie in them. `dropped` are unusable, or partly so."""

    recording: Recording
    start: int
    stop: int
    trials: tuple[Trial, ...]
    dropped: tuple[Trial, ...] = ()

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.recording.source.rate

    def samples_of(self, trial: Trial) -> Array:
        return self.recording.samples[self.recording.index_at(trial.start) : self.recording.index_at(trial.stop)]


@dataclass(frozen=True)
class Dataset:
    """`left_out` gives the reason for each channel that is not EEG, and `notes` say what became of the markers.

    `estimator` is the user's own classifier, and `start_from` the model to begin with, or "starter" or "nothing".
    """

    settings: DecodingSettings
    runs: list[Span]
    channels: list[str]
    rate: float
    class_markers: dict[str, tuple[str, ...]]
    left_out: dict[str, str]
    notes: list[str]
    estimator: Any = None
    start_from: Any = None
    people: int = 1

    @property
    def classes(self) -> list[str]:
        return list(self.class_markers)

    @property
    def trained_classes(self) -> list[str]:
        """A paradigm may end the classes with one that has no markers, and needs no trials."""
        return [name for name, markers in self.class_markers.items() if markers]

    @property
    def paradigm(self) -> Paradigm:
        return paradigm_of(self.settings)

    @property
    def framing(self) -> Framing:
        return Framing.of(self.settings.signal, self.rate)

    def setup(self, channels: int | None = None, rate: float | None = None) -> Setup:
        size = channels or len(self.channels)
        return Setup(self.settings, rate or self.rate, size, self.class_markers, estimator=self.estimator)


def build_dataset(
    recordings: Sequence[Recording],
    settings: Settings,
    estimator: Any = None,
    start_from: Any = None,
    any_rate: bool = False,
) -> Dataset:
    """With `any_rate`, the recordings may differ in rate, and the model takes the lowest."""
    paradigm = paradigm_of(settings)
    rate = min(each.source.rate for each in recordings) if any_rate else recordings[0].source.rate
    decoding = paradigm.completed(settings.decoding(), rate)
    Framing.of(decoding.signal, rate)
    counts = marker_counts(recordings)
    try:
        classes = paradigm.classes(counts, settings)
        runs, notes = find_runs(recordings, classes, decoding)
        _require_trials(runs, classes, counts, decoding)
    except UserError as error:
        raise UserError(" ".join([str(error), *_hints(recordings)])) from None
    channels, left_out = _select_channels(recordings, settings.channels, paradigm.sites)
    if paradigm.bank_is_optional and settings.signal.bank is None and len(channels) > _MOST_CHANNELS_FOR_A_BANK:
        decoding = override(decoding, {"signal": {"bank": []}})
    for recording in recordings:
        map_channels(recording.source, channels, recording.source.rate if any_rate else rate)
    return Dataset(decoding, runs, channels, rate, classes, left_out, notes, estimator, start_from)


def marker_counts(recordings: Sequence[Recording]) -> Counter[str]:
    return Counter(marker.text.strip() for recording in recordings for marker in recording.markers)


def find_runs(
    recordings: Sequence[Recording], classes: dict[str, tuple[str, ...]], settings: DecodingSettings
) -> tuple[list[Span], list[str]]:
    """Each recording with its whole trials, and sentences on the markers that did not become one."""
    labels = labels_by_marker({name: markers for name, markers in classes.items() if markers})
    runs, lost, spoiled, repeats, stretched = [], 0, 0, 0, 0
    for recording in recordings:
        _require_few_items(recording)
        framing = Framing.of(settings.signal, recording.source.rate)
        trials = paradigm_of(settings).find_trials(recording.markers, labels, settings)
        needed = framing.window + framing.hop - 1
        good = {trial: _before_bad_span(trial, recording) for trial in trials}
        kept = {old: t for old, t in good.items() if recording.index_at(t.stop) - recording.index_at(t.start) >= needed}
        bad = {trial for trial in trials if good[trial] != trial}
        dropped = tuple(trial for trial in trials if trial in bad or trial not in kept)
        runs.append(Span(_voided(recording, bad), 0, len(recording.times), tuple(kept.values()), dropped))
        onsets = {trial.onset for trial in trials}
        cues = [marker for marker in recording.markers if marker_key(marker.text) in labels]
        lost, spoiled = lost + len(dropped) - len(bad), spoiled + len(bad - kept.keys())
        repeats += sum(cue.time not in onsets for cue in cues)
        stretched += sum(0.5 < cue.duration < shortest_trial(settings) - 1e-6 for cue in cues)
    known = {*labels, *PHASE_MARKERS}
    other = {
        text: count
        for text, count in marker_counts(recordings).items()
        if marker_key(text) not in known and not is_grid_marker(text)
    }
    uncued = [run.recording.source.name for run in runs if not run.trials]
    notes = {
        f"Recordings with no trials: {listing(uncued)}.": len(uncued),
        f"Cues left out, as they have no EEG for a whole window: {lost}.": lost,
        f"Cues left out, as their file marks them as bad or was cut during them: {spoiled}.": spoiled,
        f"Cues that began no trial, as they repeat the one under way or were not shown as planned: {repeats}.": repeats,
        f"{stretched} cues are too short for a window, so their task is taken to go on after them.": stretched,
        f"Markers that are not classes: {describe_markers(other)}.": len(other),
    }
    return runs, [note for note, count in notes.items() if count]


def _before_bad_span(trial: Trial, recording: Recording) -> Trial:
    """Nothing is left of a trial that is part of a selection, since that is learned from as a whole."""
    if (stop := recording.good_until(trial.onset, trial.stop)) == trial.stop:
        return trial
    return replace(trial, stop=stop if trial.group is None else trial.start, end=stop)


def _voided(recording: Recording, trials: set[Trial]) -> Recording:
    """With markers that keep these trials from teaching under `supervised`."""
    voids = [Marker(trial.onset + 0.001, VOID) for trial in trials if trial.group is None]
    markers = sorted([*recording.markers, *voids], key=lambda marker: marker.time)
    return replace(recording, markers=markers) if voids else recording


def _require_few_items(recording: Recording) -> None:
    """The decoder passes over items beyond its limit, so a cued selection with more would be scored wrongly."""
    items: set[str] | None = None
    for key, text in ((marker_key(each.text[:20]), each.text) for each in recording.markers):
        if key == SELECT or key.startswith(ATTEND):
            items = None if key == SELECT and items else set()
        elif items is not None and key.startswith((FLASH, LIGHT)):
            items.update(filter(None, map(str.strip, text.partition(":")[2].split(","))))
            limits.require_at_most(len(items), limits.ITEMS, "Items in a selection", "Use a smaller grid.")


def describe_missing(recordings: Sequence[Recording], classes: dict[str, tuple[str, ...]]) -> str:
    wanted = listing(repr(marker) for markers in classes.values() for marker in markers)
    found = f"Markers found: {describe_markers(marker_counts(recordings))}."
    return " ".join(
        [
            f"No trial has one of the markers {wanted}. Give the classes' markers with --class.",
            found,
            *_hints(recordings),
        ]
    )


def _hints(recordings: Sequence[Recording]) -> list[str]:
    hints = [hint for each in recordings for hint in each.marker_hints]
    hints += ["Trials in spans that a file marks as bad do not count." for each in recordings if each.bad_spans]
    return list(dict.fromkeys(hints))


def _require_trials(
    runs: list[Span], classes: dict[str, tuple[str, ...]], counts: Counter[str], settings: DecodingSettings
) -> None:
    found = Counter(trial.label for run in runs for trial in run.trials)
    labels = labels_by_marker(classes)
    for label, (name, markers) in enumerate(classes.items()):
        if found[label] >= 2 or not markers:
            continue
        cues = sum(count for text, count in counts.items() if labels.get(marker_key(text)) == label) or found[label]
        if cues == found[label] and (cues or 0 < found.total() < 2 * len(classes)):
            counted = listing(f"{found[at]} of {each}" for at, each in enumerate(classes) if classes[each])
            raise UserError(f"There are too few trials: {counted}. Each class needs two or more, so record more.")
        if not cues:
            raise UserError(
                f"Class {name} has no trials: there is no marker {listing(map(repr, markers))}. "
                f"Markers found: {describe_markers(counts)}."
            )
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
        if channel.kind == MARKED_BAD:
            reasons[name] = MARKED_BAD
        elif not declared_eeg(channel):
            reasons[name] = "not EEG by its name or type"
        elif steps:
            reasons[name] = "flat, or a trigger or counter"
    return reasons


def _select_channels(
    recordings: Sequence[Recording], choice: str | list[str], sites: Sites
) -> tuple[list[str], dict[str, str]]:
    source = recordings[0].source
    names = names_of(source)
    by_key = {canonical(name): name for name in names}
    reasons = [{canonical(name): why for name, why in _not_eeg(recording).items()} for recording in recordings]
    # A channel that is dead in only some files is for training to judge, fold by fold.
    left_out = {by_key[key]: why for key, why in reasons[0].items() if all(other.get(key) for other in reasons[1:])}
    left_out |= {by_key[key]: why for own in reasons for key, why in own.items() if why == MARKED_BAD and key in by_key}
    for recording in recordings[1:]:
        present = set(map(canonical, names_of(recording.source)))
        left_out |= {name: f"not in {recording.source.name}" for key, name in by_key.items() if key not in present}
    return select_channels(source.name, names, choice, left_out, sites), left_out
