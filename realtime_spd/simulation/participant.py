"""Simulated EEG of someone imagining movements."""

import re

import numpy as np
from scipy import signal

from ..data.channels import canonical
from ..data.positions import standard_positions
from ..data.stream import Channel, Source
from ..geometry import Array

_MOTOR_CAP = "Fz FC3 FC1 FCz FC2 FC4 C5 C3 C1 Cz C2 C4 C6 CP3 CP1 CPz CP2 CP4 P1 Pz P2 POz"
_CORE_ORDER = "C3 C4 Cz CP3 CP4 FC3 FC4 FCz CPz C1 C2 C5 C6 FC1 FC2 CP1 CP2 Fz Pz P1 P2 POz"
# Where each rhythm's source lies, and the words of the cues that weaken it. Hands are on the far side.
_MOTOR_AREAS = (
    ("c3", {"right", "hands", "fists"}),
    ("c4", {"left", "hands", "fists"}),
    ("cz", {"feet", "foot"}),
    ("c5", {"tongue"}),
    ("c6", {"tongue"}),
)
_BACKGROUND_SOURCES = 40
_DRIFT_PERIODS = (400.0, 1100.0, 3100.0)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def is_imagined(cue: str) -> bool:
    return any(_words(cue) & known for _, known in _MOTOR_AREAS)


def cap(count: int) -> list[str]:
    """Standard electrode names, the sensorimotor ones first."""
    if count <= len(core := _CORE_ORDER.split()):
        return [name for name in _MOTOR_CAP.split() if name in core[:count]]
    taken = set(map(canonical, core))
    others = sorted(
        (name for name in standard_positions() if name not in taken), key=lambda name: ("h" in name, len(name))
    )
    return _MOTOR_CAP.split() + [
        name.upper().replace("Z", "z").replace("H", "h") for name in others[: count - len(core)]
    ]


class _Noise:
    """Filtered white noise of unit variance, the same whatever the block size."""

    def __init__(self, rng: np.random.Generator, sections: Array, count: int, rate: float) -> None:
        self._rng, self._sections, self._count = rng, sections, count
        impulse = signal.sosfilt(sections, signal.unit_impulse(round(20 * rate)))
        self._scale = 1 / np.linalg.norm(impulse)
        self._state = np.zeros((len(sections), 2, count))
        self.next(round(2 * rate))

    def next(self, size: int) -> Array:
        white = self._rng.standard_normal((size, self._count))
        output, self._state = signal.sosfilt(self._sections, white, axis=0, zi=self._state)
        return output * self._scale


def _pink(rate: float) -> Array:
    """Alternating poles and zeros give a 1/f spectrum from 1 Hz up."""
    poles = np.exp(-2 * np.pi * np.array([1.0, 6.0, 36.0]) / rate)
    return signal.zpk2sos(poles ** np.sqrt(6), poles, 1)


class SimulatedParticipant:
    """Mixed sources: a 1/f background, occipital alpha, and mu and beta rhythms that weaken on a cue.

    The depth of the weakening varies from trial to trial and the rhythms wax and wane by themselves,
    so decoding is good but not perfect. `seed` fixes the head; `session` gives another day's signal from
    the same head. `drift` scales the slow change of each electrode's gain.
    """

    def __init__(
        self, seed: int = 0, channels: int = 22, rate: float = 250, session: int = 0, drift: float = 1
    ) -> None:
        names = cap(channels)
        self.source = Source("Simulated", rate, tuple(Channel(name, "EEG", "microvolts") for name in names))
        head = np.random.default_rng([seed, 0])
        self._trial_rng, self._sensor_rng, *rngs = np.random.default_rng([seed, 1, session]).spawn(7)
        known = standard_positions()
        electrodes = np.array([known[canonical(name)] for name in names])

        def spread(places: Array, width: float) -> Array:
            return np.exp(-((places[:, None] - electrodes) ** 2).sum(axis=-1) / (2 * width**2))

        areas = np.array([known[name] for name, _ in _MOTOR_AREAS])
        self._motor_mixing = spread(areas + head.normal(0, 0.03, areas.shape), 0.2)
        self._background_mixing = 9 * spread(head.uniform(-0.9, 0.9, (_BACKGROUND_SOURCES, 2)), 0.3)
        self._alpha_mixing = 9 * spread(np.array([known["po3"], known["po4"]]), 0.35)
        self._offsets = head.normal(0, 200, channels)
        self._drift_phases = self._trial_rng.uniform(0, 2 * np.pi, (len(_DRIFT_PERIODS), channels))
        self._drift = 0.05 * drift

        def band(low: float, high: float) -> Array:
            return signal.butter(2, (low, high), "bandpass", fs=rate, output="sos")

        mu = head.uniform(9.5, 11.5)
        self._background = _Noise(rngs[0], _pink(rate), _BACKGROUND_SOURCES, rate)
        self._alpha = _Noise(rngs[1], band(8.5, 11.5), 2, rate)
        self._mu = _Noise(rngs[2], band(mu - 1.5, mu + 1.5), len(areas), rate)
        self._beta = _Noise(rngs[3], band(17, 25), len(areas), rate)
        self._waxing = _Noise(rngs[4], signal.butter(1, 0.2, fs=rate, output="sos"), len(areas), rate)
        self._strength, self._target = np.ones(len(areas)), np.ones(len(areas))
        self._samples = 0

    def cue(self, text: str) -> None:
        """Start imagining what the text names. Any other text means rest."""
        depth = self._trial_rng.uniform(0.15, 0.55)
        self._target = np.array([1 - depth if _words(text) & cues else 1.0 for _, cues in _MOTOR_AREAS])

    def generate(self, size: int) -> Array:
        """The next (size, channels) samples in µV."""
        rate = self.source.rate
        decay = np.exp(-np.arange(1, size + 1) / (0.25 * rate))[:, None]
        strength = self._target + (self._strength - self._target) * decay
        self._strength = strength[-1]
        rhythms = (7 * self._mu.next(size) + 4 * self._beta.next(size)) * np.exp(0.18 * self._waxing.next(size))
        brain = (rhythms * strength) @ self._motor_mixing + self._alpha.next(size) @ self._alpha_mixing
        brain += self._background.next(size) @ self._background_mixing

        seconds = (self._samples + np.arange(size))[:, None] / rate
        self._samples += size
        slow = sum(
            np.sin(2 * np.pi * seconds / period + phases)
            for period, phases in zip(_DRIFT_PERIODS, self._drift_phases, strict=True)
        )
        sensors = self._sensor_rng.normal(0, 2.0, brain.shape) + 2 * np.sin(2 * np.pi * 50 * seconds)
        return (brain * np.exp(self._drift * slow) + sensors + self._offsets).astype(np.float32)
