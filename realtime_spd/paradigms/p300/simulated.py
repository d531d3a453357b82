"""A flashing grid: every flash evokes a small wave, and a flash of the attended item a P300."""

from collections.abc import Sequence
from itertools import count, cycle, islice

import numpy as np

from ...config.settings import REST, DecodingSettings
from ...eeg.flashes import ATTEND, FLASH, SELECT, after_prefix
from ...eeg.positions import places, spread
from ...eeg.trials import marker_key
from ...geometry import Array
from ..response import USUAL_SKILL, Response, Schedule

# Source, latency and width in seconds, and µV. The first follows every flash; the others, attended ones.
_WAVES = (("Oz", 0.12, 0.025, 2.0), ("PO8", 0.2, 0.035, -6.0), ("Pz", 0.34, 0.07, 12.0))
_GAINS = {0.0: 0.25, USUAL_SKILL: 1.3, 1.0: 2.4}  # By skill.
_LASTS_SECONDS = 0.8
_LOOK_SECONDS = 2.0  # From the cue to the first flash.
_SCREEN_PATIENCE_SECONDS = 4.0
_WORD = "HELLO"


class Evoked(Response):
    """With no screen to flash for it, it flashes the grid itself."""

    electrodes = "Pz Cz PO7 PO8 Oz P3 P4 Fz C3 C4 CPz POz O1 O2".split()  # noqa: SIM905
    calibration_trials = 6
    demo_skill = 0.8  # So that a word takes well under a minute.

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        super().__init__(settings, electrodes, rate, rng)
        self._mixing = spread(places([wave[0] for wave in _WAVES]), electrodes, 0.3)
        self._latencies, self._widths, self._sizes = np.array([wave[1:] for wave in _WAVES]).T
        self._day = rng.lognormal(0, 0.15)
        self._items = [item for row in settings.selection.grid for item in row]
        self._spelling = cycle(self.usual_labels())
        self._attended: str | None = None
        self._has_screen = False
        self._waves: list[tuple[Array, Array]] = []

    def usual_labels(self) -> list[str]:
        return list(_WORD) if set(_WORD) <= set(self._items) else self._items[: len(_WORD)]

    def playable_labels(self) -> list[str]:
        return [*self._items, REST]

    def calibration_labels(self) -> list[str]:
        return self.usual_labels()

    def knows(self, label: str) -> bool:
        return label in self._items

    def cue(self, text: str, seconds: float) -> None:
        if (lit := after_prefix(text, FLASH)) is None:
            self._attended = next(self._spelling) if marker_key(text) == SELECT else after_prefix(text, ATTEND)
            return
        attended = self._attended in [item.strip() for item in lit.split(",")]
        gain = self._day * np.interp(self.skill, list(_GAINS), list(_GAINS.values())) * self._rng.lognormal(0, 0.3)
        peaks = seconds + self._latencies + self._rng.normal(0, 0.015)
        self._waves.append((peaks, self._sizes * np.r_[1, [attended * gain] * (len(_WAVES) - 1)]))

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        self._waves = [wave for wave in self._waves if wave[0][0] + _LASTS_SECONDS > seconds[0]]
        for peaks, sizes in self._waves:
            brain += (sizes * np.exp(-(((seconds[:, None] - peaks) / self._widths) ** 2) / 2)) @ self._mixing
        return rhythms

    def trials(self, labels: Sequence[str], seed: int = 0) -> Schedule:
        """The labels in their order, for ever. At `rest` the flashes go on, and the person looks away."""
        for number, label in enumerate(cycle(labels)):
            yield "pause", 1.0
            yield ATTEND + ("" if label == REST else label), _LOOK_SECONDS
            yield from islice(self._flashes([seed, number]), self._settings.selection.limit)

    def intending(self, label: str) -> Schedule:
        return iter([("pause", np.inf)]) if label == REST else self.trials([label], int(self._rng.integers(2**31)))

    def after_hearing(self, text: str) -> Schedule | None:
        self._has_screen |= after_prefix(text, FLASH) is not None
        if self._has_screen or not after_prefix(text, ATTEND):
            return None
        flashes = islice(self._flashes([int(self._rng.integers(2**31))]), self._settings.selection.limit)
        return iter([("", _SCREEN_PATIENCE_SECONDS), *flashes])

    def _flashes(self, seed: list[int]) -> Schedule:
        selection, rng = self._settings.selection, np.random.default_rng(seed)
        columns = [
            [row[index] for row in selection.grid if index < len(row)] for index in range(max(map(len, selection.grid)))
        ]
        groups = [group for group in (*selection.grid, *columns) if len(group) < len(self._items)]
        for _ in count():
            for index in rng.permutation(len(groups)):
                yield FLASH + ",".join(groups[index]), selection.flash + selection.gap
