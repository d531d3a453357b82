"""What paradigms share in which a person holds a state: sliding windows, cued trials, commands by dwelling."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from ...classifiers.decoder import ClassDecoder
from ...classifiers.learner import Learner
from ...engine.model import Model
from ...engine.paradigm import ClassMarkers, Paradigm, Parts, TrialFinder
from ...geometry import Array
from ...interface.settings import REST, DecodingSettings, Settings, is_rest
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import FREE_REST, Trial, labels_by_marker, marker_key, with_free_rest
from ...signal.framing import Framing
from ...signal.observation import Observation
from ...signal.setup import Setup
from .covariances import BandCovariances
from .decoder import HeldDecoder
from .policy import HoldingPolicy


class Sustained(Paradigm):
    learns_idleness = True
    least_threshold: ClassVar[float] = 0.5
    """However few the false commands, a lower threshold would give too many wrong ones."""
    reaction: ClassVar[float] = 0.0
    """A command counts for a cue from this long after it begins until this long after it ends."""
    rests_between_cues: ClassVar[bool] = True

    def extractor(self, setup: Setup) -> BandCovariances:
        return BandCovariances(setup)

    def decoder(self, setup: Setup) -> ClassDecoder:
        return HeldDecoder(setup)

    def parts(self, model: Model, learner: Learner) -> Parts:
        return Parts(self.extractor(model.info.setup()), HoldingPolicy(model, learner))

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        return self._with_free_rest(super().classes(counts, settings), counts)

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
