"""The session together with its recording: nothing reaches one without reaching the other."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from ..engine.model import Model
from ..engine.session import ClockOffset, Connected, Event, Marked, Session
from ..geometry import Array
from ..io.files.model_file import model_to_bytes
from ..io.lsl.inlet import Inlet
from ..io.xdf import journal
from ..io.xdf.writer import Recorder
from ..signal.eeg.stream import Marker
from ..signal.eeg.stream_choice import StreamListing
from .dependencies import Clock

_RECENT_MARKERS = 2500  # Five seconds of the fastest screen's frames.


class RecordedSession:
    """One participant's one file. `samples` is the count so far, and `entries` the length of the journal."""

    def __init__(self, path: Path | None, clock: Clock, began: journal.Began, samples: int) -> None:
        self.recorder = Recorder(path)
        self.session = Session(samples)
        self.entries = 0
        self.recent_markers: deque[Marker] = deque(maxlen=_RECENT_MARKERS)
        self._clock = clock
        self._eeg_stream = 0
        self._marker_streams: dict[StreamListing, int] = {}
        self._journal(began)

    def apply(self, event: Event) -> None:
        self.session.apply(event)
        self._journal(event)

    def load(self, model: Model) -> None:
        self.session.load(model)
        if self.recorder.status.state == "on":
            self._journal(journal.Loaded(model_to_bytes(model)))

    def connect(self, inlet: Inlet) -> None:
        self._eeg_stream = self.recorder.add_stream(inlet.source, inlet.listing.kind, inlet.listing.source_id)
        self.session.apply(event := Connected(inlet.source))
        self._journal(event, self._eeg_stream)
        self.note_clock_offsets(inlet, [])

    def note_clock_offsets(self, eeg: Inlet | None, markers: Iterable[Inlet]) -> None:
        for inlet in (each for each in markers if each.listing in self._marker_streams):
            self.recorder.clock_offset(self._marker_streams[inlet.listing], self._clock(), inlet.clock_offset)
        if eeg:
            self.recorder.clock_offset(self._eeg_stream, self._clock(), eeg.clock_offset)
            if eeg.clock_offset != self.session.clock_offset:
                self.apply(ClockOffset(eeg.clock_offset))

    def mark(self, marker: Marker) -> None:
        self.apply(Marked(marker))
        self.recent_markers.append(marker)
        self.record(journal.CUES, marker.time, marker.text)

    def record_samples(self, samples: Array, stamps: Array) -> None:
        self.recorder.samples(self._eeg_stream, samples, stamps)

    def record_outside_marker(self, inlet: Inlet, stamp: float, text: str) -> None:
        if inlet.listing not in self._marker_streams:
            self._marker_streams[inlet.listing] = self.recorder.add_text_stream(inlet.listing.name, inlet.listing.kind)
            self.note_clock_offsets(None, [inlet])
        self.recorder.text(self._marker_streams[inlet.listing], stamp, text)

    def record(self, stream: str, time: float, content: object) -> None:
        self.recorder.text(self.recorder.streams[stream], time, content)

    def _journal(self, event: Event | journal.Began | journal.Loaded, stream: int | None = None) -> None:
        self.entries += 1
        self.record(journal.JOURNAL, self._clock(), journal.Entry(self.session.samples, event, stream))
