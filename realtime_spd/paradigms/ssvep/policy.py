"""Deciding among the targets that the screen is really showing."""

from ...classifiers.decoder import Episode, probabilities_of
from ...classifiers.learner import Learner
from ...engine.adaptation.part import Step
from ...engine.model import Model
from ...engine.policy import Belief
from ...engine.registry import paradigm_of
from ...errors import listing
from ...interface.feed import DisplayStatus
from ...interface.notices.decoding import TARGET_NOT_DRAWN
from ...signal.observation import Observation, View
from ..sustained.dwell import Dwell
from ..sustained.policy import HoldingPolicy
from .decoder import Contrasts
from .lines import CONTRAST
from .targets import spoiled_by

_RULED_OUT = -1e3  # A contrast that no other evidence can outweigh.


class FlickerPolicy(HoldingPolicy):
    """Rules out every target while nothing flickers, and those that the screen's refresh rate spoils."""

    commands_are_sure = True

    def __init__(self, model: Model, learner: Learner) -> None:
        super().__init__(model, learner)
        self._targets, self._window = model.settings.targets, model.settings.signal.window
        self._screen: DisplayStatus | None = None
        self._ruled_out: list[int] = []
        self._contrasts = Contrasts(setup := model.info.setup())
        pace = self._attempts.stride * setup.framing.hop_seconds
        self._untaught = Dwell(
            model.settings.commands, paradigm_of(model.settings).usual_threshold, pace, model.classes
        )

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        if observation.screen is not self._screen:
            self._show(observation.screen)
        if self._ruled_out and view and view.features is not None:
            view.features[CONTRAST, self._ruled_out] = _RULED_OUT  # In place, so that the learner sees it too.
        return super().decide(observation, view, may_command)

    def episodes(self, step: Step) -> list[Episode]:
        """A look that the contrasts alone would have fired on counts too.

        They learn nothing, so they still find the looks after learning has gone wrong, or with another person.
        """
        found, both, view = None, None, step.aligned.view
        if self._attempts.is_due:
            by_contrast = None
            if view and view.settled and view.features is not None and step.probabilities:
                by_contrast = probabilities_of(
                    self._contrasts.by_class(self._contrasts.by_target(view.features)).tolist()
                )
                both = list(map(max, step.probabilities, by_contrast))
            found = fired[0] if (fired := self._untaught.step(by_contrast)) else None
        return self._attempts.push(step, self._learner.mode == "supervised", found, both)

    def _show(self, screen: DisplayStatus | None) -> None:
        self._screen, self.notice = screen, None
        spoiled = spoiled_by(screen.refresh_hz, self._targets, self._window) if screen else []
        dark = screen is not None and not screen.stimulating
        self._ruled_out = [index for index, name in enumerate(self._targets) if dark or name in spoiled]
        if screen and spoiled:
            self.notice = TARGET_NOT_DRAWN(refresh_hz=screen.refresh_hz, targets=listing(spoiled))
