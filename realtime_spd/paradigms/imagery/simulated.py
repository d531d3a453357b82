"""Imagined movement: the rhythm over the limb's area weakens."""

import re

import numpy as np

from ...engine.response import RHYTHM_SITES, USUAL_SKILL, Response
from ...geometry import Array

# For each rhythm, the words of the cues that weaken it. Hands are on the far side.
_WEAKENED_BY = {
    "c3": {"right", "hands", "fists"},
    "c4": {"left", "hands", "fists"},
    "cz": {"feet", "foot"},
    "c5": {"tongue"},
    "c6": {"tongue"},
}
_DEPTHS = {0.0: (0.0, 0.15), USUAL_SKILL: (0.15, 0.55), 1.0: (0.9, 0.95)}  # By skill: the range over trials.
_ONSET_SECONDS = 0.25


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


class Motor(Response):
    """The depth varies from trial to trial, so decoding is good but not perfect."""

    electrodes = "C3 C4 Cz CP3 CP4 FC3 FC4 FCz CPz C1 C2 C5 C6 FC1 FC2 CP1 CP2 Fz Pz P1 P2 POz".split()  # noqa: SIM905
    layout = "Fz FC3 FC1 FCz FC2 FC4 C5 C3 C1 Cz C2 C4 C6 CP3 CP1 CPz CP2 CP4 P1 Pz P2 POz".split()  # noqa: SIM905
    usual_channels = 22
    calibration_trials = 60
    _strength = _target = np.ones(len(RHYTHM_SITES))

    def usual_labels(self) -> list[str]:
        return ["left", "right"]

    def knows(self, label: str) -> bool:
        return any(_words(label) & known for known in _WEAKENED_BY.values())

    def cue(self, text: str, seconds: float) -> None:
        depth = self._rng.uniform(
            *(np.interp(self.skill, list(_DEPTHS), ends) for ends in zip(*_DEPTHS.values(), strict=True))
        )
        self._target = np.array([1 - depth if _words(text) & _WEAKENED_BY[site] else 1.0 for site in RHYTHM_SITES])

    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        decay = np.exp(-np.arange(1, len(seconds) + 1) / (_ONSET_SECONDS * self._rate))[:, None]
        strength = self._target + (self._strength - self._target) * decay
        self._strength = strength[-1]
        return rhythms * strength * self.rhythm_size
