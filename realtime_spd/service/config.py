"""What one service was started with. It is light, so that the search for streams can begin before SciPy is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..interface.settings import Settings


@dataclass(frozen=True)
class Config:
    """`changes` are the settings that the user gave. They also lie over those of each model and each protocol.

    With `talk` the communicator will be used, and `records_text` says that the user wants even that recorded.
    With `resume`, a named participant who is given no model goes on with their last one.
    """

    changes: Mapping[str, Any]
    classifier: object = None
    talk: bool = False
    records_text: bool = False
    resume: bool = True

    @cached_property
    def settings(self) -> Settings:
        from ..engine.registry import settings_from

        return settings_from(self.changes)
