"""The LSL streams that the service offers beside its feed, each named after the amplifier."""

import math
import uuid
from typing import Any

from ..interface.feed import Command, Decision
from ..io.lsl.inlet import Inlet
from ..io.lsl.local import LocalInlet
from ..io.lsl.outlets import open_marker_outlet, open_outlet
from ..signal.eeg.stream import Channel, Source
from ..signal.eeg.stream_choice import CUES_SUFFIX, OUTPUT_ID_PREFIX


class LslOutput:
    """Unless the user wants it `shared`, there is only a calibration's cues, and only beside an amplifier on LSL."""

    def __init__(self, shared: bool) -> None:
        self._shared = shared
        self._id = f"{OUTPUT_ID_PREFIX}-{uuid.uuid4().hex[:8]}"
        self._name: str | None = None
        self._classes: list[str] = []
        self._cues: Any = None
        self._commands: Any = None
        self._probabilities: Any = None

    def describe(self, eeg: Inlet, classes: list[str]) -> None:
        """Open outlets as needed. Those that still fit stay, so that their readers stay connected."""
        if (name := eeg.listing.name) != self._name and (self._shared or not isinstance(eeg, LocalInlet)):
            self._cues = open_marker_outlet(name + CUES_SUFFIX, f"{self._id}-cues")
            if self._shared:
                self._commands = open_marker_outlet(f"{name}-commands", f"{self._id}-commands")
        if self._shared and (name, classes) != (self._name, self._classes):
            source = Source(f"{name}-probabilities", 0.0, tuple(Channel(each, "Probability") for each in classes))
            # A new id, or a reader that recovers by itself would keep the old class names.
            unique = f"{self._id}-{uuid.uuid4().hex[:8]}"
            self._probabilities = open_outlet(source, "Probabilities", unique) if classes else None
        self._name, self._classes = name, classes

    def close(self) -> None:
        """An outlet stays on the network for as long as anything refers to it."""
        self._cues = self._commands = self._probabilities = None

    def cue(self, text: str, time: float, calibrating: bool) -> None:
        if self._cues and (calibrating or self._shared):
            self._cues.push_sample([text], time)

    def decision(self, decision: Decision) -> None:
        if self._probabilities:
            shares = decision.probabilities or {}
            self._probabilities.push_sample([shares.get(name, math.nan) for name in self._classes], decision.time)

    def command(self, command: Command) -> None:
        if self._commands:
            self._commands.push_sample([command.label], command.time)
