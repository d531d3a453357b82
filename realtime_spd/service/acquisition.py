"""The live loop's view of the amplifier and the marker stream."""

import logging
from collections import Counter, deque

import numpy as np

from ..geometry import Array
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import LslError, clock
from ..io.lsl.supervisor import StreamSupervisor
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS, SignalCheck, check_signal

log = logging.getLogger(__name__)

PULL_SECONDS = 0.1
_SILENT_AFTER_SECONDS = 1.4
_RECENT_SECONDS = 5.0
_AGE_MEMORY_TICKS = 20


class RecentSignal:
    """The last seconds of one connection, and how late its samples usually arrive."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._blocks: deque[tuple[Array, Array, float]] = deque()
        self._samples = 0
        self._least_ages: deque[float] = deque([np.inf], maxlen=_AGE_MEMORY_TICKS)
        self.newest_time = 0.0
        self.arrived = 0.0

    def add(self, samples: Array, stamps: Array, offset: float, now: float) -> None:
        self._blocks.append((samples, stamps, now))
        self._samples += len(stamps)
        while self._samples - len(self._blocks[0][1]) >= _RECENT_SECONDS * self._rate:
            self._samples -= len(self._blocks.popleft()[1])
        newest = float(stamps[-1]) + offset
        self.newest_time = newest if abs(newest) < np.inf else self.newest_time + len(stamps) / self._rate
        self.arrived = now
        self._least_ages[-1] = min(self._least_ages[-1], now - self.newest_time)

    def tick(self) -> None:
        """Ages are forgotten by turns of the loop, not by time, so that a stall cannot erase them."""
        self._least_ages.append(self.arrived - self.newest_time)

    @property
    def usual_age(self) -> float:
        """Near zero, unless the driver stamps its samples on another clock."""
        return min(self._least_ages)

    @property
    def seconds(self) -> float:
        """How long the kept signal lasts, or took to arrive if that is longer."""
        return max(self._samples / self._rate, self.arrived - self._blocks[0][2]) if self._blocks else 0.0

    def arrays(self, seconds: float = _RECENT_SECONDS) -> tuple[Array, Array]:
        samples, stamps = (np.concatenate([block[part] for block in self._blocks]) for part in (0, 1))
        return samples[-round(seconds * self._rate) :], stamps[-round(seconds * self._rate) :]

    @property
    def arrival_rate(self) -> float:
        elapsed = self.arrived - self._blocks[0][2] if self._blocks else 0.0
        return (self._samples - len(self._blocks[0][1])) / elapsed if elapsed > 1 else self._rate


class Acquisition:
    """Takes connections from the supervisor, and notices when they die or fall silent.

    A silent inlet is kept while a replacement is sought, as the same outlet may go on.
    """

    def __init__(self, stream: str | None, markers: str | None) -> None:
        self.supervisor = StreamSupervisor(stream, markers)
        self.eeg: Inlet | None = None
        self.markers: Inlet | None = None
        self.recent = RecentSignal(1.0)
        self.flowing = False
        self.marker_skew: float | None = None
        self.markers_seen: Counter[str] = Counter()
        self._silent_seconds = 0.0
        self._signal_lead = 0.0
        self._trouble: str | None = None

    @property
    def problem(self) -> str | None:
        if self.flowing:
            return None
        if self.eeg:
            return f"{self.eeg.listing.name} is connected but sends no samples."
        return " ".join(filter(None, (self._trouble, self.supervisor.eeg_problem)))

    def take_new_eeg(self, replace: bool) -> Inlet | None:
        """A new connection, if one is ready. One is sought if the stream is dead or silent, or with `replace`."""
        self.supervisor.want_eeg(replace or self.eeg is None or self._silent_seconds >= _SILENT_AFTER_SECONDS)
        if self.supervisor.new_eeg.empty():
            return None
        self.eeg = inlet = self.supervisor.new_eeg.get()
        self.supervisor.want_eeg(False)
        self._fall_silent()
        self._silent_seconds = 0.0
        log.info("Connected to %s.", inlet.listing)
        return inlet

    def take_new_markers(self) -> Inlet | None:
        if self.supervisor.new_markers.empty():
            return None
        self.markers, self.marker_skew = self.supervisor.new_markers.get(), None
        log.info("Reading markers from %s.", self.markers.listing.name)
        return self.markers

    def pull(self, wanted: int) -> tuple[Array, Array] | None:
        """Block for at most `PULL_SECONDS`."""
        assert self.eeg is not None
        try:
            samples, stamps = self.eeg.pull(wanted, PULL_SECONDS)
        except LslError:
            self._trouble = f"The stream {self.eeg.listing.name} was lost."
            self.supervisor.lost(self.eeg.listing)
            self.eeg = None
            self._fall_silent()
            return None
        if len(stamps):
            self.flowing, self._silent_seconds = True, 0.0
            self.recent.add(samples, stamps, self.eeg.clock_offset, clock())
            self._signal_lead = self.recent.newest_time - self.recent.arrived
            return samples, stamps
        # Counted in empty pulls, so that a stall of this process is not blamed on the amplifier.
        self._silent_seconds += PULL_SECONDS
        if self.flowing and self._silent_seconds >= _SILENT_AFTER_SECONDS:
            self._fall_silent()
        return None

    def pull_markers(self) -> list[tuple[float, str]]:
        if self.markers is None:
            return []
        try:
            markers = self.markers.pull_markers()
        except LslError:
            self.supervisor.lost(self.markers.listing)
            self.markers = None
            return []
        for stamp, text in markers:
            # The closest marker counts: on one clock some may be late, but on two clocks none is on time.
            skew = abs(clock() - stamp - self.markers.clock_offset - self.recent.usual_age)
            if skew < (np.inf if self.marker_skew is None else self.marker_skew):
                self.marker_skew = skew
            if len(self.markers_seen) < 100 or text in self.markers_seen:
                self.markers_seen[text] += 1
        return markers

    def clock_problem(self) -> str | None:
        """Cues are placed by timestamp, so markers must look as old on arrival as the EEG does."""
        if self.markers is None or (skew := self.marker_skew or 0.0) <= CLOCK_TOLERANCE_SECONDS:
            return None
        remedy = "Stamp both with LSL's local_clock()."
        return f"The markers and the EEG are on different clocks, {skew:,.0f} s apart. {remedy}"

    def signal_time(self) -> float:
        """Now, on the clock of the last EEG that came."""
        return clock() + self._signal_lead

    def check(self) -> SignalCheck:
        assert self.eeg is not None
        return check_signal(self.eeg.source, *self.recent.arrays(), self.recent.arrival_rate, self.recent.usual_age)

    def _fall_silent(self) -> None:
        self.flowing, self.marker_skew = False, None
        self.recent = RecentSignal(self.eeg.source.rate if self.eeg else 1.0)
