"""Answering control requests."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ..data import requests
from ..data.errors import UserError
from ..data.protocol import Protocol
from ..data.settings import override
from ..io.files.model_file import load_model, save_model
from ..io.lsl.library import clock
from ..io.xdf import journal
from ..model import Model
from ..pipeline import LivePipeline, check_mode
from ..session import Adapting, Reset
from .endpoints import Envelope
from .service import Service
from .workspace import Workspace

_MOST_REQUESTS_PER_TURN = 8
_MOST_WAITING = 16

Reply = dict[str, Any]


@dataclass(frozen=True)
class _Later:
    """`work` touches the disk, so it runs in a thread; `finish` takes its result in the live loop."""

    work: Callable[[], Any]
    finish: Callable[[Any], Reply] = dict


class Controller:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._disk = ThreadPoolExecutor(1, "disk")
        self._waiting: list[tuple[Envelope, requests.Request, Future[Any], _Later]] = []

    def serve(self) -> None:
        """Answer what can be answered now, and never so much that decoding would wait."""
        while self._waiting and self._waiting[0][2].done():
            envelope, request, future, later = self._waiting.pop(0)
            self._answer(envelope, request, lambda: later.finish(future.result()))  # noqa: B023
        for _ in range(_MOST_REQUESTS_PER_TURN):
            if (incoming := self._service.endpoints.next_request()) is None:
                return
            envelope, frame = incoming
            try:
                request = requests.parse_request(frame)
            except UserError as error:
                self._service.endpoints.reply(envelope, {"ok": False, "error": str(error)})
            else:
                self._answer(envelope, request, lambda: self._handle(request))  # noqa: B023

    def close(self) -> None:
        self._disk.shutdown(wait=False, cancel_futures=True)

    def _answer(self, envelope: Envelope, request: requests.Request, act: Callable[[], Reply | _Later]) -> None:
        try:
            result = act()
            if isinstance(result, _Later):
                if len(self._waiting) >= _MOST_WAITING:
                    raise UserError("Too many requests are waiting for the disk. Try again.")
                self._waiting.append((envelope, request, self._disk.submit(result.work), result))
                return
            reply = {"ok": True, **result}
        except (UserError, OSError) as error:
            reply = {"ok": False, "error": str(error)}
        self._service.endpoints.reply(envelope, reply)
        if not isinstance(request, requests.Status | requests.List):
            self._service.recorded.record(journal.CONTROL, clock(), {"request": request, "reply": reply})

    def _handle(self, request: requests.Request) -> Reply | _Later:
        service, workspace = self._service, self._service.workspace
        match request:
            case requests.Status():
                return msgspec.to_builtins(service.status())
            case requests.List():
                kinds = (workspace.participants, workspace.protocols, workspace.models)
                return _Later(lambda: {kind.__name__: kind() for kind in kinds})
            case requests.Mark(marker):
                if service.calibration and service.calibration.gives_cues:
                    raise UserError("This calibration gives its own cues. Start one with follow=true to give yours.")
                service.give_cue(str(marker))
            case requests.Participant(name):
                service.change_participant(name)
            case requests.Calibrate():
                return self._calibrate(request)
            case requests.Finish():
                service.running_calibration().finish()
            case requests.Cancel():
                service.running_calibration().cancel()
            case requests.Load(stored):
                return _Later(
                    lambda: load_model(workspace.existing_model(stored)), lambda model: self._load(model, workspace)
                )
            case requests.Save(name):
                model = self._pipeline().adapted_model()
                return _Later(lambda: _save(model, workspace, name))
            case requests.Adapt(mode):
                check_mode(self._pipeline().model, mode)
                service.recorded.apply(Adapting(mode))
            case requests.Reset():
                self._pipeline()
                service.recorded.apply(Reset())
            case requests.Pause() | requests.Resume():
                service.set_paused(isinstance(request, requests.Pause))
        return {}

    def _pipeline(self) -> LivePipeline:
        if (pipeline := self._service.recorded.session.pipeline) is None:
            raise UserError("No model is loaded. Calibrate, or load one.")
        return pipeline

    def _load(self, model: Model, workspace: Workspace) -> Reply:
        if workspace != self._service.workspace:
            raise UserError("The participant changed while the model was being read.")
        self._service.swap_model(model)
        return {"model": model.id}

    def _calibrate(self, request: requests.Calibrate) -> _Later:
        service = self._service
        workspace = Workspace(service.workspace.root, request.participant or service.workspace.participant)

        def prepare() -> tuple[Protocol, Any]:
            protocol = override(workspace.protocol(request.protocol), {"trials": request.trials})
            return protocol, workspace.new_model(request.name)

        def start(prepared: tuple[Protocol, Any]) -> Reply:
            protocol, path = prepared
            if problem := service.acquisition.problem:
                raise UserError(f"There is no signal to calibrate on. {problem}")
            service.change_participant(workspace.participant)
            calibration = service.start_calibration(protocol, path, request.follow, request.force)
            if calibration.status.error:
                raise UserError(calibration.status.error)
            return {"name": path.stem, "trials": protocol.total}

        return _Later(prepare, start)


def _save(model: Model, workspace: Workspace, name: str | None) -> Reply:
    model = replace(model, info=msgspec.structs.replace(model.info, participant=workspace.participant))
    save_model(model, path := workspace.new_model(name))
    return {"name": path.stem, "model": model.id}
