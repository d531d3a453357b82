"""What the extractors share that cut the signal by stimulus markers."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from ... import limits
from ...interface.notices import Notice
from ...interface.notices.decoding import MARKERS_AHEAD, NO_STIMULUS
from ...signal.bandpass import Band
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import labels_by_marker
from ...signal.hops import Hop
from ...signal.observation import FILLING, Extractor, Observation, gap_reason
from ...signal.setup import Setup
from .history import LATEST_FLASH, SignalHistory
from .lag import Cut, LagBelief
from .log import Selection, StimulusLog
from .rules import Rules

_NOTICE_SECONDS = 30.0
_STIMULUS_DUE_SECONDS = 8.0


@dataclass(frozen=True, slots=True)
class Showing:
    """The stimulus of one observation: a flash, or a stretch of flicker. It lit `items`, from `time` on.

    The observation's samples have one row for each step of lag. They are taken at the `cut`, with a margin on
    either side. `size` counts towards the selection's limit, and `delay` is how much later than usual it is decoded.
    """

    selection: Selection
    time: float
    items: tuple[str, ...]
    cut: Cut
    size: float
    delay: float
    label: int | None


@dataclass(frozen=True, slots=True)
class Stopped:
    """The stimulus of an observation without signal, which says that a selection's stimulus has stopped."""

    selection: Selection
    delay: float


class LockedExtractor(Extractor):
    """Keeps the markers and the signal, and tells when a selection's stimulus has stopped."""

    def __init__(self, setup: Setup, rules: Rules, band: Band, lag: LagBelief) -> None:
        self._rules, self._lag = rules, lag
        self._log = StimulusLog(rules, labels_by_marker(setup.class_markers), limits.WAITING_MARKERS)
        self._history = SignalHistory(setup, band)
        self._open: Selection | None = None
        self._now = self._heard = self._future_heard = -math.inf

    @abstractmethod
    def _observations(self, hop: Hop) -> Iterator[Observation]:
        """Those whose signal is now whole. Each sets `_open` to its selection."""

    def mark(self, marker: Marker) -> None:
        horizon = self._now + LATEST_FLASH
        if marker.time <= horizon < self._log.newest_time:
            self._log.clear(after=horizon)  # They would come due one day, in the middle of other signal.
        if self._log.mark(marker):
            if math.isfinite(horizon) and marker.time > horizon:
                self._future_heard = self._now
            else:
                self._heard = max(self._now, marker.time)

    def restart(self) -> None:
        self._history.empty(FILLING)
        self._forget()

    def _forget(self) -> None:
        """Let go of the selection under way, as the times that come next may be on another clock."""
        self._open, self._now, self._heard, self._future_heard = None, -math.inf, -math.inf, -math.inf

    def push(self, hop: Hop) -> list[Observation]:
        if self._now == -math.inf:
            self._log.drop_before(hop.time - LATEST_FLASH)  # They came while there was no signal.
        self._now = hop.time
        if hop.jump:
            self._history.empty(gap_reason(hop.jump))
            if hop.jump < 0:
                self._log.clear()  # The old clock's times will come round again, with other signal.
                self._forget()
            return []
        self._history.push(hop)
        observations = list(self._observations(hop))
        if self._open and self._has_stopped(self._open):
            observations += self._stop(hop)
        return observations

    def _has_stopped(self, selection: Selection) -> bool:
        """Markers that are only late keep on arriving, so silence is measured from the last arrival."""
        if self._log.next_time <= self._now:
            return not self._log.continues(selection, self._log.next_time)
        followed = self._log.selection_at(self._now) is not selection
        return self._now - self._heard > self._rules.quiet_after or (followed and self._heard <= self._now)

    def _stop(self, hop: Hop) -> list[Observation]:
        selection, self._open = self._open, None
        if selection is None or selection.last_shown is None:
            return []
        delay = self._now - selection.last_shown - self._rules.quiet_after
        return [Observation(hop.time, hop.sample, None, {}, stimulus=Stopped(selection, delay))]

    @property
    def notice(self) -> Notice | None:
        if self._now - self._future_heard < _NOTICE_SECONDS:
            return MARKERS_AHEAD()
        waiting = self._log.selection_at(self._now)
        unshown = waiting.announced and waiting.last_shown is None and self._log.next_time > self._now
        if unshown and 0 < self._now - waiting.began - _STIMULUS_DUE_SECONDS < _NOTICE_SECONDS:
            return NO_STIMULUS(prefix=self._rules.prefix)
        return None
