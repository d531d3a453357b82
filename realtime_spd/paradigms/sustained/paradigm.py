"""What paradigms share in which a person holds a state: sliding windows, cued trials, commands by dwelling."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from ...engine.adaptation.teacher import Teacher
from ...engine.model import Model
from ...engine.paradigm import ClassMarkers, Paradigm, TrialFinder
from ...geometry import Array
from ...interface.feed import AdaptMode
from ...interface.settings import REST, DecodingSettings, is_rest
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import FREE_REST, Trial, labels_by_marker, marker_key, with_free_rest
from ...signal.framing import Framing
from ...signal.observation import Observation
from .cue_teacher import CueTeacher, TimingTeacher


class Sustained(Paradigm):
    scoring = "windows"
    least_threshold: ClassVar[float]
    """However few the false commands, a lower threshold would give too many wrong ones."""
    reaction: ClassVar[float] = 0.0
    """A command counts for a cue from this long after it begins until this long after it ends."""
    rests_between_cues: ClassVar[bool] = True

    def teacher(self, model: Model, mode: AdaptMode) -> Teacher:
        setup = model.info.setup()
        if mode != "self":
            return CueTeacher(setup) if mode == "supervised" else Teacher()
        return self.self_teacher(model)

    def self_teacher(self, model: Model) -> Teacher:
        return TimingTeacher(model.info.setup())

    def trial_spectrum(self, samples: Callable[[], Array], rate: float) -> Array | None:
        """What `stimulus_doubt` needs of one trial's samples, if anything."""
        return None

    def stimulus_doubt(self, settings: DecodingSettings, spectra: Mapping[str, Sequence[Array]]) -> str | None:
        """For the verdict: a sentence, if the classes' trials show that the stimulus was not as declared."""
        return None

    def find_trials(
        self, markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings
    ) -> list[Trial]:
        return with_free_rest(markers, labels, settings)

    def trial_finder(self, trials: Sequence[Trial], framing: Framing) -> TrialFinder:
        starts = [trial.start for trial in trials]

        def find(observation: Observation) -> int:
            index = bisect_right(starts, observation.time) - 1
            return index if index >= 0 and trials[index].holds(observation.time, framing.span) else -1

        return find

    def _with_free_rest(self, classes: ClassMarkers, counts: Mapping[str, int]) -> ClassMarkers:
        """Free rest teaches the rest class, and makes one if there is none."""
        if FREE_REST not in map(marker_key, counts) or FREE_REST in labels_by_marker(classes):
            return classes
        rest = next(filter(is_rest, classes), REST)
        return classes | {rest: (*classes.get(rest, ()), FREE_REST)}
