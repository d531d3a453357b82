"""Sending a signal over LSL in real time, as an amplifier's driver would."""

import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing

import msgspec
import numpy as np

from ..io.lsl.library import clock
from ..io.lsl.outlets import open_marker_outlet, open_outlet
from ..signal.eeg.recording import Recording
from ..signal.eeg.stream import Marker, Source
from ..signal.eeg.stream_choice import MARKERS_SUFFIX
from .actor import Actor
from .faults import Fault, inject
from .listener import CueListener

log = logging.getLogger(__name__)

_CHUNK_SECONDS = 0.025
_LINGER_SECONDS = 0.3  # An outlet destroyed straight after a push loses it.


class Amplifier:
    """An EEG outlet, and a marker outlet named after it. At `speed` 1, timestamps are the LSL clock's."""

    def __init__(self, source: Source, name: str, speed: float, stop: threading.Event) -> None:
        self._source = msgspec.structs.replace(source, name=name, sample_format="float32")
        self._speed, self._stop = speed, stop
        self._markers = open_marker_outlet(name + MARKERS_SUFFIX, f"realtime-spd-{uuid.uuid4().hex[:8]}")
        self._outlet = None
        self.set_power(True)
        self.chunk = max(1, round(_CHUNK_SECONDS * source.rate * max(1.0, speed)))
        self.start = clock()

    def set_power(self, on: bool) -> None:
        if not on:
            self._outlet = None
        elif self._outlet is None:
            self._outlet = open_outlet(self._source, "EEG", f"realtime-spd-{uuid.uuid4().hex[:8]}")

    def wait_for_listener(self) -> None:
        while self._outlet and not self._stop.is_set() and not self._outlet.wait_for_consumers(0.1):
            pass
        self._markers.wait_for_consumers(1.0)
        self._stop.wait(0.5)  # The listener is still measuring the clock offset.
        self.start = clock()

    def wait_until(self, seconds: float) -> bool:
        """Wait for the moment when this much signal has been sampled. False once told to stop."""
        return not self._stop.wait(max(0.0, self.start + seconds / self._speed - clock()))

    def send(self, samples: np.ndarray, seconds: np.ndarray) -> None:
        if self._outlet and len(seconds):
            self._outlet.push_chunk(samples, (self.start + seconds).tolist())

    def mark(self, text: str, seconds: float) -> None:
        self._markers.push_sample([text], self.start + seconds)


def play(recording: Recording, name: str, speed: float, loop: bool, wait: bool, stop: threading.Event) -> None:
    amplifier = Amplifier(recording.source, name, speed, stop)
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
    name: str,
    stop: threading.Event,
    faults: Callable[[], Sequence[Fault]] = tuple,
    speed: float = 1.0,
    duration: float = np.inf,
    on_cue: Callable[[Marker], None] = lambda marker: None,
) -> None:
    """Send the actor's signal and its own cues. `faults` is asked before each chunk for those that are in force."""
    source = actor.participant.source
    amplifier = Amplifier(source, name, speed, stop)
    log.info("Sending simulated EEG as %s, at %g Hz.", name, source.rate)
    rng = np.random.default_rng(0)
    with closing(CueListener(name)) as listener:
        while actor.now < duration and amplifier.wait_until(actor.now + actor.marker_wait):
            for time, text in listener.heard():
                # Only in real time does the clock say where in the signal a marker belongs.
                timely = time is not None and speed == 1 and abs(time - amplifier.start - actor.now) < 1
                actor.hear(text, time - amplifier.start if time and timely else None)
            spoiling = faults()
            times = (actor.participant.samples + np.arange(amplifier.chunk)) / source.rate
            samples, cues = actor.generate(amplifier.chunk)
            delivered = inject(spoiling, samples, times, rng)
            for cue in cues:
                amplifier.mark(cue.text, cue.time)
                on_cue(Marker(amplifier.start + cue.time, cue.text, cue.duration))
            if not amplifier.wait_until(times[-1]):
                break
            amplifier.set_power(not any(fault.kind == "restart" and fault.active(times[-1:])[0] for fault in spoiling))
            amplifier.send(samples[delivered], times[delivered])
