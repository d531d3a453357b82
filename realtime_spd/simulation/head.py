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
    """Independent sources of filtered white noise, of unit variance, the same whatever the block size.

    With a `mixing` (sources, electrodes), it is what they add up to at each electrode.
    """

    def __init__(
        self, rng: np.random.Generator, sections: Array, count: int, rate: float, mixing: Array | None = None
    ) -> None:
        self._rng, self._sections, self._least = rng, sections, round(2 * rate)
        impulse = signal.sosfilt(sections, signal.unit_impulse(round(20 * rate)))
        self._mixing = (np.eye(count) if mixing is None else mixing).T / np.linalg.norm(impulse)
        self._state = np.zeros((len(sections), len(self._mixing), 2))
        self._ahead = np.zeros((0, len(self._mixing)))
        self.next(self._least)

    def next(self, size: int) -> Array:
        if size > len(self._ahead):  # A flicker asks for a few samples at a time, and a call to the filter is costly.
            white = self._rng.standard_normal((max(size - len(self._ahead), self._least), self._mixing.shape[1]))
            fresh, self._state = signal.sosfilt(self._sections, self._mixing @ white.T, zi=self._state)
            self._ahead = np.concatenate([self._ahead, fresh.T])
        given, self._ahead = self._ahead[:size], self._ahead[size:]
        return given


def pink(rate: float) -> Array:
    """Alternating poles and zeros give a 1/f spectrum from 1 Hz up."""
    poles = np.exp(-2 * np.pi * np.array([1.0, 6.0, 36.0]) / rate)
    return signal.zpk2sos(poles ** np.sqrt(6), poles, 1)
