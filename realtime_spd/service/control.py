"""Answering control requests: each becomes one call on the service or on one of its parts."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..engine.model import Model
from ..errors import UserError
from ..interface import requests
from ..interface.feed import DisplayStatus, Status
from ..interface.settings import override
from ..io.files.model_file import save_model
from ..io.files.writing import require_writable, write_atomically
from ..io.xdf import journal
from .calibration.plan import Options
from .calibration.protocol import Protocol
from .calibration.protocols import named_protocol, protocol_names
from .dependencies import Dependencies, Envelope, PlayerControls
from .memory import earlier_uncalibrated, with_earlier_learning
from .models import StoredModel
from .offers import Targets, paradigm_offers
from .service import Service
from .workspace import Workspace, report_of

_MOST_REQUESTS_PER_TURN = 16
_MOST_MARKERS_PER_TURN = 512
_MOST_WAITING = 16
_ONLY_ASK = (
    requests.Status,
    requests.List,
    requests.Paradigms,
    requests.Traces,
    requests.Learning,
    requests.Clock,
    requests.Display,
)

Reply = dict[str, Any]


@dataclass(frozen=True)
class _Later:
    """`work` touches the disk, so it runs in a thread; `finish` takes its result in the live loop."""

    work: Callable[[], Any]
    finish: Callable[[Any], Reply] = dict


class Controller:
    def __init__(
        self, world: Dependencies, service: Service, status: Callable[[], Status], read_model: Callable[[Path], Model]
    ) -> None:
        self._world, self._service, self._status, self._read_model = world, service, status, read_model
        self._visit, self._models, self._calibrations = service.visit, service.models, service.calibrations
        self._waiting: list[tuple[Envelope, requests.Request, Future[Any], _Later]] = []

    def serve(self) -> None:
        """Answer what can be answered now, and never so much that decoding would wait."""
        while self._waiting and self._waiting[0][2].done():
            envelope, request, future, later = self._waiting.pop(0)
            self._answer(envelope, request, lambda: later.finish(future.result()))  # noqa: B023
        others = markers = 0
        while others < _MOST_REQUESTS_PER_TURN and markers < _MOST_MARKERS_PER_TURN:
            if (incoming := self._world.control.next_request()) is None:
                return
            envelope, frame = incoming
            try:
                request = requests.parse_request(frame)
            except UserError as error:
                self._world.control.reply(envelope, {"ok": False, "error": str(error)})
                others += 1
                continue
            self._answer(envelope, request, lambda: self._handle(request))  # noqa: B023
            # Markers are cheap and may come with every frame, so they have their own, larger allowance.
            count = len(request.markers) if isinstance(request, requests.Marks) else isinstance(request, requests.Mark)
            others, markers = others + (not count), markers + count

    def _answer(self, envelope: Envelope, request: requests.Request, act: Callable[[], Reply | _Later]) -> None:
        try:
            result = act()
            if isinstance(result, _Later):
                if len(self._waiting) >= _MOST_WAITING:
                    raise UserError("Too many requests are waiting for the disk. Try again.")
                self._waiting.append((envelope, request, self._world.disk.submit(result.work), result))
                return
            reply = {"ok": True, **result}
        except (UserError, OSError) as error:
            reply = {"ok": False, "error": str(error)}
        self._world.control.reply(envelope, reply)
        # The recording has the markers that were taken already, in its journal and among its cues.
        if not isinstance(request, _ONLY_ASK) and not (isinstance(request, requests.Marks) and reply["ok"]):
            self._visit.recorded.record(journal.CONTROL, self._world.clock(), {"request": request, "reply": reply})

    def _handle(self, request: requests.Request) -> Reply | _Later:
        service, workspace = self._service, self._visit.workspace
        match request:
            case requests.Status():
                return msgspec.to_builtins(self._status())
            case requests.List():
                return _Later(lambda: _contents(workspace))
            case requests.Paradigms(refresh_hz):
                targets = partial(self._offered_targets, workspace, refresh_hz, service.suited_targets(refresh_hz))
                return _Later(lambda: {"paradigms": paradigm_offers(service.channels, workspace, targets)})
            case requests.Traces():
                return _Later(service.traces())
            case requests.Learning():
                return {"points": service.path.points}
            case requests.Clock():
                return {"time": self._world.clock()}
            case requests.Display():
                report = DisplayStatus(request.refresh_hz, request.dropped_share, request.stimulating)
                service.screen.hear(request.page, report)
            case requests.Mark(marker, time):
                service.mark([(str(marker), time)])
            case requests.Marks(markers):
                service.mark([(str(each.marker), each.time) for each in markers])
            case requests.Participant(name, resume):
                service.change_participant(name)
                if resume and (self._visit.workspace != workspace or not self._models.in_use):
                    return self._load_later(lambda own: service.last_model(own, self._read_model), checked=False)
            case requests.Amplifier():
                return {"stream": service.take_other_amplifier()}
            case requests.Simulate():
                service.simulate()
            case requests.Calibrate():
                return self._calibrate(request, Workspace(workspace.root, request.participant or workspace.participant))
            case requests.Start(own_stimulus):
                self._calibrations.let_begin(own_stimulus)
            case requests.Keep():
                self._calibrations.close_question()
            case requests.Finish():
                self._calibrations.finish()
            case requests.Cancel():
                self._calibrations.cancel()
            case requests.Recover(discard=True):
                self._calibrations.discard(request.recording)
            case requests.Recover():
                service.recover(request.recording)
            case requests.Load(stored):
                return self._load_later(lambda own: self._read(own, stored))
            case requests.Flicker(targets):
                choose, read = service.suited_targets(), self._read_model
                return self._load_later(
                    lambda own: with_earlier_learning(
                        service.uncalibrated(targets or choose()), own, service.memory.reader(read, own)
                    )
                )
            case requests.Save(name):
                return self._save(workspace, name)
            case requests.Adapt(mode):
                self._models.adapt(mode)
            case requests.Reset():
                service.reset()
            case requests.Pause() | requests.Resume():
                self._visit.set_paused(isinstance(request, requests.Pause))
            case requests.Intend(label):
                self._player().intend(label)
            case requests.Player(skill, fault, on):
                player = self._player()
                if fault is not None:
                    player.set_fault(fault, on)
                if skill is not None:
                    player.set_skill(skill)
        return {}

    def _player(self) -> PlayerControls:
        if self._world.player is None:
            raise UserError("This service has no simulated player. Start one that has with `realtime-spd sandbox`.")
        return self._world.player

    def _offered_targets(self, workspace: Workspace, refresh_hz: float, choose: Callable[[], Targets]) -> Targets:
        """The user's own, or those that were learned with before if this screen can draw them, or else new ones."""
        earlier = earlier_uncalibrated(workspace, self._service.memory.reader(self._read_model, workspace))
        known = earlier.model.settings.targets if earlier else {}
        drawable = not refresh_hz or all(2 * hertz < refresh_hz for hertz in known.values())
        return self._service.changes.get("targets") or (known if drawable else {}) or choose()

    def _read(self, workspace: Workspace, name: str) -> StoredModel:
        return StoredModel(self._read_model(path := workspace.existing_model(name)), path)

    def _load_later(self, find: Callable[[Workspace], StoredModel | None], checked: bool = True) -> _Later:
        workspace = self._visit.workspace

        def load(stored: StoredModel | None) -> Reply:
            if workspace != self._visit.workspace:
                raise UserError("The participant changed while the model was being read.")
            if stored:
                self._service.load(stored, checked)
            return {"model": stored and stored.model.id}

        self._service.memory.save()  # The file that is asked for may be the one that is being learned into.
        return _Later(lambda: find(workspace), load)

    def _save(self, workspace: Workspace, name: str | None) -> _Later:
        model, in_use = self._models.pipeline().adapted_model(), self._models.in_use
        model = self._service.memory.signed(model, workspace)

        def write() -> Path:
            save_model(model, path := workspace.new_model(name))
            if in_use and in_use.path and (report := report_of(in_use.path)).is_file():
                # The saved model carries the same verdict, so the same report explains it.
                with suppress(UserError, OSError):
                    write_atomically(report_of(path), report.read_bytes())
            return path

        def rename(path: Path) -> Reply:
            if self._models.in_use is in_use:
                self._models.saved_as(path)
            return {"name": path.stem, "model": model.id}

        return _Later(write, rename)

    def _calibrate(self, request: requests.Calibrate, workspace: Workspace) -> _Later:
        options = Options(request.follow, request.force, request.wait, request.keep_better, request.needs_screen)
        current, changes = self._visit.workspace, self._service.changes
        in_use = self._models.in_use

        def prepare() -> tuple[Protocol, Path, StoredModel | None]:
            start = self._read(workspace, request.start_from) if request.start_from else None
            like = start or in_use
            protocol = named_protocol(workspace, request.protocol, changes, like.model if like else None)
            protocol = override(protocol, {"targets": request.targets or None})
            protocol, path = protocol.with_trials(request.trials), workspace.new_model(request.name)
            require_writable(path.parent)
            return protocol, path, start

        def begin(prepared: tuple[Protocol, Path, StoredModel | None]) -> Reply:
            protocol, path, start = prepared
            if current != self._visit.workspace:
                raise UserError("The participant changed while the protocol was being read.")
            if problem := self._service.signal_problem:
                raise UserError(f"There is no signal to calibrate on. {problem}")
            progress = self._service.calibrate(workspace.participant, protocol, path, options, start)
            if progress.status.error:
                raise UserError(progress.status.error)
            return {"name": path.stem, "trials": progress.status.total}

        return _Later(prepare, begin)


def _contents(workspace: Workspace) -> Reply:
    return {
        "participant": workspace.participant,
        "folder": str(workspace.folder.resolve()),
        "participants": workspace.participants(),
        "protocols": protocol_names(workspace),
        "models": workspace.models(),
        "shared": workspace.shared_models(),
        "reports": workspace.reports(),
    }
