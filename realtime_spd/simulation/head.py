"""Where a simulated person's sources lie, and the noise that they make."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from ..geometry import Array
from ..signal.eeg.channels import canonical
from ..signal.eeg.positions import standard_positions


def cap(count: int, first: Sequence[str], layout: Sequence[str] = ()) -> list[str]:
    """Standard electrode names: those of `first`, and then others. `layout` orders the ones that it has."""
    taken = set(map(canonical, first))
    others = sorted(
        (name for name in standard_positions() if name not in taken), key=lambda name: ("h" in name, len(name))
    )
    chosen = [*first, *(name.upper().replace("Z", "z").replace("H", "h") for name in others)][:count]
    return [name for name in layout if name in chosen] + [name for name in chosen if name not in layout]


class Noise:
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


def pink(rate: float) -> Array:
    """Alternating poles and zeros give a 1/f spectrum from 1 Hz up."""
    poles = np.exp(-2 * np.pi * np.array([1.0, 6.0, 36.0]) / rate)
    return signal.zpk2sos(poles ** np.sqrt(6), poles, 1)
