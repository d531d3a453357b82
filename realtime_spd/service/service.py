"""What the service holds, and the actions that change it. Only the live loop's thread calls these."""

import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..data.errors import UserError
from ..data.messages import Cue, Latency, ServiceState, Status
from ..data.protocol import Protocol
from ..data.settings import Settings, override
from ..data.stream import Marker
from ..io.lsl.library import clock
from ..model import Model
from ..pipeline import check_mode
from ..session import Paused, map_to_model
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS
from .acquisition import Acquisition
from .calibration import Calibration, CalibrationPlan
from .endpoints import Endpoints
from .lsl_output import LslOutput
from .recorded_session import RecordedSession
from .workspace import DEFAULT_PARTICIPANT, Workspace

log = logging.getLogger(__name__)

_LATENCY_DECISIONS = 200
_SLOW_RATE = 0.8
_LIVE_TABLES = ("quality", "adaptation", "commands")


class Service:
    """`overrides` are the settings that the user gave. Those that may change after training apply to every model."""

    def __init__(self, overrides: Mapping[str, Any], model: Model | None) -> None:
        self.settings = settings = override(Settings(), overrides)
        self._overrides = {key: value for key, value in overrides.items() if key in _LIVE_TABLES}
        owner = model.info.participant if model else None
        self.workspace = Workspace(
            Path(settings.service.data_dir), settings.service.participant or owner or DEFAULT_PARTICIPANT
        )
        if model:
            self._prepared(model)
        self.calibration: Calibration | None = None
        self.latencies: deque[float] = deque(maxlen=_LATENCY_DECISIONS)
        self.on_cue: Callable[[Cue], None] = lambda cue: None
        self.lsl_output = LslOutput(settings.service.lsl_out)
        with ExitStack() as undo:
            self.endpoints = Endpoints(settings.service)
            undo.callback(self.endpoints.close)
            record = settings.service.record
            self.recorded = self._new_recording(Path(record) if isinstance(record, str) else None, None)
            undo.pop_all()
        self.acquisition = Acquisition(settings.stream, settings.markers)
        if model:
            self.swap_model(model)

    def close(self) -> None:
        if self.calibration and self.calibration.active:
            self.calibration.cancel()
        self.acquisition.supervisor.stop()
        self.recorded.recorder.close()
        self.endpoints.close()
        self.acquisition.supervisor.join()

    def swap_model(self, model: Model) -> None:
        model = self._prepared(model)
        if self.acquisition.flowing and self.acquisition.eeg:
            map_to_model(self.acquisition.eeg.source, model)
        self.recorded.load(model)
        self.acquisition.supervisor.rate = model.rate
        self.describe_outputs()

    def describe_outputs(self) -> None:
        if self.acquisition.eeg:
            pipeline = self.recorded.session.pipeline
            self.lsl_output.describe(self.acquisition.eeg.listing.name, pipeline.model.classes if pipeline else [])

    def change_participant(self, name: str) -> None:
        """Nothing of the last participant carries over: no model, no adaptation, no file."""
        self._refuse_during_calibration()
        if (workspace := Workspace(self.workspace.root, name)) == self.workspace:
            return
        earlier = self.recorded
        self.recorded = self._new_recording(None, earlier, workspace)
        self.workspace, self.calibration = workspace, None
        earlier.recorder.close(wait=0)
        if self.acquisition.eeg:
            self.recorded.connect(self.acquisition.eeg)
        if self.acquisition.markers:
            self.recorded.connect_markers(self.acquisition.markers)
        self.describe_outputs()

    def start_calibration(self, protocol: Protocol, model_path: Path, follow: bool, force: bool) -> Calibration:
        self._refuse_during_calibration()
        plan = CalibrationPlan(protocol, self.settings, self.workspace.participant, model_path, follow, force)
        self.calibration = Calibration(plan, self.acquisition, self._announce)
        self.set_paused(False)
        self.calibration.advance()
        return self.calibration

    def running_calibration(self) -> Calibration:
        if not self.calibration or not self.calibration.active:
            raise UserError("No calibration is running.")
        return self.calibration

    def set_paused(self, paused: bool) -> None:
        if paused != self.recorded.session.paused:
            self.recorded.apply(Paused(paused))
            if paused and self.calibration:
                self.calibration.interrupt()

    def give_cue(self, text: str) -> None:
        """A marker of our own: stamped on the EEG's clock for decoding, and on LSL's for other programs."""
        self.lsl_output.cue(text, clock())
        self.take_marker(Marker(self.acquisition.signal_time(), text))

    def take_marker(self, marker: Marker) -> None:
        self.recorded.mark(marker)
        if self.calibration:
            self.calibration.add_marker(marker)

    def condition(self) -> tuple[ServiceState, str | None]:
        session = self.recorded.session
        if problem := self.acquisition.problem:
            return "waiting", problem
        if session.paused:
            return "paused", None
        if self.calibration and self.calibration.active:
            return "calibrating", None
        if session.mismatch:
            return "waiting", session.mismatch
        return ("running", None) if session.pipeline else ("idle", "No model is loaded. Calibrate, or load one.")

    def status(self) -> Status:
        state, reason = self.condition()
        session, eeg, markers = self.recorded.session, self.acquisition.eeg, self.acquisition.markers
        pipeline, ordered = session.pipeline, sorted(self.latencies)
        quantiles = [round(1000 * ordered[int(share * len(ordered))], 2) for share in (0.5, 0.99) if ordered]
        return Status(
            time=clock(),
            state=state,
            reason=reason,
            stream=eeg.listing.name if eeg else None,
            markers=markers.listing.name if markers else None,
            participant=self.workspace.participant,
            model=pipeline.model.id if pipeline else None,
            classes=pipeline.model.classes if pipeline else [],
            sample=session.samples,
            adaptation=pipeline.adaptation() if pipeline else None,
            recording=self.recorded.recorder.status,
            latency=Latency(*quantiles) if quantiles and state == "running" else None,
            calibration=self.calibration.status if self.calibration else None,
            notices=self._notices(),
        )

    def _notices(self) -> list[str]:
        session, acquisition, recent = self.recorded.session, self.acquisition, self.acquisition.recent
        notices = [
            session.channel_map.notice if session.channel_map else None,
            session.pipeline.notice if session.pipeline else None,
            acquisition.supervisor.marker_problem,
        ]
        owner = session.pipeline.model.info.participant if session.pipeline else None
        if owner not in (None, DEFAULT_PARTICIPANT, self.workspace.participant):
            notices.append(f"This model was trained on {owner}, not on {self.workspace.participant}.")
        if acquisition.eeg and recent.seconds > 3:
            if recent.arrival_rate < _SLOW_RATE * acquisition.eeg.source.rate:
                notices.append(
                    f"Far fewer samples arrive than the declared {acquisition.eeg.source.rate:g} Hz: "
                    f"about {float(f'{recent.arrival_rate:.1g}'):g} a second."
                )
            if abs(recent.usual_age) > CLOCK_TOLERANCE_SECONDS:
                notices.append("The EEG's timestamps are not on this machine's LSL clock, so latency is unknown.")
            if acquisition.clock_problem():
                notices.append("The markers and the EEG are on different clocks, so cues cannot be placed.")
        return [notice for notice in notices if notice]

    def _prepared(self, model: Model) -> Model:
        settings = override(model.settings, self._overrides)
        check_mode(model, settings.adaptation.mode)
        return model.with_settings(settings)

    def _new_recording(
        self, path: Path | None, earlier: RecordedSession | None, workspace: Workspace | None = None
    ) -> RecordedSession:
        workspace = workspace or self.workspace
        if path is None and self.settings.service.record:
            path = workspace.new_recording()
        recorded = RecordedSession(path, workspace.participant, earlier.session if earlier else None)
        if path:
            log.info("Recording to %s.", path)
        return recorded

    def _refuse_during_calibration(self) -> None:
        if self.calibration and self.calibration.active:
            raise UserError("A calibration is running. Finish or cancel it first.")

    def _announce(self, cue: Cue, marker: str | None) -> None:
        cue.time = clock()
        self.endpoints.feed.send("cue", cue)
        if marker is not None:
            self.give_cue(marker)
        self.on_cue(cue)
