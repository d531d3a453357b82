"""Deciding on a state that is held: each window is classified, and a class that lasts fires a command."""

from ...engine.adaptation.learner import Learner
from ...engine.decoder import ClassDecoder, probabilities_of
from ...engine.model import Model
from ...engine.policy import Belief, Policy
from ...signal.observation import Observation, View
from .dwell import Dwell


class HoldingPolicy(Policy):
    def __init__(self, model: Model, learner: Learner) -> None:
        self._classes, self._learner = model.classes, learner
        pace = model.info.setup().framing.hop_seconds
        self._dwell = Dwell(model.settings.commands, model.threshold, pace, model.classes)

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        if view is None:
            self._dwell.step(None)
            return Belief(axis=self.axis(None))
        decoder = self._learner.decoder
        assert isinstance(decoder, ClassDecoder)
        probabilities = probabilities_of(decoder.evidence(view))
        fired = self._dwell.step(probabilities, may_command)
        shares = dict(zip(self._classes, probabilities, strict=False))
        command = fired and (self._classes[fired[0]], fired[1])
        return Belief(probabilities, shares, command, axis=self.axis(probabilities))

    def axis(self, probabilities: list[float] | None) -> float | None:
        """Take each window's probabilities in turn, and give the axis, if the paradigm has one."""
        return None
