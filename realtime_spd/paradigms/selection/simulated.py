"""A simulated person who attends to one item of a grid, and the screen that they have when no real one is there."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import cycle
from typing import ClassVar

import numpy as np

from ...engine.response import Response, Schedule
from ...geometry import Array
from ...interface.settings import REST, DecodingSettings
from ...signal.eeg.flashes import ATTEND, SELECT, after_prefix
from ...signal.eeg.trials import marker_key

_SCREEN_PATIENCE_SECONDS = 4.0
_ITEM_MEMORY_SECONDS = 6.0  # Longer than the pause between two selections.
_LOOKING_AWAY = ("", "pause", "break", "end", REST)
_WORD = "HELLO"


class Attending(Response):
    """Looks at the item of an `attend:` marker. At a `select` marker it looks at the next item that it has to spell."""

    stimulus_prefix: ClassVar[str]
    """How the markers begin that list the items which are lit."""
    look_seconds: ClassVar[float] = 2.0
    """In its own trials, the time from the cue to the stimulus."""

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        super().__init__(settings, electrodes, rate, rng)
        self._items = [item for row in settings.selection.grid for item in row]
        self._spelling = cycle(self.usual_labels())
        self._attended: str | None = None
        self._just_cued = self._has_screen = False
        self._ever_lit: set[str] = set()
        self._heard_lit: dict[str, float] = {}
        self._now = 0.0

    @abstractmethod
    def see(self, attended_is_lit: bool, lit: Sequence[str], seconds: float) -> None:
        """Respond to the screen, which shows these items lit from this second of the signal."""

    @abstractmethod
    def _stimuli(self, seed: list[int]) -> Schedule:
        """The stimulus markers of one selection."""

    def usual_labels(self) -> list[str]:
        return list(_WORD) if set(_WORD) <= set(self._items) else self._items[: len(_WORD)]

    def playable_labels(self) -> list[str]:
        """The items that a real screen has lit lately, since a game shows its own. With none, those of the grid."""
        heard = self._heard_lit.copy()  # The sandbox asks from another thread.
        shown = {item for item, seconds in heard.items() if self._now - seconds < _ITEM_MEMORY_SECONDS}
        return [*(sorted(shown) if shown and shown != set(self._items) else self._items), REST]

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        self._now = float(seconds[-1]) if len(seconds) else self._now
        return rhythms

    def calibration_labels(self) -> list[str]:
        return self.usual_labels()

    def knows(self, label: str) -> bool:
        return label in self._items

    def spell(self, labels: Sequence[str]) -> None:
        self._spelling = cycle(labels)

    def is_stimulus(self, text: str) -> bool:
        return after_prefix(text, self.stimulus_prefix) is not None

    def cue_for(self, label: str) -> str:
        return ATTEND + ("" if label == REST else label)

    def cue(self, text: str, seconds: float) -> None:
        if (named := after_prefix(text, self.stimulus_prefix)) is not None:
            lit = [item for item in map(str.strip, named.split(",")) if item]
            self._ever_lit.update(lit)
            self._just_cued &= not lit
            self.see(self._is_attended_among(lit), lit, seconds)
        elif (attended := after_prefix(text, ATTEND)) is not None:
            self._attended, self._just_cued = attended, True
        elif marker_key(text) == SELECT and not self._just_cued:
            self._attended = next(self._spelling)
        elif marker_key(text) in _LOOKING_AWAY:
            self._attended, self._just_cued = None, False

    def trials(self, labels: Sequence[str], seed: int = 0) -> Schedule:
        """The labels in their order, for ever. At `rest` the stimulus goes on, and the person looks away."""
        for number, label in enumerate(cycle(labels)):
            yield "pause", 1.0
            yield self.cue_for(label), self.look_seconds
            yield from self._stimuli([seed, number])

    def intending(self, label: str) -> Schedule:
        return iter([("pause", np.inf)]) if label == REST else self.trials([label], int(self._rng.integers(2**31)))

    def after_hearing(self, text: str) -> Schedule | None:
        if (named := after_prefix(text, self.stimulus_prefix)) is not None:
            self._has_screen = True
            self._heard_lit |= dict.fromkeys(filter(None, map(str.strip, named.split(","))), self._now)
        if self._has_screen or not after_prefix(text, ATTEND):
            return None
        return iter([("", _SCREEN_PATIENCE_SECONDS), *self._stimuli([int(self._rng.integers(2**31))])])

    def _is_attended_among(self, lit: Sequence[str]) -> bool:
        """An item that the screen does not show in that letter case stands for the one in another case."""
        if not self._attended or self._attended in self._ever_lit:
            return self._attended in lit
        return self._attended.casefold() in map(str.casefold, lit)
