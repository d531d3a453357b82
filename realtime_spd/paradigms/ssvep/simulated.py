"""A flickering target that is looked at: the visual cortex follows it and its second harmonic."""

import numpy as np

from ...engine.response import USUAL_SKILL, Response
from ...geometry import Array
from ...interface.settings import DecodingSettings
from ...signal.eeg.positions import places, spread
from ...signal.eeg.trials import marker_key

_MICROVOLTS = {0.0: 0.6, USUAL_SKILL: 2.6, 1.0: 6.0}  # By skill.
_SECOND_HARMONIC = 0.45
_GAZE_SECONDS = (0.25, 0.5)  # From the cue until the eyes have arrived.
_ONSET_SECONDS = 0.3
_DAY_SPREAD, _TRIAL_SPREAD = 0.3, 0.2


class Flicker(Response):
    """It takes about a second to build, and is weak on some days."""

    electrodes = "Oz O1 O2 POz PO3 PO4 PO7 PO8 Pz P3 P4 Cz C3 C4 Fz".split()  # noqa: SIM905
    usual_changes = {"targets": {"left": 13, "right": 17, "up": 21}}
    calibration_trials = 24

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        super().__init__(settings, electrodes, rate, rng)
        self._keys = [marker_key(name) for name in settings.targets]
        self._hertz = np.array(list(settings.targets.values()))
        self._mixing = spread(places(["Oz"]), electrodes, 0.22)[0]
        self._day = rng.lognormal(0, _DAY_SPREAD)
        self._harmonic = _SECOND_HARMONIC
        self._phases = rng.uniform(0, 2 * np.pi, (2, len(self._keys)))
        self._changed, self._before, self._after = 0.0, np.zeros(len(self._keys)), np.zeros(len(self._keys))

    def reshape(self, amount: float) -> None:
        self._harmonic *= 2**amount

    def usual_labels(self) -> list[str]:
        return list(self._settings.targets)

    def knows(self, label: str) -> bool:
        return marker_key(label) in self._keys

    def cue(self, text: str, seconds: float) -> None:
        size = np.interp(self.skill, list(_MICROVOLTS), list(_MICROVOLTS.values())) * self._rng.lognormal(
            0, _TRIAL_SPREAD
        )
        changed = seconds + self._rng.uniform(*_GAZE_SECONDS)
        self._before, self._changed = self._amplitudes(np.array([seconds]))[0], changed
        self._after = self._day * size * np.array([key == marker_key(text) for key in self._keys])

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        turns = 2 * np.pi * seconds[:, None] * self._hertz
        second = self._harmonic * (2 * self._hertz < self._rate / 2) * np.sin(2 * turns + self._phases[1])
        brain += np.outer(
            (self._amplitudes(seconds) * (np.sin(turns + self._phases[0]) + second)).sum(axis=1), self._mixing
        )
        return rhythms

    def _amplitudes(self, seconds: Array) -> Array:
        decay = np.exp(-np.maximum(seconds - self._changed, 0) / _ONSET_SECONDS)[:, None]
        return self._after + (self._before - self._after) * decay
