"""The marker streams that are open, and which of them concern this participant."""

import logging
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from ..errors import UserError, listing
from ..interface.notices import Notice
from ..interface.notices import service as say
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import LslError
from ..io.lsl.supervisor import StreamSupervisor
from ..signal.eeg.stream_choice import StreamListing, is_amplifiers_own
from ..signal.eeg.trials import marker_key
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS
from .dependencies import Clock

log = logging.getLogger(__name__)

_MOST_KINDS_COUNTED = 100
_MOST_HELD = 10_000
# Markers that are meant for a decoder, though they cue no class: ours, and those of the spellers that we translate.
_FOR_A_DECODER = re.compile(r"(flash|light|attend|prior|meant|patch):|p300,|(select|trying|trial started)$")
_CODE = re.compile(r"(?:stimulus/)?[a-z]? ?(\d{1,9})")
_FEWEST_TRIALS, _MOST_KINDS_OF_CUES = 4, 24
_is_amplifiers_own = lru_cache(maxsize=256)(is_amplifiers_own)  # It is asked on every turn.

Task = Literal["none", "following", "own"]
"""The service has no model, or follows cues that the user may have described wrongly, or knows its cues."""


@dataclass(eq=False)
class MarkerStream:
    """`skew` is how far its clock is from the EEG's, once a marker has come. Until it is `taken`, they are `held`."""

    inlet: Inlet
    skew: float | None = None
    seen: Counter[str] = field(default_factory=Counter)
    taken: bool = False
    gives_cues: bool = False
    held: deque[tuple[float, str]] = field(default_factory=lambda: deque(maxlen=_MOST_HELD))

    @property
    def name(self) -> str:
        return self.inlet.listing.name

    @property
    def program(self) -> tuple[str, str]:
        """A program that froze and was started again has two streams open."""
        return self.name, self.inlet.listing.host

    @property
    def runs_trials(self) -> bool:
        """An experiment has few markers, and gives at least two of them again and again."""
        repeated = sum(count >= _FEWEST_TRIALS for count in self.seen.values())
        return repeated >= 2 and len(self.seen) <= _MOST_KINDS_OF_CUES

    @property
    def clock_problem(self) -> Notice | None:
        """Cues are placed by timestamp, so markers must look as old on arrival as the EEG does."""
        if self.skew is None or self.skew <= CLOCK_TOLERANCE_SECONDS:
            return None
        return say.MARKER_CLOCK(seconds=float(f"{self.skew:.2g}"))


class Arrival(NamedTuple):
    """A marker to record, with its stream's own timestamp. Only one that `counts` is also used."""

    inlet: Inlet
    stamp: float
    text: str
    counts: bool


