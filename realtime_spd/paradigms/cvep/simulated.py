"""Coded flicker that is looked at: each edge of the attended item's light evokes a short wave."""

from collections.abc import Sequence

import numpy as np

from ...engine.response import USUAL_SKILL, Schedule
from ...geometry import Array
from ...interface.settings import DecodingSettings
from ...signal.eeg.flashes import LIGHT
from ...signal.eeg.positions import places, spread
from ..selection.simulated import Attending
from .codes import BITS_PER_SECOND, gold_codes

# The latency and width in seconds, and the relative size, of each wave after the light comes on.
_WAVES = np.array([(0.07, 0.009, -0.8), (0.1, 0.011, 1.0), (0.14, 0.018, -0.5)])
_FALLING_SHARE = -0.35
_MICROVOLTS = {0.0: 0.8, USUAL_SKILL: 4.5, 1.0: 8.0}  # By skill.
_LASTS_SECONDS = 0.25
_LATENCY_DRIFT_SECONDS = np.array([-0.008, 0.0, 0.015])


class CodeResponse(Attending):
    electrodes = "Oz O1 O2 POz PO3 PO4 PO7 PO8 Pz P3 P4 Cz C3 C4 Fz".split()  # noqa: SIM905
    calibration_trials = 5
    stimulus_prefix = LIGHT
    marker_wait_seconds = 0.15
    look_seconds = 1.0

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        super().__init__(settings, electrodes, rate, rng)
        self._mixing = spread(places(["Oz"]), electrodes, 0.22)[0]
        self._latencies, self._widths, self._sizes = _WAVES.T
        self._day = rng.lognormal(0, 0.15)
        self._light = False
        self._edges: list[tuple[float, float]] = []

    def reshape(self, amount: float) -> None:
        self._latencies = self._latencies + amount * _LATENCY_DRIFT_SECONDS

    def see(self, attended_is_lit: bool, lit: Sequence[str], seconds: float) -> None:
        if attended_is_lit != self._light:
            size = self._day * np.interp(self.skill, list(_MICROVOLTS), list(_MICROVOLTS.values()))
            self._edges.append((seconds, size if attended_is_lit else _FALLING_SHARE * size))
        self._light = attended_is_lit

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        self._edges = [edge for edge in self._edges if edge[0] + _LASTS_SECONDS > seconds[0]]
        if self._edges:
            times, sizes = np.array(self._edges).T
            since = (seconds[:, None] - times)[..., None] - self._latencies
            brain += np.outer(np.exp(-((since / self._widths) ** 2) / 2) @ self._sizes @ sizes, self._mixing)
        return super().add_to(brain, rhythms, seconds)

    def _stimuli(self, seed: list[int]) -> Schedule:
        codes = gold_codes()
        for bit in range(round(self._settings.selection.seconds * BITS_PER_SECOND)):
            lit = (item for item, light in zip(self._items, codes[:, bit % codes.shape[1]], strict=False) if light)
            yield LIGHT + ",".join(lit), 1 / BITS_PER_SECOND
        yield LIGHT, 1 / BITS_PER_SECOND
