"""Giving a protocol's cues, and giving again those that were not shown as planned."""

import math
from collections.abc import Callable

from ...interface.feed import Hold
from ...interface.notices import Notice
from ...interface.notices.service import NO_FLASHES
from ...signal.eeg.trials import VOID
from . import wording
from .plan import Plan
from .protocol import Phase
from .sequence import PhaseSequence

_STALL_SECONDS = 0.5
_FLASHES_DUE_SECONDS = 3.0


class Cueing:
    """`show` takes a phase and, if not its usual one, an instruction. `mark` takes a marker of our own."""

    def __init__(
        self,
        plan: Plan,
        show: Callable[[Phase, str | None], None],
        mark: Callable[[str], None],
        warn: Callable[[Notice], None],
    ) -> None:
        self._plan, self._show, self._mark, self._warn = plan, show, mark, warn
        self._sequence = PhaseSequence(plan.protocol)
        self._held: Hold | None = None
        self._last_turn = math.inf
        self._flashed = False

    @property
    def finished(self) -> bool:
        return self._sequence.finished

    def note_flash(self) -> None:
        self._flashed = True

    def step(self, now: float, time: float | None, hold: Hold | None, broken: bool) -> None:
        """`time` is the EEG's, if samples came in this turn. `hold` says why the cues must wait, if they must."""
        stalled, self._last_turn = now - self._last_turn > _STALL_SECONDS, now
        if hold != self._held and hold:
            self._interrupt(wording.WAITING_FOR[hold])
        elif not hold and not self._held and (broken or (stalled and self._sequence.in_trial)):
            self._interrupt(wording.ONCE_MORE)
        self._held = hold
        if hold or time is None:
            return
        if self._lacks_flashes(time):
            self._warn(NO_FLASHES())
            self._interrupt(wording.WAITING_FOR["screen"])
        for phase in self._sequence.step(time):
            self._flashed &= phase.phase != "cue"
            self._begin(phase, None)

    def _lacks_flashes(self, time: float) -> bool:
        phase = self._sequence.current
        if not self._plan.selects or self._flashed or phase is None or phase.phase != "imagery":
            return False
        return self._sequence.elapsed(time) >= min(_FLASHES_DUE_SECONDS, phase.duration)

    def _interrupt(self, instruction: str) -> None:
        if self._sequence.current and self._sequence.current.label is not None:
            self._mark(VOID)
        self._begin(self._sequence.interrupt(), instruction)

    def _begin(self, phase: Phase, instruction: str | None) -> None:
        self._show(phase, instruction)
        if marker := self._plan.marker_of(phase):
            self._mark(marker)
