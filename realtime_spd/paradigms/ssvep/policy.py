"""Deciding among the targets that the screen is really showing."""

from ...engine.adaptation.learner import Learner
from ...engine.model import Model
from ...engine.policy import Belief
from ...errors import listing
from ...interface.feed import DisplayStatus
from ...interface.notices.decoding import TARGET_NOT_DRAWN
from ...signal.observation import Observation, View
from ..sustained.policy import HoldingPolicy
from .lines import CONTRAST
from .targets import spoiled_by

_RULED_OUT = -1e3  # A contrast that no other evidence can outweigh.


class FlickerPolicy(HoldingPolicy):
    """Rules out every target while nothing flickers, and those that the screen's refresh rate spoils."""

    def __init__(self, model: Model, learner: Learner) -> None:
        super().__init__(model, learner)
        self._targets, self._window = model.settings.targets, model.settings.signal.window
        self._screen: DisplayStatus | None = None
        self._ruled_out: list[int] = []

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        if observation.screen is not self._screen:
            self._show(observation.screen)
        if self._ruled_out and view and view.features is not None:
            view.features[CONTRAST, self._ruled_out] = _RULED_OUT  # In place, so that the teacher sees it too.
        return super().decide(observation, view, may_command)

    def _show(self, screen: DisplayStatus | None) -> None:
        self._screen, self.notice = screen, None
        spoiled = spoiled_by(screen.refresh_hz, self._targets, self._window) if screen else []
        dark = screen is not None and not screen.stimulating
        self._ruled_out = [index for index, name in enumerate(self._targets) if dark or name in spoiled]
        if screen and spoiled:
            self.notice = TARGET_NOT_DRAWN(refresh_hz=screen.refresh_hz, targets=listing(spoiled))
