"""The last seconds of one connection: its samples, how late they come, and how many are lost."""

import math
import statistics
from collections import deque

import numpy as np

from ..geometry import Array
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS

_RECENT_SECONDS = 5.0
_TICK_SECONDS = 0.5
_REMEMBERED_TICKS = 20
_CATCHING_UP_SECONDS = 0.02
_BEHIND_SECONDS = 0.75
_AHEAD_SECONDS = 0.25
_LOSS_SPAN_SECONDS = 4.0
_LOSS_SPANS = 5


class RecentSignal:
    def __init__(self, rate: float, kept_seconds: float = _RECENT_SECONDS) -> None:
        self._rate, self._kept_seconds = rate, kept_seconds
        self._blocks: deque[tuple[Array, Array, float]] = deque()
        self._samples = 0

    def add(self, samples: Array, stamps: Array, now: float) -> None:
        self._blocks.append((samples, stamps, now))
        self._samples += len(stamps)
        while self._samples - len(self._blocks[0][1]) >= self._kept_seconds * self._rate:
            self._samples -= len(self._blocks.popleft()[1])

    @property
    def seconds(self) -> float:
        """How long the kept signal lasts, or took to arrive if that is longer."""
        return max(self._samples / self._rate, self._elapsed)

    @property
    def arrival_rate(self) -> float:
        return (self._samples - len(self._blocks[0][1])) / self._elapsed if self._elapsed > 1 else self._rate

    @property
    def squeezed_seconds(self) -> float:
        """How much longer the samples last than their timestamps say, as when a backlog is stamped on sending."""
        return self._samples / self._rate - float(self._blocks[-1][1][-1] - self._blocks[0][1][0])

    def arrays(self, seconds: float = _RECENT_SECONDS) -> tuple[Array, Array]:
        samples, stamps = (np.concatenate([block[part] for block in self._blocks]) for part in (0, 1))
        return samples[-round(seconds * self._rate) :], stamps[-round(seconds * self._rate) :]

    @property
    def _elapsed(self) -> float:
        return self._blocks[-1][2] - self._blocks[0][2] if self._blocks else 0.0


class SignalClock:
    """Relates the EEG's timestamps to the service's clock, by how old its samples look when they arrive.

    Ages are forgotten only while samples come and are not catching up, so that no backlog passes for the usual.
    """

    def __init__(self) -> None:
        self._least_ages: deque[float] = deque(maxlen=_REMEMBERED_TICKS)
        self._this_tick = self._last_tick = self._remembered = math.inf
        self._next_tick = -math.inf

    def add(self, newest: float, now: float) -> None:
        if now >= self._next_tick:
            if not self._remembered < self._this_tick < self._last_tick - _CATCHING_UP_SECONDS:
                self._least_ages.append(self._this_tick)
                self._remembered = min(self._least_ages)
            self._last_tick, self._this_tick, self._next_tick = self._this_tick, math.inf, now + _TICK_SECONDS
        self._this_tick = min(self._this_tick, now - newest)

    @property
    def usual_age(self) -> float:
        """Near zero, unless the driver stamps its samples on another clock."""
        return age if (age := min(self._remembered, self._this_tick, self._last_tick)) < math.inf else 0.0

    @property
    def is_behind(self) -> bool:
        return _BEHIND_SECONDS < min(self._this_tick, self._last_tick) - self.usual_age < math.inf

    def arriving(self, now: float) -> float:
        """The timestamp of a sample that arrives on time now."""
        age = min(self._this_tick, self._last_tick)
        return now - (self.usual_age if self.is_behind or age == math.inf else age)

    def translated(self, time: float) -> float:
        """A time of the service's clock on the EEG's. On one clock it stays, free of the transport's jitter."""
        return time if -_AHEAD_SECONDS < self.usual_age < CLOCK_TOLERANCE_SECONDS else time - self.usual_age


class LossMeter:
    """The share of samples that go missing steadily. One dropout spoils one span, and leaves the median alone."""

    def __init__(self, rate: float) -> None:
        self.share = 0.0
        self._rate = rate
        self._spans: deque[float] = deque(maxlen=_LOSS_SPANS)
        self._began: float | None = None
        self._samples = 0

    def add(self, count: int, now: float) -> None:
        self._samples += count
        if self._began is not None:
            if now - self._began < _LOSS_SPAN_SECONDS:
                return
            self._spans.append(1 - self._samples / (self._rate * (now - self._began)))
            self.share = statistics.median_low(self._spans) if len(self._spans) > _LOSS_SPANS // 2 else 0.0
        self._began, self._samples = now, 0
