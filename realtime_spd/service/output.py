"""All that the service says, each thing to the feed, to LSL and to the recording alike."""

import math
from collections import deque
from collections.abc import Callable

from ..engine.pipeline import LivePipeline
from ..interface.feed import Command, Cue, Decision, Latency, Score
from ..io.xdf import journal
from ..signal.eeg.stream import Marker
from .dependencies import Dependencies
from .visit import Visit

_LATENCY_DECISIONS = 200
_REMEMBERED_COMMANDS = 20
_PRIVATE_SECONDS = 60.0  # Far longer than a command can come after its last marker.


class Output:
    """`commands` are this visit's last ones. `on_message` hears each cue and score too."""

    def __init__(self, world: Dependencies, visit: Visit) -> None:
        self._feed, self._outlets, self._clock = world.feed, world.outlets, world.clock
        self._visit = visit
        self.on_message: Callable[[Cue | Score], None] = lambda message: None
        self._latencies: deque[float] = deque(maxlen=_LATENCY_DECISIONS)
        self.commands: deque[Command] = deque(maxlen=_REMEMBERED_COMMANDS)
        self._stand_in = world.stand_in
        self._private_until = -math.inf
        self._timed: LivePipeline | None = None

    @property
    def latency(self) -> Latency | None:
        """That of the model in use."""
        ordered = sorted(self._latencies) if self._timed is self._visit.session.pipeline else []
        return Latency(*(round(1000 * ordered[int(q * len(ordered))], 2) for q in (0.5, 0.99))) if ordered else None

    def decided(self, decisions: list[Decision], commands: list[Command], on_our_clock: bool) -> None:
        """The feed comes first, since that is what a game waits for."""
        bodies = [self._feed.send("decision", decision) for decision in decisions]
        now, recorded = self._clock(), self._visit.recorded
        for command in commands:
            self.commands.append(command)
            command.player = self._visit.player
            recorded.record(journal.COMMANDS, command.time, self._feed.send("command", command))
            if now > self._private_until:
                self._outlets.command(command)
        if self._timed is not self._visit.session.pipeline:
            self._timed = self._visit.session.pipeline
            self._latencies.clear()
        for decision, body in zip(decisions, bodies, strict=True):
            if now > self._private_until:
                self._outlets.decision(decision)
            recorded.record(journal.DECISIONS, decision.time, body)
            if on_our_clock:
                self._latencies.append(now - decision.time)

    def cue(self, cue: Cue) -> None:
        cue.time = self._clock()
        self._feed.send("cue", cue)
        self.on_message(cue)

    def score(self, score: Score) -> None:
        """It comes stamped on the EEG's clock, which is where the recording wants it."""
        ended, score.time = score.time, self._clock()
        self._visit.recorded.record(journal.SCORES, ended, self._feed.send("score", score))
        self.on_message(score)

    def marker(self, marker: Marker, shown: float, calibrating: bool, private: bool = False) -> None:
        """A marker of our own: on the EEG's clock for decoding, and as `shown` on LSL's for other programs.

        The decisions that follow a `private` one would tell as much as it does, so they stay off LSL too.
        """
        if private:
            self._private_until = self._clock() + _PRIVATE_SECONDS
        else:
            self._outlets.cue(marker.text, shown, calibrating)
        if self._stand_in:
            self._stand_in.hear(marker.text, shown)
        self._visit.recorded.mark(marker)
