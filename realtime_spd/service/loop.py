"""The live loop: pull, decide, publish; then record, adapt and answer requests."""

import logging
import math
from typing import Self

from ..data.errors import UserError
from ..data.stream import Marker
from ..geometry import Array
from ..io.lsl.library import clock
from ..io.xdf import journal
from ..session import Interrupted
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS
from .acquisition import PULL_SECONDS
from .control import Controller
from .monitor import MonitorView
from .service import Service

log = logging.getLogger(__name__)

_STALE_SECONDS = 1.0
_TICK_SECONDS = 0.25
_TICKS_PER_STATUS = 3
_TICKS_PER_CLOCK_OFFSET = 20
_IDLE_PULL_SECONDS = 0.025


class LiveLoop:
    """The only thread that touches the pipeline."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._acquisition = service.acquisition
        self._feed = service.endpoints.feed
        self._controller = Controller(service)
        self._monitor = MonitorView()
        self._ticks = 0
        self._next_tick = 0.0
        self._published: tuple[object, ...] = ()
        self._recorded: tuple[object, ...] = ()
        self._logged: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._controller.close()

    def turn(self) -> None:
        """Blocks until a hop of samples has come, or for a tenth of a second."""
        self._take_connections()
        self._take_samples()
        self._take_markers()
        self._controller.serve()
        self._advance_calibration()
        self._report()

    def _take_connections(self) -> None:
        service, recorded = self._service, self._service.recorded
        calibrating = bool(service.calibration and service.calibration.active)
        if markers := self._acquisition.take_new_markers():
            recorded.connect_markers(markers)
        if eeg := self._acquisition.take_new_eeg(replace=bool(recorded.session.mismatch) and not calibrating):
            recorded.connect(eeg)
            service.describe_outputs()
            supervisor = self._acquisition.supervisor
            if supervisor.name is None and not recorded.session.mismatch:
                # If this amplifier dies, the next one found could be on someone else's head.
                supervisor.name = eeg.listing.name

    def _take_samples(self) -> None:
        service, eeg = self._service, self._acquisition.eeg
        if eeg is None:
            service.endpoints.wait_for_request(PULL_SECONDS / 2)
            return
        session = service.recorded.session
        decoding = session.pipeline and session.channel_map and not session.paused
        # Waking once a hop keeps the cost the same for drivers that push one sample at a time.
        wanted = (
            session.pipeline.samples_needed
            if session.pipeline and decoding
            else math.ceil(_IDLE_PULL_SECONDS * eeg.source.rate)
        )
        was_flowing = self._acquisition.flowing
        if pulled := self._acquisition.pull(wanted):
            self._decode(*pulled)
            if service.calibration and service.calibration.active and not session.paused:
                service.calibration.add_samples(eeg.source, pulled[0], pulled[1] + session.clock_offset)
        elif was_flowing and not self._acquisition.flowing:
            service.recorded.apply(Interrupted())
            if service.calibration:
                service.calibration.interrupt()

    def _decode(self, samples: Array, stamps: Array) -> None:
        service, recorded = self._service, self._service.recorded
        decisions, commands = recorded.session.push(samples, stamps)
        bodies = [self._feed.send("decision", decision) for decision in decisions]
        now, usual_age = clock(), self._acquisition.recent.usual_age
        calibrating = service.calibration and service.calibration.active
        for command in commands:
            if not calibrating and now - command.time - usual_age < _STALE_SECONDS:
                recorded.record(journal.COMMANDS, command.time, self._feed.send("command", command))
                service.lsl_output.command(command)
        recorded.record_samples(samples, stamps)
        for decision, body in zip(decisions, bodies, strict=True):
            service.lsl_output.decision(decision)
            recorded.record(journal.DECISIONS, decision.time, body)
            if abs(usual_age) < CLOCK_TOLERANCE_SECONDS:
                service.latencies.append(now - decision.time)
        if recorded.session.pipeline:
            recorded.session.pipeline.catch_up()

    def _take_markers(self) -> None:
        service, inlet = self._service, self._acquisition.markers
        for stamp, text in self._acquisition.pull_markers():
            service.recorded.record_outside_marker(stamp, text)
            # While a protocol runs, its own cues are the truth.
            if inlet and math.isfinite(stamp) and not (service.calibration and service.calibration.gives_cues):
                service.take_marker(Marker(stamp + inlet.clock_offset, text))

    def _advance_calibration(self) -> None:
        calibration = self._service.calibration
        if calibration and calibration.active and (model := calibration.advance()):
            try:
                self._service.swap_model(model)
            except UserError as error:
                calibration.fail(f"The new model was saved, but cannot be used. {error}")

    def _report(self) -> None:
        """Publish the status on every change and on a beat; do the other slow work on that beat too."""
        service, now = self._service, clock()
        ticked = now >= self._next_tick
        if ticked:
            self._ticks += 1
            self._next_tick = now + _TICK_SECONDS
            self._tick(now)
        pipeline = service.recorded.session.pipeline
        essence = (
            service.condition(),
            pipeline and (pipeline.model.id, pipeline.mode, pipeline.notice),
            service.recorded.recorder.status,
            service.calibration and service.calibration.status,
            service.workspace.participant,
            self._acquisition.markers is None,
        )
        if essence == self._published and not (ticked and self._ticks % _TICKS_PER_STATUS == 0):
            return
        status = service.status()
        body = self._feed.send("status", status)
        self._published = essence
        if (essence, status.notices) != self._recorded:
            self._recorded = (essence, status.notices)
            service.recorded.record(journal.STATUS, now, body)
            lines = [f"State: {status.state}. {status.reason or ''}".strip(), *status.notices]
            for line in (line for line in lines if line not in self._logged):
                log.info("%s", line)
            self._logged = set(lines)

    def _tick(self, now: float) -> None:
        acquisition, recorded = self._acquisition, self._service.recorded
        if acquisition.recent.seconds and self._ticks % 2 == 0:
            acquisition.recent.tick()
        if self._ticks % _TICKS_PER_CLOCK_OFFSET == 0:
            for inlet in filter(None, (acquisition.eeg, acquisition.markers)):
                inlet.update_clock_offset()
            recorded.note_clock_offsets(acquisition.eeg, acquisition.markers)
        if self._feed.is_wanted("monitor"):
            self._feed.send("monitor", self._monitor.message(now, acquisition, recorded.session.pipeline))
