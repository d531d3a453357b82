"""The live loop: the order in which things happen, turn after turn."""

import math

from ..engine.session import Interrupted
from ..signal.eeg.stream import Marker
from .acquisition import PULL_SECONDS, Acquisition
from .config import Config
from .control import Controller
from .dependencies import Dependencies
from .reporting import Reporter
from .service import Service
from .stored import StoredModel

_CLOCK_OFFSET_SECONDS = 5.0
_IDLE_PULL_SECONDS = 0.025
_MOST_CLOSING_PULLS = 1000
_CLOSING_DECODE_SECONDS = 0.3


class LiveLoop:
    """The only thread that touches the pipeline. It moves inputs to the `service`, and decides nothing itself."""

    def __init__(self, world: Dependencies, config: Config, model: StoredModel | None) -> None:
        self._world = world
        self._acquisition = acquisition = Acquisition(world.streams, world.clock, config.settings)
        self.service = Service(world, acquisition, config, model)
        self._reporter = Reporter(world, acquisition, self.service)
        self._controller = Controller(world, acquisition, self.service, self._reporter.status)
        self._next_clock_offset = world.clock() + _CLOCK_OFFSET_SECONDS

    def turn(self) -> None:
        """Blocks until a hop of samples has come, or for a tenth of a second."""
        if eeg := self._acquisition.take_new_eeg(fits=self.service.amplifier_fits):
            self.service.connect(eeg)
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
            self.service.visit.recorded.apply(Interrupted())

    def _take_markers(self) -> None:
        service, age = self.service, self._acquisition.signal_clock.usual_age
        for inlet, stamp, text, counts in self._acquisition.markers.pull(age, service.is_cue, service.task):
            service.visit.recorded.record_outside_marker(inlet, stamp, text)
            if counts and math.isfinite(stamp):
                service.take_marker(Marker(stamp + inlet.clock_offset, text))

    def _measure_clocks(self) -> None:
        if (now := self._world.clock()) >= self._next_clock_offset:
            self._next_clock_offset = now + _CLOCK_OFFSET_SECONDS
            eeg, markers = self._acquisition.eeg, [stream.inlet for stream in self._acquisition.markers.open]
            for inlet in filter(None, (eeg, *markers)):
                inlet.update_clock_offset()
            self.service.visit.recorded.note_clock_offsets(eeg, markers)
