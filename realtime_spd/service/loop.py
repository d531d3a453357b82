"""The live loop: the order in which things happen, turn after turn."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..engine.model import Model
from ..engine.registry import settings_from
from ..interface.feed import Cue, Score
from ..io.files.model_file import load_model
from ..signal.eeg.stream import Marker
from .acquisition import PULL_SECONDS, Acquisition
from .control import Controller
from .dependencies import Dependencies
from .models import StoredModel
from .reporting import Reporter
from .service import Service

_CLOCK_OFFSET_SECONDS = 5.0
_IDLE_PULL_SECONDS = 0.025
_MOST_CLOSING_PULLS = 1000
_CLOSING_DECODE_SECONDS = 0.3


class LiveLoop:
    """The only thread that touches the pipeline. It moves inputs to the `service`, and decides nothing itself.

    With `resume` and no `model`, a named participant goes on with their last one.
    """

    def __init__(
        self,
        world: Dependencies,
        changes: Mapping[str, Any],
        model: StoredModel | None,
        on_message: Callable[[Cue | Score], None] = lambda message: None,
        read_model: Callable[[Path], Model] = load_model,
        resume: bool = True,
    ) -> None:
        settings = settings_from(changes)
        self._world = world
        self._acquisition = acquisition = Acquisition(world.streams, world.clock, settings.markers)
        self.service = Service(world, acquisition, changes, settings, model, on_message, read_model if resume else None)
        self._reporter = Reporter(world, acquisition, self.service)
        self._controller = Controller(world, self.service, self._reporter.status, read_model)
        self._next_clock_offset = world.clock() + _CLOCK_OFFSET_SECONDS

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            self.turn()

    def turn(self) -> None:
        """Blocks until a hop of samples has come, or for a tenth of a second."""
        self._take_connections()
        self._take_samples()
        self._take_markers()
        self._controller.serve()
        self.service.step()
        self._reporter.report()
        self._measure_clocks()

    def close(self) -> None:
        """What has arrived but was not yet read still goes into the recording. A long backlog is not decoded."""
        deadline = self._world.clock() + _CLOSING_DECODE_SECONDS
        for _ in range(_MOST_CLOSING_PULLS):
            if not ((eeg := self._acquisition.eeg) and (pulled := self._acquisition.pull(1, timeout=0.0))):
                break
            if self._acquisition.is_overloaded or self._world.clock() > deadline:
                self.service.visit.set_paused(True)
            self.service.push(eeg, *pulled)
        self._take_markers()
        self.service.close()
        if eeg := self._acquisition.eeg:
            eeg.close()

    def _take_connections(self) -> None:
        for inlet in self._acquisition.markers.take_new():
            self.service.connect_markers(inlet)
        if eeg := self._acquisition.take_new_eeg(fits=self.service.amplifier_fits):
            self.service.connect(eeg)

    def _take_samples(self) -> None:
        if (eeg := self._acquisition.eeg) is None:
            self._world.control.wait_for_request(PULL_SECONDS / 2)
            return
        was_flowing = self._acquisition.flowing
        # Waking once a hop keeps the cost the same for drivers that push one sample at a time.
        wanted = self.service.samples_needed or math.ceil(_IDLE_PULL_SECONDS * eeg.source.rate)
        if pulled := self._acquisition.pull(wanted):
            self.service.push(eeg, *pulled)
        elif was_flowing and not self._acquisition.flowing:
            self.service.interrupt()

    def _take_markers(self) -> None:
        markers, eeg = self._acquisition.markers, self._acquisition.eeg
        amplifier = eeg.listing if eeg else None
        for stream, stamp, text in markers.pull(self._acquisition.signal_clock.usual_age):
            self.service.record_marker(stream.inlet, stamp, text)
            if math.isfinite(stamp) and markers.counts(stream, text, self.service.is_cue, amplifier):
                self.service.take_marker(Marker(stamp + stream.inlet.clock_offset, text))

    def _measure_clocks(self) -> None:
        if (now := self._world.clock()) >= self._next_clock_offset:
            self._next_clock_offset = now + _CLOCK_OFFSET_SECONDS
            eeg, markers = self._acquisition.eeg, [stream.inlet for stream in self._acquisition.markers.open]
            for inlet in filter(None, (eeg, *markers)):
                inlet.update_clock_offset()
            self.service.note_clock_offsets(eeg, markers)
