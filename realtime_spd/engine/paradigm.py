"""What a paradigm is: one choice of each part, and the answers that the rest of the program asks it for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..classifiers.decoder import Decoder
from ..classifiers.learner import Learner
from ..errors import UserError, listing
from ..interface.settings import DecodingSettings, Settings
from ..signal.eeg.channels import Sites
from ..signal.eeg.classes import infer_classes
from ..signal.eeg.positions import positions_of
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import Trial, class_markers, marker_key
from ..signal.framing import Framing
from ..signal.observation import Extractor, Observation
from ..signal.setup import Setup
from .adaptation.part import AdaptivePart
from .policy import Policy
from .task import Task

if TYPE_CHECKING:
    from .model import Model

ClassMarkers = dict[str, tuple[str, ...]]
TrialFinder = Callable[[Observation], int]

_ANY_SITES = Sites(r".*", 0)


class Parts(NamedTuple):
    """A paradigm's share of one pipeline. `adaptive` lists whatever these parts learn during use."""

    extractor: Extractor
    policy: Policy
    adaptive: tuple[AdaptivePart, ...] = ()


def known_sites(channels: Sequence[str]) -> list[str]:
    """The standard names among these, if most are."""
    known = list(positions_of(channels))
    return known if 2 * len(known) > len(channels) else []


class Paradigm(ABC):
    """A subclass gives its `name`, its `title` and three parts: the extractor, the decoder and the policy.

    All else has a default, which suits an event-related potential: each marker of a class begins one trial, and the
    extractor gives one observation for it, with that marker as its `stimulus`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    defaults: ClassVar[dict[str, Any]] = {}
    """Settings that lie under the user's."""
    decoders: ClassVar[tuple[str, ...]] = ("tslda", "mdrm", "fgmdrm", "custom")
    sites: ClassVar[Sites] = _ANY_SITES
    """What `auto` channels are."""
    essential_sites: ClassVar[Sites] = _ANY_SITES
    """Without `enough` of these it is unlikely to work,"""
    site_remedy: ClassVar[str] = ""
    """and these are the ones to add."""
    usual_threshold: ClassVar[float] = 0.7
    tolerated_jitter: ClassVar[float | None] = None
    """The standard deviation, in seconds, of a marker against its light that costs little. None if timing is free."""
    tolerated_late_share: ClassVar[float | None] = None
    """The share of changes of light that may come a frame late."""
    learns_idleness: ClassVar[bool] = False
    """Whether the time outside the trials is given to a decoder that has no rest class."""
    has_targets: ClassVar[bool] = False
    bank_is_optional: ClassVar[bool] = False
    starts_from_others: ClassVar[bool] = False
    task: ClassVar[Task] = Task()
    figures: ClassVar[tuple[str, ...]] = ("confusion",)
    """For the report: the names of its figures."""
    method: ClassVar[str] = "The signal was decoded by a paradigm of another package"
    """For the report: what is done to the signal, with references."""

    @abstractmethod
    def extractor(self, setup: Setup) -> Extractor:
        """An extractor by itself, for training."""

    @abstractmethod
    def decoder(self, setup: Setup) -> Decoder: ...

    @abstractmethod
    def parts(self, model: "Model", learner: Learner) -> Parts: ...

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        """The classes to train, given how often each marker came. One with no markers needs no trials."""
        return class_markers(settings.classes) if settings.classes else infer_classes(counts, settings)

    def find_trials(
        self, markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings
    ) -> list[Trial]:
        start, end = settings.training.start, settings.training.end
        cues = ((labels[key], each.time) for each in markers if (key := marker_key(each.text)) in labels)
        return [Trial(label, time, time + start, time + end, time + end) for label, time in cues]

    def trial_finder(self, trials: Sequence[Trial], framing: Framing) -> TrialFinder:
        """A function that gives the index of an observation's trial, or -1."""
        by_onset = {trial.onset: index for index, trial in enumerate(trials)}
        return lambda seen: by_onset.get(getattr(seen.stimulus, "time", math.nan), -1)

    def check(self, settings: DecodingSettings) -> None:
        if settings.decoder not in self.decoders:
            raise UserError(
                f"{self.title} cannot use the {settings.decoder} decoder. Use {listing(self.decoders[:3])}."
            )
        training, window = settings.training, settings.signal.window
        if training.end - training.start < window:
            raise UserError(
                f"Bad setting: a {window:g} s window does not fit between training.start "
                f"({training.start:g}) and training.end ({training.end:g})."
            )

    def completed(self, settings: DecodingSettings, rate: float) -> DecodingSettings:
        """With all that was left open filled in, as a model stores them."""
        return settings

    def uncalibrated(
        self, settings: DecodingSettings, channels: Sequence[str], rate: float, known: "Model | None"
    ) -> "Model | None":
        """A model that needs no calibration, if there can be one. `known` is such a model for other channels."""
        return None

    def is_stimulus(self, marker: str) -> bool:
        """Whether this marker tells what a screen did, and not what the person should do."""
        return False

    def montage_warning(self, channels: Sequence[str]) -> str | None:
        """None if these electrodes can serve, or if their names do not say where they are."""
        known = known_sites(channels)
        if not known or len(self.essential_sites.among(channels)) >= self.essential_sites.enough:
            return None
        return f"{self.title} is unlikely to work with electrodes at {listing(known)}: it needs {self.site_remedy}."
