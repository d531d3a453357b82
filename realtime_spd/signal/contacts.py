"""Faults that show in raw samples: values that are missing, and channels that stand still."""

from operator import eq

import numpy as np

from ..geometry import Array
from .faults import LARGEST_SAMPLE, still_fault
from .setup import Setup

_DEAD_AFTER = 0.1  # A channel is dead once it has stood still for this long,
_DEAD_AFTER_SAMPLES = 8  # and for this many samples.
_FILTER_SETTLING = 0.25
MOST_MISSING_SHARE = 0.25
RAILED_MICROVOLTS = 1000.0


class ContactWatch:
    """Bridges missing samples and names the channels that cannot be trusted in the current window."""

    def __init__(self, setup: Setup) -> None:
        framing, channels = setup.framing, setup.channels
        self._dead_after = max(framing.hops_in(_DEAD_AFTER), -(-_DEAD_AFTER_SAMPLES // framing.hop))
        self._quarantine = framing.hops_in(framing.window_seconds + _FILTER_SETTLING) + 1
        self._jolt_quarantine = max(self._quarantine, framing.hops_in(framing.window_seconds + setup.bank_ringing))
        self._memory = framing.hop / framing.window
        self._last = [np.nan] * channels
        self._still_hops = np.zeros(channels, dtype=int)
        self._any_still = False
        self._missing_share = np.zeros(channels)
        self._share_updated = 0
        self._hops = 0
        self._faults: dict[int, tuple[str, int]] = {}

    def push(self, hop: Array) -> dict[int, str]:
        """Repair `hop` in place. Returns each faulty channel's fault: missing, flat or railed."""
        self._hops += 1
        last, self._last = self._last, hop[-1].tolist()
        # The usual case, with few calls to NumPy: every value is sound, and every channel has moved.
        sound = np.vdot(hop, hop) < LARGEST_SAMPLE**2
        if sound and not (self._any_still or self._faults or any(map(eq, last, self._last))):
            return {}
        missing = None if np.abs(hop).max() < LARGEST_SAMPLE else self._bridge(hop, last)
        moving = (hop != last).any(axis=0)
        self._last = hop[-1].tolist()
        if self._any_still or not moving.all():
            self._still_hops = np.where(moving, 0, self._still_hops + 1)
            self._any_still = not moving.all()
            for channel in np.flatnonzero(self._still_hops >= self._dead_after).tolist():
                if missing is not None and missing[-1, channel]:
                    self._condemn(channel, "missing")
                else:
                    self._condemn(channel, still_fault(self._last[channel], RAILED_MICROVOLTS))
        if not self._faults:
            return {}
        self._faults = {channel: fault for channel, fault in self._faults.items() if fault[1] > self._hops}
        return {channel: fault for channel, (fault, _) in self._faults.items()}

    def _condemn(self, channel: int, fault: str) -> None:
        # It stays out until its last bad sample, and the filter's ringing, have left the window.
        # A bridged hole is a small step, but the way back from a rail or from zero is a jolt.
        quarantine = self._quarantine if fault == "missing" else self._jolt_quarantine
        self._faults[channel] = (fault, self._hops + quarantine)

    def _bridge(self, hop: Array, last: list[float]) -> Array:
        """Hold each channel's last good value over missing samples."""
        missing = ~(np.abs(hop) < LARGEST_SAMPLE)
        first_good = np.where(missing.all(axis=0), 0.0, hop[missing.argmin(axis=0), np.arange(hop.shape[1])])
        held = np.vstack([np.where(np.isnan(last), first_good, last), hop])
        rows = np.where(missing, 0, np.arange(1, len(hop) + 1)[:, None])
        hop[:] = np.take_along_axis(held, np.maximum.accumulate(rows, axis=0), axis=0)

        self._missing_share *= (1 - self._memory) ** (self._hops - self._share_updated)
        self._missing_share += self._memory * missing.mean(axis=0)
        self._share_updated = self._hops
        for channel in np.flatnonzero(self._missing_share > MOST_MISSING_SHARE).tolist():
            self._condemn(channel, "missing")
        return missing
