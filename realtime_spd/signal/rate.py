"""Noticing timestamps that contradict the model's rate, where no stream declares one."""

from collections import deque
from itertools import pairwise

from ..errors import UserError
from ..geometry import Array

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
        self._stamps = deque[float](maxlen=_STRETCHES + 1)

    def check(self, times: Array) -> None:
        first, self._until_next = self._until_next, (self._until_next - len(times)) % self._stretch
        for index in range(first, len(times), self._stretch):
            self._stamps.append(float(times[index]))
            shares = [(end - start) * self._rate / self._stretch for start, end in pairwise(self._stamps)]
            mean = sum(shares) / _STRETCHES
            is_steady = len(shares) == _STRETCHES and max(shares) - min(shares) < 2 * _TOLERANCE * mean
            if is_steady and abs(mean - 1) > _TOLERANCE:
                raise UserError(
                    f"By its timestamps this signal has {self._rate / mean:.3g} samples a second, but the "
                    f"model needs {self._rate:g}. Resample it or train at its rate, and give the times in seconds."
                )
