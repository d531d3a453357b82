"""The live loop's view of the amplifier."""

import logging
import math
from collections.abc import Collection

from ..errors import listing
from ..geometry import Array
from ..interface.notices import Notice
from ..interface.notices import service as say
from ..interface.settings import Settings
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import LslError
from ..io.lsl.supervisor import StreamSupervisor
from ..signal.eeg.channels import eeg_names
from ..signal.eeg.stream import CLOCK_RESET_SECONDS
from ..signal.eeg.stream_choice import StreamListing
from ..signal.inspection import SignalCheck, check_signal, clock_notice, loss_notice
from .dependencies import Clock
from .marker_streams import MarkerStreams
from .montages import Montages
from .recent import LossMeter, RecentSignal, SignalClock

log = logging.getLogger(__name__)

PULL_SECONDS = 0.1
_SILENT_AFTER_SECONDS = 1.4
_STALE_SECONDS = 1.0
_SLOW_RATE = 0.8
_JUDGED_AFTER_SECONDS = 3.0
_WARY_SECONDS = 5.0
_SLOW_TURN_SECONDS = 0.5
_SLOW_TURNS_OF_OVERLOAD = 2


class Acquisition:
    """Takes connections from the supervisor, and notices when they die or fall silent.

    A silent inlet is kept while a replacement is sought, as the same outlet may go on. `breaks` counts the
    times that the signal stopped, jumped in time, or came from a new connection.
    """

    def __init__(self, supervisor: StreamSupervisor, clock: Clock, settings: Settings) -> None:
        self.eeg: Inlet | None = None
        self.markers = MarkerStreams(supervisor, clock, {*settings.codes.rows, *settings.codes.columns})
        self.montages = Montages(settings)
        self.recent = RecentSignal(1.0)
        self.signal_clock = SignalClock()
        self.flowing = False
        self.breaks = 0
        self.connected_at = -math.inf
        self._supervisor, self._clock = supervisor, clock
        self._loss = LossMeter(1.0)
        self._newest: float | None = None
        self._silent_seconds = 0.0
        self._wary_until = -math.inf
        self._caught_up = False
        self._trouble: str | None = None
        self._pulled = math.inf
        self._slow_turns = 0
        self._overloaded_until = -math.inf

    @property
    def problem(self) -> str | None:
        if self.flowing:
            return None
        parts = [self._trouble, self._supervisor.eeg_problem]
        if self.eeg:
            parts = [f"{self.eeg.listing.name} is connected but sends no samples."]
        if other := self.other:
            parts.append(f"{other} may be someone else's. To take it: realtime-spd send amplifier")
        return " ".join(filter(None, parts))

    @property
    def other(self) -> StreamListing | None:
        """An amplifier that is taken only on the operator's word."""
        return self._supervisor.other

    @property
    def is_slow(self) -> bool:
        return self.eeg is not None and self.recent.arrival_rate < _SLOW_RATE * self.eeg.source.rate

    @property
    def is_overloaded(self) -> bool:
        """Whether this process, and not the amplifier, is why samples are read too slowly."""
        return self._clock() < self._overloaded_until

    def prefer_rate(self, rate: float | None) -> None:
        self._supervisor.rate = rate

    def take_new_eeg(self, fits: bool = True) -> Inlet | None:
        """A new connection, if one is ready. One is sought if this one is dead or silent, or unless it `fits`."""
        if self._supervisor.new_eeg.empty():
            self._supervisor.needs_eeg = not fits or not self.eeg or self._silent_seconds >= _SILENT_AFTER_SECONDS
            if self.eeg and fits:
                self._supervisor.hold(self.eeg.listing)
            return None
        self._supervisor.needs_eeg = False
        self.eeg = inlet = self._supervisor.new_eeg.get()
        self.montages.apply(inlet)
        self.markers.amplifier = inlet.listing
        self._fall_silent()
        self.signal_clock, self._silent_seconds, self._caught_up = SignalClock(), 0.0, False
        self.connected_at = self._clock()
        log.info("Connected to %s.", inlet.listing)
        return inlet

    def pull(self, wanted: int, timeout: float = PULL_SECONDS) -> tuple[Array, Array] | None:
        assert self.eeg is not None
        self._note_turn()
        try:
            samples, stamps = self.eeg.pull(wanted, timeout)
        except LslError:
            self._trouble = f"The stream {self.eeg.listing.name} was lost."
            self._supervisor.lost(self.eeg.listing)
            self.eeg = None
            self._fall_silent()
            return None
        self._pulled = self._clock()
        if len(stamps):
            # An inlet buffers while the service starts, and until that is read, no sample shows the usual age.
            self._caught_up |= len(stamps) < wanted + self.eeg.source.rate
            self._note_arrival(self.eeg, samples, stamps)
            return samples, stamps
        # Counted in empty pulls, so that a stall of this process is not blamed on the amplifier.
        self._silent_seconds += timeout
        if self.flowing and self._silent_seconds >= _SILENT_AFTER_SECONDS:
            self._fall_silent()
        return None

    def late_before(self) -> float:
        """The oldest timestamp at which a decision may still be acted on."""
        now = self._clock()
        if not self._caught_up or self.is_slow:
            return math.inf
        if now < self._wary_until and self.recent.squeezed_seconds > _STALE_SECONDS:
            return math.inf
        return now - self.signal_clock.usual_age - _STALE_SECONDS

    def signal_time(self) -> float:
        """Now, on the clock of the EEG that arrives."""
        return self.signal_clock.arriving(self._clock())

    def check(self, used: Collection[str] | None = None) -> SignalCheck:
        assert self.eeg is not None
        age = self.signal_clock.usual_age
        arrival_rate = self.eeg.source.rate if self.is_overloaded else self.recent.arrival_rate
        check = check_signal(self.eeg.source, *self.recent.arrays(), arrival_rate, age, used)
        check.notices.extend(filter(None, [say.OVERLOADED() if self.is_overloaded else None, *self._source_notices()]))
        return check

    def notices(self) -> list[Notice | None]:
        notices = [*self.markers.notices(), *self._source_notices()]
        if self.eeg is None or self.recent.seconds <= _JUDGED_AFTER_SECONDS:
            return notices
        if self.is_overloaded:
            notices.append(say.OVERLOADED())
        elif self.is_slow:
            measured = float(f"{self.recent.arrival_rate:.1g}")
            notices.append(say.TOO_FEW_SAMPLES(declared=self.eeg.source.rate, measured=measured))
        else:
            notices.append(loss_notice(self._loss.share))
        return [*notices, clock_notice(self.signal_clock.usual_age)]

    def _source_notices(self) -> list[Notice | None]:
        if (eeg := self.eeg) is None:
            return []
        return [
            *eeg.notices(),
            say.NAMES_ASSUMED(names=listing(eeg_names(eeg.source), 16)) if eeg.assumes_names else None,
        ]

    def _note_turn(self) -> None:
        """One slow turn is a stall, which passes. Several in a row mean that the backlog is not shrinking fast."""
        now = self._clock()
        self._slow_turns = self._slow_turns + 1 if now - self._pulled > _SLOW_TURN_SECONDS else 0
        if self._slow_turns >= _SLOW_TURNS_OF_OVERLOAD and self.eeg:
            self._overloaded_until = now + _WARY_SECONDS + (now - self._pulled)
            self._loss = LossMeter(self.eeg.source.rate)  # Samples that wait are not lost.

    def _note_arrival(self, eeg: Inlet, samples: Array, stamps: Array) -> None:
        now, newest = self._clock(), float(stamps[-1]) + eeg.clock_offset
        expected = now if self._newest is None else self._newest + len(stamps) / eeg.source.rate
        newest = newest if math.isfinite(newest) else expected
        if self._newest is not None and newest - self._newest < -CLOCK_RESET_SECONDS:
            self.signal_clock, self.breaks = SignalClock(), self.breaks + 1
        elif self._newest is not None and newest - expected > _SILENT_AFTER_SECONDS:
            self.breaks += 1
        if self._silent_seconds >= _STALE_SECONDS:
            self._wary_until = now + _WARY_SECONDS
        self.flowing, self._silent_seconds, self._newest = True, 0.0, newest
        self._supervisor.heard = now
        self.recent.add(samples, stamps, now)
        self.signal_clock.add(newest, now)
        self._loss.add(len(stamps), now)

    def _fall_silent(self) -> None:
        rate = self.eeg.source.rate if self.eeg else 1.0
        self.flowing, self._newest, self.breaks = False, None, self.breaks + 1
        self.recent, self._loss = RecentSignal(rate), LossMeter(rate)
        self.markers.forget_clocks()
