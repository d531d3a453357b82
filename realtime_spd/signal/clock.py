"""Even sample times from timestamps that come in bursts."""

from collections import deque

import numpy as np

from ..geometry import Array
from .framing import Framing

_DELAY_MARGIN = 1.5  # The next burst may be somewhat later than any so far.


class EvenClock:
    """Places samples by their count, on the line through the earliest arrivals of the last `memory` seconds.

    A stamp's lead is how far it runs ahead of the count. Stamping on arrival makes the lead rise and fall back, while
    lost samples only raise it. So a rise is taken for delay only as far as the lead has lately fallen, and timestamps
    that are already right pass unchanged.
    """

    def __init__(self, framing: Framing, memory: float) -> None:
        self._offsets, self._hop_seconds = np.arange(framing.hop) / framing.rate, framing.hop_seconds
        self._lowest, self._highest, self._falls = (deque[float](maxlen=framing.hops_in(memory)) for _ in range(3))
        self._hops = 0

    def reset(self) -> None:
        for recent in (self._lowest, self._highest, self._falls):
            recent.clear()

    def push(self, stamps: Array) -> Array:
        """The times of one hop's samples."""
        counted = self._offsets + self._hops * self._hop_seconds
        self._hops += 1
        leads = stamps - counted
        listed, peak, fall = leads.tolist(), max(self._highest, default=-np.inf), 0.0
        for lead in listed:  # On so few numbers, Python is quicker than NumPy.
            if lead > peak:
                peak = lead
            elif peak - lead > fall:
                fall = peak - lead
        self._falls.append(fall)
        self._lowest.append(min(listed))
        self._highest.append(max(listed))
        return counted + np.maximum(min(self._lowest), leads - _DELAY_MARGIN * max(self._falls))
