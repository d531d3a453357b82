"""Noticing timestamps that contradict the model's rate, where no stream declares one."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError

_STRETCH_SECONDS = 1.0
_STRETCHES = 5
_TOLERANCE = 0.15


class RateWatch:
    """Times each stretch of samples. Gaps and bursts bend only some of them, while a wrong rate bends all alike."""

    def __init__(self, rate: float) -> None:
        self._rate, self._stretch = rate, max(2, round(_STRETCH_SECONDS * rate))
        self.restart()

    def restart(self) -> None:
        self._until_next = 0
        self._stamps: list[float] = []

    def check(self, times: ArrayLike) -> None:
        stamps = np.ravel(times)
        marks, self._until_next = (
            stamps[self._until_next :: self._stretch],
            (self._until_next - len(stamps)) % self._stretch,
        )
        for stamp in marks.tolist():
            self._stamps = [*self._stamps[-_STRETCHES:], stamp]
            shares = np.diff(self._stamps) * self._rate / self._stretch
            is_steady = len(shares) == _STRETCHES and np.ptp(shares) < 2 * _TOLERANCE * shares.mean()
            if is_steady and abs(shares.mean() - 1) > _TOLERANCE:
                raise UserError(
                    f"By its timestamps this signal has {self._rate / shares.mean():.3g} samples a second, but the "
                    f"model needs {self._rate:g}. Resample it or train at its rate, and give the times in seconds."
                )
