"""What the paradigms share in which a person attends to one of many items."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

from ...classifiers.learner import Learner
from ...engine.model import Model
from ...engine.paradigm import Paradigm, Parts
from ...engine.task import Task
from ...interface.settings import DecodingSettings, override
from ...signal.eeg.flashes import ATTEND, PRIOR
from ...signal.eeg.stream import Marker
from ...signal.setup import Setup
from .extractor import LockedExtractor
from .lag import LagBelief
from .log import Lit, StimulusLog
from .policy import SelectionPolicy
from .rules import Rules


class SelectionTask(Task):
    def cue_marker(self, label: str) -> str:
        return ATTEND + label


class Selecting(Paradigm):
    rules: ClassVar[Rules]

    @abstractmethod
    def lag_step(self, setup: Setup) -> float:
        """In seconds."""

    @abstractmethod
    def limit(self, settings: DecodingSettings) -> float:
        """The longest selection, in the size of its stimuli."""

    @abstractmethod
    def delay(self, settings: DecodingSettings) -> float:
        """The least time from a stimulus to the decision on it."""

    @abstractmethod
    def live_extractor(self, setup: Setup, lag: LagBelief) -> LockedExtractor: ...

    @property
    def prefix(self) -> str:
        return self.rules.prefix

    def lag(self, setup: Setup) -> LagBelief:
        return LagBelief(self.rules, self.lag_step(setup))

    def parts(self, model: Model, learner: Learner) -> Parts:
        lag = self.lag(setup := model.info.setup())
        policy = SelectionPolicy(model, learner, lag, self.limit(model.settings), self.rules)
        return Parts(self.live_extractor(setup, lag), policy, (lag,))

    def completed(self, settings: DecodingSettings, rate: float) -> DecodingSettings:
        return override(settings, {"signal": {"bank": []}})

    def is_stimulus(self, marker: str) -> bool:
        return marker[:40].lstrip().casefold().removeprefix("comment/").startswith((self.prefix, PRIOR))

    def _stimuli(self, markers: Iterable[Marker], labels: Mapping[str, int]) -> Iterator[tuple[Lit, int | None]]:
        """Each stimulus of a whole recording, with its class if that is known."""
        log = StimulusLog(self.rules, labels)
        for marker in markers:
            log.mark(marker)
        stimuli = []
        while math.isfinite(log.next_time):
            stimuli.append(log.pop())
        return ((lit, log.label_of(lit)) for lit in stimuli if lit)
