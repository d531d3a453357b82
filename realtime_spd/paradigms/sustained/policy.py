"""Deciding on a state that is held: each window is classified, and a class that lasts fires a command."""

from typing import cast

from ...classifiers.decoder import ClassDecoder, Episode
from ...classifiers.learner import Learner
from ...engine.adaptation.part import Step
from ...engine.model import Model
from ...engine.policy import Belief, Policy
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import labels_by_marker, marker_key
from ...signal.observation import Observation, View
from .attempts import Attempts
from .dwell import Dwell

_REST_MEMORY = 20.0  # In seconds.
_LEAST_TRYING = 0.2


class HoldingPolicy(Policy):
    """A decision's shares assume that the person is not idle. A command does not."""

    commands_are_sure = False

    def __init__(self, model: Model, learner: Learner) -> None:
        assert isinstance(learner.decoder, ClassDecoder)
        setup = model.info.setup()
        self._classes, self._learner, self._labels = model.classes, learner, labels_by_marker(setup.class_markers)
        self._dwell = Dwell(model.settings.commands, model.threshold, setup.framing.hop_seconds, model.classes)
        self._attempts = Attempts(setup, self.commands_are_sure)
        self._idles, self._lately_trying = model.info.idles, 0.5
        self._lately_gain = min(1.0, setup.framing.hop_seconds / _REST_MEMORY)
        self._last: tuple[list[float], list[float]] | None = None

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        decoder = cast(ClassDecoder, self._learner.decoder)
        if view is None or not observation.skipped:
            own = decoder.probabilities(view) if view else None
            self._last = (own, self._after_rest(own)) if own else None
        if self._last is None:
            self._dwell.step(None)
            return Belief(axis=self.axis(None))
        own, probabilities = self._last
        fired, trying = self._dwell.step(probabilities, may_command and not observation.skipped), sum(own)
        shares = {name: each / trying for name, each in zip(self._classes, own, strict=False)}
        command = fired and (self._classes[fired[0]], fired[1])
        return Belief(probabilities, shares, command, axis=self.axis(probabilities))

    def _after_rest(self, probabilities: list[float]) -> list[float]:
        """A calibration is half trying and half idle. Someone who has lately been idle is likelier to be so still."""
        if not self._idles:
            return probabilities
        prior, trying = min(max(self._lately_trying, _LEAST_TRYING), 0.5), sum(probabilities)
        scale = prior / (prior * trying + (1 - prior) * (1 - trying))
        self._lately_trying += self._lately_gain * (trying - self._lately_trying)
        return [scale * each for each in probabilities]

    def axis(self, probabilities: list[float] | None) -> float | None:
        """Take each window's probabilities in turn, and give the axis, if the paradigm has one."""
        return None

    def mark(self, marker: Marker) -> None:
        if self._learner.is_on:
            self._attempts.mark(marker)

    def reset(self) -> None:
        self._attempts.reset()
        self._lately_trying = 0.5

    def episodes(self, step: Step) -> list[Episode]:
        return self._attempts.push(step, by_cues=True)

    def cut_short(self, or_recent: bool) -> Episode | None:
        return self._attempts.cut_short(or_recent)

    def named(self, text: str, episode: Episode) -> str | None:
        return None if (label := self._labels.get(marker_key(text))) is None else self._classes[label]
