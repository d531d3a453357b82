"""A flashing grid: every flash evokes a small wave, and a flash of the attended item a P300."""

from collections.abc import Sequence
from itertools import chain, count, islice

import numpy as np

from ...engine.response import USUAL_SKILL, Schedule
from ...geometry import Array
from ...interface.settings import DecodingSettings
from ...signal.eeg.flashes import FLASH
from ...signal.eeg.positions import places, spread
from ..selection.simulated import Attending

# Source, latency and width in seconds, and µV. The first follows every flash; the others, attended ones.
_WAVES = (("Oz", 0.12, 0.025, 2.0), ("PO8", 0.2, 0.035, -6.0), ("Pz", 0.34, 0.07, 12.0))
_GAINS = {0.0: 0.25, USUAL_SKILL: 1.3, 1.0: 2.4}  # By skill.
_LASTS_SECONDS = 0.8
_LATENCY_DRIFT_SECONDS = np.array([0.0, -0.03, 0.06])  # The waves move apart or together, which no lag can undo.


class Evoked(Attending):
    electrodes = "Pz Cz PO7 PO8 Oz P3 P4 Fz C3 C4 CPz POz O1 O2".split()  # noqa: SIM905
    calibration_trials = 6
    stimulus_prefix = FLASH

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        super().__init__(settings, electrodes, rate, rng)
        self._mixing = spread(places([wave[0] for wave in _WAVES]), electrodes, 0.3)
        self._latencies, self._widths, self._sizes = np.array([wave[1:] for wave in _WAVES]).T
        self._day = rng.lognormal(0, 0.15)
        self._waves: list[tuple[Array, Array]] = []

    def reshape(self, amount: float) -> None:
        self._latencies = self._latencies + amount * _LATENCY_DRIFT_SECONDS

    def see(self, attended_is_lit: bool, lit: Sequence[str], seconds: float) -> None:
        gain = self._day * np.interp(self.skill, list(_GAINS), list(_GAINS.values())) * self._rng.lognormal(0, 0.3)
        peaks = seconds + self._latencies + self._rng.normal(0, 0.015)
        self._waves.append((peaks, self._sizes * np.r_[1, [attended_is_lit * gain] * (len(_WAVES) - 1)]))

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        self._waves = [wave for wave in self._waves if wave[0][0] + _LASTS_SECONDS > seconds[0]]
        for peaks, sizes in self._waves:
            brain += (sizes * np.exp(-(((seconds[:, None] - peaks) / self._widths) ** 2) / 2)) @ self._mixing
        return super().add_to(brain, rhythms, seconds)

    def _stimuli(self, seed: list[int]) -> Schedule:
        selection, rng = self._settings.selection, np.random.default_rng(seed)
        columns = [
            [row[index] for row in selection.grid if index < len(row)] for index in range(max(map(len, selection.grid)))
        ]
        groups = [group for group in (*selection.grid, *columns) if len(group) < len(self._items)]
        for index in islice(chain.from_iterable(rng.permutation(len(groups)) for _ in count()), selection.limit):
            yield FLASH + ",".join(groups[index]), selection.flash + selection.gap
