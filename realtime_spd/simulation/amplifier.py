"""Sending a signal over LSL in real time, as an amplifier's driver would."""

import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from ..io.lsl.library import clock
from ..io.lsl.local import LocalInlet
from ..io.lsl.outlets import marker_source, open_outlet
from ..signal.eeg.recording import Recording
from ..signal.eeg.stream import Source
from ..signal.eeg.stream_choice import MARKERS_SUFFIX, SIMULATED_ID_PREFIX
from .actor import Actor
from .faults import Fault, inject

log = logging.getLogger(__name__)

_CHUNK_SECONDS = 0.025
_LINGER_SECONDS = 0.3  # An outlet destroyed straight after a push loses it.


class Amplifier:
    """An EEG stream, and a marker stream named after it. At `speed` 1, timestamps are the LSL clock's.

    `open_stream` makes each of the two, on LSL or within this process.
    """

    def __init__(
        self,
        source: Source,
        name: str,
        stop: threading.Event,
        speed: float = 1.0,
        id_prefix: str = SIMULATED_ID_PREFIX,
        open_stream: Callable[[Source, str, str], Any] = open_outlet,
    ) -> None:
        self._source = msgspec.structs.replace(source, name=name, sample_format="float32")
        self.speed, self._stop = speed, stop
        self._open = lambda source, kind: open_stream(source, kind, f"{id_prefix}-{uuid.uuid4().hex[:8]}")
        self.markers = self._open(marker_source(name + MARKERS_SUFFIX), "Markers")
        self.eeg = self._open(self._source, "EEG")
        self.chunk = max(1, round(_CHUNK_SECONDS * source.rate * max(1.0, speed)))
        self.start = clock()

    def set_power(self, on: bool) -> None:
        """An LSL stream goes, and comes back as a new one. One of this process only falls silent."""
        if not isinstance(self.eeg, LocalInlet):
            self.eeg = (self.eeg or self._open(self._source, "EEG")) if on else None

    def wait_for_listener(self) -> None:
        while self.eeg and not self._stop.is_set() and not self.eeg.wait_for_consumers(0.1):
            pass
        self.markers.wait_for_consumers(1.0)
        self._stop.wait(0.5)  # The listener is still measuring the clock offset.
        self.start = clock()

    def wait_until(self, seconds: float) -> bool:
        """Wait for the moment when this much signal has been sampled. False once told to stop."""
        return not self._stop.wait(max(0.0, self.start + seconds / self.speed - clock()))

    def send(self, samples: np.ndarray, seconds: np.ndarray) -> None:
        if self.eeg and len(seconds):
            self.eeg.push_chunk(samples, (self.start + seconds).tolist())

    def mark(self, text: str, seconds: float) -> None:
        self.markers.push_sample([text], self.start + seconds)


def play(recording: Recording, name: str, speed: float, loop: bool, wait: bool, stop: threading.Event) -> None:
    amplifier = Amplifier(recording.source, name, stop, speed, id_prefix="realtime-spd")
    if wait:
        log.info("Waiting for a program to connect to %s.", name)
        amplifier.wait_for_listener()
        if stop.is_set():
            return
    rate, first = recording.source.rate, recording.times[0]
    seconds = recording.times - first
    block = amplifier.chunk * max(1, round(5 * rate / amplifier.chunk))
    log.info("Playing %s as %s: %.0f s.", recording.source.name, name, seconds[-1])
    elapsed = 0.0
    while True:
        markers = list(reversed(recording.markers))
        for start in range(0, len(seconds), amplifier.chunk):
            if start % block == 0:
                samples = recording.samples[start : min(start + block, len(seconds))]
            times = seconds[start : start + amplifier.chunk]
            if not amplifier.wait_until(elapsed + times[-1]):
                return
            while markers and markers[-1].time - first <= times[-1]:
                marker = markers.pop()
                amplifier.mark(marker.text, elapsed + marker.time - first)
            amplifier.send(samples[start % block :][: amplifier.chunk], elapsed + times)
        elapsed += seconds[-1] + 1 / rate
        if not loop:
            stop.wait(_LINGER_SECONDS)
            return


def simulate(
    actor: Actor,
    amplifier: Amplifier,
    heard: Callable[[], Sequence[tuple[float | None, str]]],
    faults: Callable[[], Sequence[Fault]] = tuple,
    duration: float = np.inf,
) -> None:
    """Send the actor's signal and its own cues.

    Before each chunk, `heard` gives other programs' markers with their times, and `faults` those that are in force.
    """
    source, rng = actor.participant.source, np.random.default_rng(0)
    while actor.now < duration and amplifier.wait_until(actor.now + actor.marker_wait):
        for time, text in heard():
            # Only in real time does the clock say where in the signal a marker belongs.
            timely = time is not None and amplifier.speed == 1 and abs(time - amplifier.start - actor.now) < 1
            actor.hear(text, time - amplifier.start if time and timely else None)
        spoiling = faults()
        times = (actor.participant.samples + np.arange(amplifier.chunk)) / source.rate
        samples, cues = actor.generate(amplifier.chunk)
        delivered = inject(spoiling, samples, times, rng)
        for cue in cues:
            amplifier.mark(cue.text, cue.time)
        if not amplifier.wait_until(times[-1]):
            break
        amplifier.set_power(not any(fault.kind == "restart" and fault.active(times[-1:])[0] for fault in spoiling))
        amplifier.send(samples[delivered], times[delivered])
