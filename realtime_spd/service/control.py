"""Answering control requests: each becomes one call on the service or on one of its parts."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..errors import UserError, listing
from ..interface import requests
from ..interface.feed import DisplayStatus, Status
from ..interface.settings import override
from ..io.files.model_file import save_model
from ..io.files.writing import require_writable, write_atomically
from ..io.xdf import journal
from ..simulation.player import SimulatedPlayer
from .acquisition import Acquisition
from .calibration.plan import START_WORDS, Options
from .calibration.protocol import Protocol
from .calibration.protocols import named_protocol, protocol_names
from .dependencies import Dependencies
from .endpoints import Envelope
from .offers import Targets, paradigm_offers
from .service import Service
from .stored import Resumed, StoredModel, earlier_uncalibrated, read_stored
from .workspace import Workspace, report_of

_MOST_REQUESTS_PER_TURN = 16
_MOST_MARKERS_PER_TURN = 512
_MOST_WAITING = 16
_ONLY_ASK = (
    requests.Status,
    requests.List,
    requests.Paradigms,
    requests.Traces,
    requests.Channels,
    requests.Samples,
    requests.Commands,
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
        self, world: Dependencies, acquisition: Acquisition, service: Service, status: Callable[[], Status]
    ) -> None:
        self._world, self._service, self._status, self._config = world, service, status, service.config
        self._acquisition = acquisition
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
        is_private = isinstance(request, requests.Mark | requests.Marks) and request.private
        if not (isinstance(request, _ONLY_ASK) or is_private or (isinstance(request, requests.Marks) and reply["ok"])):
            self._visit.recorded.record(journal.CONTROL, self._world.clock(), {"request": request, "reply": reply})

    def _handle(self, request: requests.Request) -> Reply | _Later:
        service, people, workspace = self._service, self._service.participants, self._visit.workspace
        match request:
            case requests.Status():
                return msgspec.to_builtins(self._status())
            case requests.List():
                return _Later(partial(_contents, workspace, self._visit.id))
            case requests.Paradigms(refresh_hz):
                targets = partial(self._offered_targets, workspace, refresh_hz, service.suited_targets(refresh_hz))
                return _Later(lambda: {"paradigms": paradigm_offers(service.channels, workspace, targets)})
            case requests.Traces():
                return _Later(service.traces())
            case requests.Learning():
                return {"points": service.memory.points}
            case requests.Channels():
                return service.channel_list()
            case requests.Samples(channel, since):
                return service.samples(channel, since)
            case requests.Commands():
                return {"commands": list(service.output.commands), "time": self._world.clock()}
            case requests.Clock():
                return {"time": self._world.clock()}
            case requests.Display():
                report = DisplayStatus(request.refresh_hz, request.dropped_share, request.stimulating)
                service.screen.hear(request.page, report)
            case requests.Mark(marker, time):
                service.mark([(str(marker), time)], request.private)
            case requests.Marks(markers):
                service.mark([(str(each.marker), each.time) for each in markers], request.private)
            case requests.Markers(name):
                self._acquisition.markers.choose(name)
            case requests.Participant(name, resume):
                people.change(name)
                if resume and (self._visit.workspace != workspace or not self._models.in_use):
                    return self._load_later(people.last_model, people.resume)
            case requests.Person(same):
                people.identify(same)
            case requests.Revert(visit):
                return self._load_later(partial(self._read_visit, visit), lambda stored, _: people.revert(stored))
            case requests.Rename(names):
                service.rename(names)
                return _Later(self._acquisition.montages.save, lambda _: {})
            case requests.Amplifier():
                return {"stream": str(self._world.streams.take_other())}
            case requests.Simulate():
                people.simulate()
            case requests.Calibrate():
                return self._calibrate(request, people.workspace_of(request.participant or workspace.participant))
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
            case requests.Load(model):
                return self._load_later(
                    lambda own: (self._read(own, model), None), lambda stored, _: people.load(stored)
                )
            case requests.Flicker(targets):
                choose = service.suited_targets()
                return self._load_later(
                    lambda own: people.with_earlier_learning(service.uncalibrated(targets or choose()), own),
                    partial(people.resume, checked=True),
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
                assert self._world.stand_in
                self._world.stand_in.steered = True
            case requests.Player(skill, fault, on):
                player = self._player()
                if fault is not None:
                    player.set_fault(fault, on)
                if skill is not None:
                    player.set_skill(skill)
        return {}

    def _player(self) -> SimulatedPlayer:
        if not (stand_in := self._world.stand_in) or not stand_in.player:
            raise UserError("This service has no simulated player. Start one that has with `realtime-spd sandbox`.")
        return stand_in.player

    def _offered_targets(self, workspace: Workspace, refresh_hz: float, choose: Callable[[], Targets]) -> Targets:
        """The user's own, or those that were learned with before if this screen can draw them, or else new ones."""
        earlier, _ = earlier_uncalibrated(workspace, self._config, self._service.memory.is_real)
        known = earlier.model.settings.targets if earlier else {}
        drawable = not refresh_hz or all(2 * hertz < refresh_hz for hertz in known.values())
        return self._config.task.get("targets") or (known if drawable else {}) or choose()

    def _read(self, workspace: Workspace, name: str) -> StoredModel:
        return read_stored(workspace.existing_model(name), self._config)

    def _read_visit(self, name: str, workspace: Workspace) -> Resumed:
        visits = {each.name: each for each in workspace.visits()}
        if (visit := visits.get(name)) is None:
            raise UserError(f"{workspace.participant} has no visit {name[:80]}. Visits: {listing(visits, 15)}.")
        return replace(read_stored(visit.path, self._config), path=workspace.folder / f"{visit.model}.npz"), None

    def _load_later(self, find: Callable[[Workspace], Resumed], use: Callable[[Any, Any], None]) -> _Later:
        workspace = self._visit.workspace

        def load(found: Resumed) -> Reply:
            if workspace != self._visit.workspace:
                raise UserError("The participant changed while the model was being read.")
            use(*found)
            return {"model": found[0] and found[0].model.id}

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
        word = request.start_from if request.start_from in START_WORDS else None
        options = Options(request.follow, request.force, request.wait, request.keep_better, request.needs_screen, word)
        current, in_use = self._visit.workspace, self._models.in_use

        def prepare() -> tuple[Protocol, Path, StoredModel | None]:
            start = self._read(workspace, request.start_from) if request.start_from and not word else None
            like = start or in_use
            protocol = named_protocol(workspace, request.protocol, self._config.task, like.model if like else None)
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


def _contents(workspace: Workspace, visit: str) -> Reply:
    return {
        "participant": workspace.participant,
        "named": workspace.is_named,
        "visit": visit,
        "visits": [{"name": each.name, "began": each.began, "model": each.model} for each in workspace.visits()],
        "folder": str(workspace.folder.resolve()),
        "participants": workspace.participants(),
        "protocols": protocol_names(workspace),
        "models": workspace.models(),
        "shared": workspace.shared_models(),
        "reports": workspace.reports(),
    }
