"""Finding lost samples in timestamps that jitter or come in bursts."""

import math
from collections import deque

import numpy as np

from ..geometry import Array
from .eeg.stream import CLOCK_RESET_SECONDS
from .setup import Setup

_GAP_MEMORY = 3.0


class GapDetector:
    """Watches how far the timestamps run ahead of the sample count.

    Jitter and bursts make that lead swing within bounds. A hole lifts it above its recent highest.
    """

    def __init__(self, setup: Setup) -> None:
        framing = setup.framing
        self._offsets = np.arange(framing.hop) / framing.rate
        self._hop_seconds = framing.hop_seconds
        self._shortest_gap = setup.settings.quality.gap
        self._leads: deque[float] = deque(maxlen=framing.hops_in(_GAP_MEMORY))
        self._hops = 0

    def reset(self) -> None:
        self._leads.clear()

    def push(self, times: Array) -> float:
        """The jump in seconds within or before this hop: negative for a clock reset, zero for none."""
        leads = (times - self._offsets).tolist()
        elapsed = self._hops * self._hop_seconds
        self._hops += 1
        if not math.isfinite(sum(leads)):
            return 0.0
        lead = max(leads) - elapsed
        if (
            self._leads
            and leads[-1] - elapsed - self._leads[-1] > -CLOCK_RESET_SECONDS
            and lead - self._leads[-1] <= self._shortest_gap
        ):
            self._leads.append(lead)  # In step with the last hop, so no need to search for the highest.
            return 0.0
        highest = max(self._leads, default=leads[0] - elapsed)
        jump = lead - highest
        if jump <= self._shortest_gap:
            fall = leads[-1] - elapsed - (self._leads[-1] if self._leads else highest)
            if fall > -CLOCK_RESET_SECONDS:
                self._leads.append(lead)
                return 0.0
            jump, lead = fall, leads[-1] - elapsed
        self._leads.clear()
        self._leads.append(lead)
        return jump
