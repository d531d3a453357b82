"""Stepping through a protocol's phases."""

from .protocol import Phase, Protocol


class PhaseSequence:
    """Each phase is timed from when it was shown, so no backlog of samples can cut one short."""

    def __init__(self, protocol: Protocol) -> None:
        self.current: Phase | None = None
        self.finished = False
        self._phases = protocol.phases()
        self._run_in = protocol.ready
        self._next = self._trial_start = 0
        self._since: float | None = None

    @property
    def in_trial(self) -> bool:
        return self.current is not None and self.current.phase in ("fixation", "cue", "imagery")

    def elapsed(self, time: float) -> float:
        return 0.0 if self._since is None else time - self._since

    def step(self, time: float) -> list[Phase]:
        """The phases that begin now."""
        self._since = time if self._since is None else self._since
        begun = []
        while self.current is None or time - self._since >= self.current.duration:
            if self._next == len(self._phases):
                self.finished = True
                break
            self.current, self._since = self._phases[self._next], time
            if self.current.phase == "fixation" or self.current.free:
                self._trial_start = self._next
            self._next += 1
            begun.append(self.current)
        return begun

    def interrupt(self) -> Phase:
        """A break, timed from the next step. A trial under way is given again after it."""
        if self.in_trial:
            self._next = self._trial_start
        self.current = Phase("break", None, self._run_in, self.current.trial if self.current else 0)
        self._since = None
        return self.current
