"""From chunks to clean hops: the part of the data path that all paradigms share."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from ..geometry import Array
from . import fingerprint, plausibility
from .contacts import ContactWatch
from .eeg.stream import Chunk
from .framing import HopBuffer
from .gaps import GapDetector
from .setup import Setup

_RECENT_SECONDS = max(plausibility.SECONDS, fingerprint.ENOUGH_SECONDS)


class Hop(Struct):
    """Finite samples, valid until the next hop. `time` and `sample` are those of its end.

    `faults` are the channels that cannot be trusted in a window that ends here. `jump` is the size in seconds
    of a hole in or before this hop: negative for a clock reset, zero for none.
    """

    samples: Array
    times: Array
    time: float
    sample: int
    faults: dict[int, str]
    jump: float


class HopStream:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._buffer = HopBuffer(setup.framing.hop, setup.channels)
        self._gaps = GapDetector(setup)
        self._contacts = ContactWatch(setup)
        self._time = 0.0
        self._recent: deque[Array] = deque(maxlen=setup.framing.hops_in(_RECENT_SECONDS))

    @property
    def samples_needed(self) -> int:
        return self._buffer.needed

    def recent(self, seconds: float = plausibility.SECONDS) -> Array:
        """The last seconds of samples, unfiltered."""
        hops = list(self._recent)[-self._setup.framing.hops_in(seconds) :]
        return np.concatenate(hops) if hops else np.zeros((1, self._setup.channels))

    def restart(self) -> None:
        """The next sample does not follow the last one."""
        self._buffer.discard()
        self._gaps.reset()
        self._recent.clear()
        self._contacts = ContactWatch(self._setup)

    def push(self, chunk: Chunk) -> Iterator[Hop]:
        for hop, hop_times in self._buffer.push(chunk.samples, chunk.times):
            newest = hop_times.item(-1)
            self._time = newest if math.isfinite(newest) else self._time + self._setup.framing.hop_seconds
            faults = self._contacts.push(hop)
            self._recent.append(hop.copy())
            yield Hop(hop, hop_times, self._time, self._buffer.count, faults, self._gaps.push(hop_times))
