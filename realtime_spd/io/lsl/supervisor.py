"""Keeping the EEG and marker streams connected, without ever making the live loop wait for LSL."""

import threading
from queue import SimpleQueue
from typing import Any

from ...data.errors import UserError
from ...data.stream_choice import StreamListing, choose_eeg, choose_markers
from .inlet import Inlet
from .library import LslError, discover

_REST_SECONDS = 2.0
_STOP_SECONDS = 0.4


class StreamSupervisor:
    """A thread finds and opens streams and leaves them in `new_eeg` and `new_markers`.

    The live loop takes them from there, and says what it needs by setting `needs_eeg`, `name` and `rate`
    and by calling `lost`.
    """

    def __init__(self, name: str | None, markers: str | None) -> None:
        self.name = name
        self.rate: float | None = None
        self.needs_eeg = True
        self.eeg_problem = "Looking for an EEG stream."
        self.marker_problem: str | None = None
        self.new_eeg: SimpleQueue[Inlet] = SimpleQueue()
        self.new_markers: SimpleQueue[Inlet] = SimpleQueue()
        self._marker_name = markers
        self._eeg: StreamListing | None = None
        self._markers: StreamListing | None = None
        self._stop = threading.Event()
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="lsl-supervisor", daemon=True)
        self._thread.start()

    def want_eeg(self, wanted: bool) -> None:
        if wanted and not self.needs_eeg:
            self._wake.set()
        self.needs_eeg = wanted

    def lost(self, listing: StreamListing) -> None:
        """This connection is dead, so even the same outlet may be opened again."""
        if listing == self._eeg:
            self._eeg = None
        if listing == self._markers:
            self._markers = None
        self._wake.set()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def join(self) -> None:
        self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        while not self._stop.is_set():
            self._wake.clear()
            try:
                streams = discover(self._stop)
            except (LslError, UnicodeError) as error:
                streams, self.eeg_problem = {}, f"LSL discovery failed: {error}"
                self._stop.wait(_REST_SECONDS)
            else:
                self._connect(streams)
            if not self.needs_eeg:
                self._wake.wait(_REST_SECONDS)

    def _connect(self, streams: dict[StreamListing, Any]) -> None:
        chosen = None
        if self.needs_eeg and self.new_eeg.empty():
            try:
                chosen = choose_eeg([stream for stream in streams if stream != self._eeg], self.name, self.rate)
            except UserError as error:
                self.eeg_problem = str(error)
        # Markers first: any that are sent before their stream is open never arrive.
        if amplifier := chosen or self._eeg:
            self._connect_markers(streams, amplifier.name)
        if chosen and not self._stop.is_set():
            try:
                inlet = Inlet(chosen, streams[chosen], self._stop)
            except UserError as error:
                self.eeg_problem = str(error)
            else:
                self._eeg = chosen
                self.new_eeg.put(inlet)

    def _connect_markers(self, streams: dict[StreamListing, Any], eeg_name: str) -> None:
        # A frozen outlet raises nothing, but it stops answering discovery, and so makes way for its successor.
        if self._markers in streams or self._stop.is_set():
            return
        try:
            chosen = choose_markers(list(streams), self._marker_name, eeg_name)
            missing = self._marker_name and not chosen
            self.marker_problem = f"No marker stream named {self._marker_name} was found." if missing else None
            if chosen:
                inlet = Inlet(chosen, streams[chosen], self._stop)
                self._markers = chosen
                self.new_markers.put(inlet)
        except UserError as error:
            self.marker_problem = str(error)
