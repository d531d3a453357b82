"""What one service was started with. It is light, so that the search for streams can begin before SciPy is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..interface.settings import Settings, merged, override

if TYPE_CHECKING:
    from ..engine.model import Model

Task = Mapping[str, Any]
"""The settings that say what the participant does."""
_OF_A_TASK = ("paradigm", "targets", "classes", "selection")


@dataclass(frozen=True)
class Config:
    """Only this class sees which settings the user gave, and lays them over a paradigm's defaults or a model's own.

    With `talk` the communicator will be used, and `records_text` says that the user wants even that recorded.
    With `resume`, a named participant who is given no model goes on with their last one.
    """

    _given: Mapping[str, Any]
    classifier: object = None
    talk: bool = False
    records_text: bool = False
    resume: bool = True

    @cached_property
    def settings(self) -> Settings:
        from ..engine.registry import settings_from

        return settings_from(self._given)

    @property
    def training_settings(self) -> Settings:
        """With the user's own classifier as the decoder, if they have one."""
        from ..engine.registry import settings_from

        return settings_from(self._given, self.classifier)

    @property
    def early_settings(self) -> Settings:
        """Without the paradigm's defaults, which are slow to import and say nothing about streams or folders."""
        return override(Settings(), self._given)

    @property
    def task(self) -> Task:
        """As much of one as the user has asked for."""
        return {name: value for name, value in self._given.items() if name in _OF_A_TASK}

    def for_task(self, task: Task, defaults: Mapping[str, Any] | None = None) -> "Config":
        """With this task in place of the user's paradigm and targets, and with `defaults` where they set nothing."""
        others = {name: value for name, value in self._given.items() if name not in ("paradigm", "targets")}
        return replace(self, _given=merged(merged(defaults or {}, others), task))

    def prepared(self, model: "Model") -> "Model":
        """With those of the user's settings that may change after training."""
        from ..engine.pipeline import check_mode
        from ..engine.registry import with_overrides

        model = with_overrides(model, self._given)
        check_mode(model, model.settings.adaptation.mode)
        return model
