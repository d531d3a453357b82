"""What the simulated participant does when: its own schedule, another program's cues, or a player's wish."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile

import numpy as np

from ..engine.response import Schedule
from ..geometry import Array
from ..signal.eeg.flashes import after_prefix
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import FREE_REST, marker_key
from .participant import SimulatedParticipant

LOOK = "look:"
_UNSEEN = ("trying", "meant:", "patch:")  # These tell the decoder something, and change nothing for the person.
_OBEY_SECONDS = 15.0
_SCREEN_PAUSE_SECONDS = 5.0  # Longer than a screen pauses between selections.
_FIRST_GDF_CUE = 769


class Actor:
    """Runs on the signal's own time. It leaves its schedule while another program gives cues.

    `meanings` gives the label for another program's marker. Without one, a marker that ends in a number, such as
    1, T2 or 769, stands for that one of `labels`. The marker `look:LABEL` steers the person, as `steer` does.
    """

    def __init__(
        self,
        participant: SimulatedParticipant,
        schedule: Schedule | None,
        labels: Sequence[str] = (),
        meanings: Mapping[str, str] | None = None,
    ) -> None:
        self.participant = participant
        self._own = self._schedule = schedule or iter(())
        self._labels = labels
        self._meanings = {marker_key(marker): label for marker, label in (meanings or {}).items()}
        self._next_cue = 0.0
        self._calibrating = False
        self._steered: str | None = None
        self._screen_until = -np.inf

    @property
    def now(self) -> float:
        return self.participant.samples / self.participant.source.rate

    @property
    def marker_wait(self) -> float:
        """How many seconds to wait for a screen's markers before making the samples that respond to them."""
        return self.participant.response.marker_wait_seconds if self.now < self._screen_until else 0.0

    def hear(self, text: str, seconds: float | None = None) -> None:
        if (label := after_prefix(text, LOOK)) is not None:
            self.steer(label or None)
            return
        if marker_key(text).startswith(_UNSEEN):
            return
        response, was_calibrating = self.participant.response, self._calibrating
        self._calibrating = text in ("ready", "fixation", FREE_REST) or (was_calibrating and text != "end")
        if self._calibrating != was_calibrating:
            self.participant.look_at(None if self._calibrating else self._steered)
        if response.is_stimulus(text):
            self._screen_until = self.now + _SCREEN_PAUSE_SECONDS
        elif self.participant.gaze is not None and not was_calibrating:
            return  # A game's own markers do not distract someone who is steered.
        self.participant.cue(self._meaning(text), seconds)
        if following := response.after_hearing(text):
            self._schedule, self._next_cue = following, self.now
            return
        self._schedule = dropwhile(lambda cue: cue[0] != "pause", self._own)
        if self._calibrating:
            self._next_cue = np.inf
        elif self.participant.gaze is not None:
            self._next_cue = max(self.now, self._screen_until)
        else:
            self._next_cue = self.now + (0.0 if text == "end" else _OBEY_SECONDS)

    def steer(self, label: str | None) -> None:
        """Attend to this label whoever gives the stimulus, except during a calibration. None goes back to the cues."""
        self._steered = label
        if not self._calibrating:
            self.participant.look_at(label)

    def follow(self, schedule: Schedule) -> None:
        """Take up another schedule of its own, as soon as no other program gives the stimulus."""
        self._own = schedule
        if not self._calibrating:
            self._schedule, self._next_cue = schedule, max(self.now, self._screen_until)

    def skip_trial(self) -> None:
        """Go on with the next pause, as a screen does once an item is chosen."""
        if self._next_cue < self.now + 1:
            self._schedule = dropwhile(lambda cue: cue[0] != "pause", self._own)

    def generate(self, size: int) -> tuple[Array, list[Marker]]:
        """The next samples, and the cues that it gave itself during them, in seconds of the signal."""
        participant, rate = self.participant, self.participant.source.rate
        blocks, markers, end = [], [], participant.samples + size
        while participant.samples < end:
            if self.now >= self._next_cue - 0.5 / rate:
                text, seconds = next(self._schedule, ("", np.inf))
                self._next_cue = self.now + seconds
                if text:
                    participant.cue(text)
                    markers.append(Marker(self.now, text, seconds))
            until_cue = max(1, round(min((self._next_cue - self.now) * rate, size)))
            blocks.append(participant.generate(min(until_cue, end - participant.samples)))
        return np.concatenate(blocks), markers

    def _meaning(self, text: str) -> str:
        if self._meanings:
            return self._meanings.get(marker_key(text), text)
        if number := re.fullmatch(r"[a-z/ _]*(\d{1,4})", marker_key(text)):
            index = int(number[1]) - (_FIRST_GDF_CUE if int(number[1]) >= _FIRST_GDF_CUE else 1)
            return self._labels[index] if 0 <= index < len(self._labels) else text
        return text
