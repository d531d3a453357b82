"""The session together with its recording: nothing reaches one without reaching the other."""

from pathlib import Path

from ..data.stream import Marker
from ..geometry import Array
from ..io.files.model_file import model_to_bytes
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import clock
from ..io.xdf import journal
from ..io.xdf.writer import Recorder
from ..model import Model
from ..session import ClockOffset, Connected, Event, Marked, Paused, Session


class RecordedSession:
    """`earlier` hands on its counts, so that numbering goes on across a change of participant."""

    def __init__(self, path: Path | None, participant: str, earlier: Session | None = None) -> None:
        self.recorder = Recorder(path)
        self.session = Session(earlier.samples, earlier.decisions) if earlier else Session()
        self._streams: dict[str, int] = {}
        self._journal(journal.Began(self.session.decisions, participant))
        if earlier and earlier.paused:
            self.apply(Paused(True))

    def apply(self, event: Event) -> None:
        self.session.apply(event)
        self._journal(event)

    def load(self, model: Model) -> None:
        self.session.load(model)
        if self.recorder.status.state == "on":
            self._journal(journal.Loaded(model_to_bytes(model)))

    def connect(self, inlet: Inlet) -> None:
        self._streams["eeg"] = self.recorder.add_stream(inlet.source, inlet.listing.kind, inlet.listing.source_id)
        self.session.apply(event := Connected(inlet.source))
        self._journal(event, self._streams["eeg"])
        self.note_clock_offsets(inlet, None)

    def connect_markers(self, inlet: Inlet) -> None:
        self._streams["markers"] = self.recorder.add_text_stream(inlet.listing.name, inlet.listing.kind)
        self.note_clock_offsets(None, inlet)

    def note_clock_offsets(self, eeg: Inlet | None, markers: Inlet | None) -> None:
        for role, inlet in (("eeg", eeg), ("markers", markers)):
            if inlet:
                self.recorder.clock_offset(self._streams[role], clock(), inlet.clock_offset)
        if eeg and eeg.clock_offset != self.session.clock_offset:
            self.apply(ClockOffset(eeg.clock_offset))

    def mark(self, marker: Marker) -> None:
        self.apply(Marked(marker))
        self.record(journal.CUES, marker.time, marker.text)

    def record_samples(self, samples: Array, stamps: Array) -> None:
        self.recorder.samples(self._streams["eeg"], samples, stamps)

    def record_outside_marker(self, stamp: float, text: str) -> None:
        self.recorder.text(self._streams["markers"], stamp, text)

    def record(self, stream: str, time: float, content: object) -> None:
        self.recorder.text(self.recorder.streams[stream], time, content)

    def _journal(self, event: Event | journal.Began | journal.Loaded, stream: int | None = None) -> None:
        self.record(journal.JOURNAL, clock(), journal.Entry(self.session.samples, event, stream))
