"""The marker streams that are open, and which of them gives the cues."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import listing
from ..io.lsl.inlet import MarkerInlet
from ..io.lsl.library import LslError
from ..io.lsl.supervisor import StreamSupervisor
from ..signal.eeg.stream_choice import StreamListing, is_amplifiers_own
from ..signal.inspection import CLOCK_REMEDY, CLOCK_TOLERANCE_SECONDS
from .dependencies import Clock

log = logging.getLogger(__name__)

_MOST_KINDS_COUNTED = 100


@dataclass(eq=False)
class MarkerStream:
    """`skew` is how far its clock is from the EEG's, once a marker has come."""

    inlet: MarkerInlet
    skew: float | None = None
    seen: Counter[str] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        return self.inlet.listing.name

    @property
    def clock_problem(self) -> str | None:
        """Cues are placed by timestamp, so markers must look as old on arrival as the EEG does."""
        if self.skew is None or self.skew <= CLOCK_TOLERANCE_SECONDS:
            return None
        return f"The markers and the EEG are on different clocks, {self.skew:,.0f} s apart. {CLOCK_REMEDY}"


class MarkerStreams:
    """All are recorded. If several send cues, only the first one's count: two sets would label one signal twice."""

    def __init__(self, supervisor: StreamSupervisor, clock: Clock, wanted: str | None) -> None:
        self.open: list[MarkerStream] = []
        self._supervisor, self._clock, self._wanted = supervisor, clock, wanted
        self._cue_givers: list[MarkerStream] = []
        self._overflowed = 0

    @property
    def names(self) -> str | None:
        return ", ".join(dict.fromkeys(stream.name for stream in self.in_use)) or None

    @property
    def in_use(self) -> list[MarkerStream]:
        return [stream for stream in self.open if self._is_wanted(stream)]

    @property
    def has_cue_giver(self) -> bool:
        return bool(self._cue_givers)

    def take_new(self) -> list[MarkerInlet]:
        known = len(self.open)
        while not self._supervisor.markers.new.empty():
            self.open.append(stream := MarkerStream(self._supervisor.markers.new.get()))
            log.info("Reading markers from %s.", stream.name)
        return [stream.inlet for stream in self.open[known:]]

    def pull(self, eeg_age: float) -> list[tuple[MarkerStream, float, str]]:
        """The markers that wait, each with its stream's own timestamp."""
        pulled = []
        for stream in list(self.open):
            try:
                markers = stream.inlet.pull_markers()
            except LslError:
                self._close(stream)
                continue
            for stamp, text in markers:
                # The closest marker counts: on one clock some may be late, but on two clocks none is on time.
                skew = abs(self._clock() - stamp - stream.inlet.clock_offset - eeg_age)
                if skew < (math.inf if stream.skew is None else stream.skew):
                    stream.skew = skew
                if len(stream.seen) < _MOST_KINDS_COUNTED or text in stream.seen:
                    stream.seen[text] += 1
                pulled.append((stream, stamp, text))
        return pulled

    def counts(self, stream: MarkerStream, text: str, is_cue: Callable[[str], bool], eeg: StreamListing | None) -> bool:
        """Whether this marker is used, and not only recorded."""
        if not self._is_wanted(stream):
            return False
        if stream not in self._cue_givers:
            if not is_cue(text):
                return True
            self._cue_givers.append(stream)
            # An amplifier's own stream gives way to an experiment's.
            self._cue_givers.sort(key=lambda each: eeg is not None and is_amplifiers_own(each.inlet.listing, eeg))
        return _same_program(stream, self._cue_givers[0])

    def clock_problem(self) -> str | None:
        problems = [stream.clock_problem for stream in self._cue_givers[:1] or self.in_use if stream.seen]
        return problems[0] if problems and all(problems) else None

    def forget_clocks(self) -> None:
        for stream in self.open:
            stream.skew = None

    def forget_cue_givers(self) -> None:
        self._cue_givers = []

    def notices(self) -> list[str | None]:
        notices = [self._supervisor.markers.problem]
        if rivals := [each.name for each in self._cue_givers if not _same_program(each, self._cue_givers[0])]:
            notices.append(
                f"Cues come from {self._cue_givers[0].name} and also from {listing(rivals)}. "
                "Only those of the first are used. Choose with --markers."
            )
        if self._overflowed or any(stream.inlet.overflowed for stream in self.open):
            notices.append("Markers came faster than they could be taken, and some were lost. Send fewer.")
        return notices

    def _is_wanted(self, stream: MarkerStream) -> bool:
        return self._wanted in (None, stream.name, stream.inlet.listing.source_id)

    def _close(self, stream: MarkerStream) -> None:
        self._supervisor.lost(stream.inlet.listing)
        self._overflowed += stream.inlet.overflowed
        self.open.remove(stream)
        self._cue_givers = [each for each in self._cue_givers if each is not stream]


def _same_program(first: MarkerStream, second: MarkerStream) -> bool:
    """A program that froze and was started again has two streams open."""
    return (first.name, first.inlet.listing.host) == (second.name, second.inlet.listing.host)