class MarkerStreams:
    """A lab's network carries other programs' markers too, so a stream is taken only once it is known to belong.

    It belongs if the user names it, if it is the amplifier's own, or once it sends a cue. If several programs send
    cues, none counts until the user chooses: two sets would label one signal twice. While the cues are not known, a
    stream that runs trials is taken too, since a calibration cannot be trained later without its cues.
    """

    def __init__(self, supervisor: StreamSupervisor, clock: Clock, speller_codes: Collection[int]) -> None:
        self.open: list[MarkerStream] = []
        self.amplifier: StreamListing | None = None
        self._supervisor, self._clock, self._speller_codes = supervisor, clock, speller_codes
        self._overflowed = 0

    @property
    def names(self) -> str | None:
        return ", ".join(dict.fromkeys(stream.name for stream in self.in_use)) or None

    @property
    def in_use(self) -> list[MarkerStream]:
        return [stream for stream in self.open if self._wanted in (None, stream.name, stream.inlet.listing.source_id)]

    @property
    def cue_givers(self) -> list[MarkerStream]:
        """An amplifier's own stream gives way to an experiment's."""
        givers = [stream for stream in self.in_use if stream.gives_cues]
        return [stream for stream in givers if not self._is_own(stream)] or givers

    def choose(self, name: str) -> None:
        if not any(name in (each.name, each.inlet.listing.source_id) for each in self.open):
            raise UserError(f"No marker stream is named {name}. Open: {listing(each.name for each in self.open)}.")
        self._supervisor.markers.wanted = name

    def pull(self, eeg_age: float, is_cue: Callable[[str], bool], task: Task) -> list[Arrival]:
        """The markers to record."""
        while not self._supervisor.markers.new.empty():
            self.open.append(stream := MarkerStream(self._supervisor.markers.new.get()))
            log.info("Reading markers from %s.", stream.name)
        arrivals = []
        for stream in list(self.open):
            wanted = stream in self.in_use
            stream.taken |= self._is_own(stream) or (wanted and self._wanted is not None)
            for stamp, text in self._read(stream, eeg_age):
                stream.gives_cues = stream.gives_cues or (wanted and is_cue(text))
                stream.taken = stream.taken or stream.gives_cues or (wanted and self._belongs(stream, text, task))
                if stream.taken:
                    arrivals += self._release(stream, task)
                    arrivals.append(Arrival(stream.inlet, stamp, text, wanted and self._counts(stream)))
                else:
                    stream.held.append((stamp, text))
            arrivals += self._release(stream, task) if stream.taken else []
        return arrivals

    def clock_problem(self) -> Notice | None:
        problems = [stream.clock_problem for stream in self.cue_givers or self.in_use if stream.seen]
        return problems[0] if problems and all(problems) else None

    def rivalry(self) -> Notice | None:
        programs = dict.fromkeys(stream.program for stream in self.cue_givers)
        return say.RIVAL_CUES(streams=listing(name for name, _ in programs)) if len(programs) > 1 else None

    def forget_clocks(self) -> None:
        for stream in self.open:
            stream.skew = None

    def forget_cue_givers(self) -> None:
        for stream in self.open:
            stream.gives_cues = False

    def forget_held(self) -> None:
        for stream in self.open:
            stream.held.clear()

    def notices(self) -> list[Notice | None]:
        problem = self._supervisor.markers.problem
        passed_over = [] if self.cue_givers else [stream.name for stream in self.in_use if stream.held]
        overflowed = self._overflowed or any(stream.inlet.overflowed for stream in self.open)
        return [
            say.MARKERS_UNAVAILABLE(why=problem) if problem else None,
            say.MARKERS_NOT_TAKEN(streams=listing(passed_over)) if passed_over else None,
            say.MARKERS_OVERFLOWED() if overflowed else None,
            self.rivalry(),
            self.clock_problem(),
        ]

    @property
    def _wanted(self) -> str | None:
        return self._supervisor.markers.wanted

    def _read(self, stream: MarkerStream, eeg_age: float) -> list[tuple[float, str]]:
        try:
            markers = stream.inlet.pull_markers()
        except LslError:
            self._supervisor.lost(stream.inlet.listing)
            self._overflowed += stream.inlet.overflowed
            self.open.remove(stream)
            return []
        for stamp, text in markers:
            # The closest marker counts: on one clock some may be late, but on two clocks none is on time.
            skew = abs(self._clock() - stamp - stream.inlet.clock_offset - eeg_age)
            if skew < (math.inf if stream.skew is None else stream.skew):
                stream.skew = skew
            if len(stream.seen) < _MOST_KINDS_COUNTED or text in stream.seen:
                stream.seen[text] += 1
        return markers

    def _is_own(self, stream: MarkerStream) -> bool:
        return self.amplifier is not None and _is_amplifiers_own(stream.inlet.listing, self.amplifier)

    def _belongs(self, stream: MarkerStream, text: str, task: Task) -> bool:
        code = _CODE.fullmatch(key := marker_key(text))
        if _FOR_A_DECODER.match(key) or (code and int(code[1]) in self._speller_codes):
            return True
        if task == "own" or self.cue_givers:
            return False
        alone = all(each.program == stream.program or self._is_own(each) for each in self.open)
        return stream.runs_trials or bool(task == "following" and alone and code)

    def _counts(self, stream: MarkerStream) -> bool:
        return not stream.gives_cues or {each.program for each in self.cue_givers} == {stream.program}

    def _release(self, stream: MarkerStream, task: Task) -> list[Arrival]:
        """Held markers come too late for a model or a calibration. With neither, they are the recording's cues."""
        counts = task == "none" and stream in self.in_use and self._counts(stream)
        return [Arrival(stream.inlet, *stream.held.popleft(), counts) for _ in range(len(stream.held))]
