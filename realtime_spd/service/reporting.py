"""The status and the monitor: what they say, and when they are sent."""

import logging
import math

from ..engine.registry import paradigm_of
from ..interface.feed import Monitor, ServiceState, Status
from ..interface.notices import worst_first
from ..interface.notices.decoding import TARGET_NOT_DRAWN
from ..interface.notices.service import CUT_SHORT, SCREEN_THROTTLED
from ..io.xdf import journal
from .acquisition import Acquisition
from .dependencies import Dependencies
from .models import NO_MODEL
from .service import Service

log = logging.getLogger(__name__)

_STATUS_SECONDS = 0.7
_MONITOR_SECONDS = 0.25


class Reporter:
    """Reads the service's parts, and changes none."""

    def __init__(self, world: Dependencies, acquisition: Acquisition, service: Service) -> None:
        self._world, self._acquisition, self._service = world, acquisition, service
        self._visit, self._models, self._calibrations = service.visit, service.models, service.calibrations
        self._next_status = self._next_monitor = -math.inf
        self._published: tuple[object, ...] = ()
        self._recorded: tuple[object, ...] = ()
        self._logged: Status | None = None

    def report(self) -> None:
        """The status goes out on every change and on a beat; the monitor only while someone subscribes."""
        now, feed = self._world.clock(), self._world.feed
        if now >= self._next_monitor:
            self._next_monitor = now + _MONITOR_SECONDS
            if feed.is_wanted("monitor"):
                feed.send("monitor", Monitor(time=now, electrodes=self._service.signal.electrodes()))
        if (essence := self._essence()) == self._published and now < self._next_status:
            return
        self._published, self._next_status = essence, now + _STATUS_SECONDS
        body = feed.send("status", status := self.status())
        if (essence, status.alerts) != self._recorded:
            self._recorded = (essence, status.alerts)
            self._visit.recorded.record(journal.STATUS, now, body)
            self._log_news(status)

    def status(self) -> Status:
        service, acquisition, visit = self._service, self._acquisition, self._visit
        (state, reason), pipeline, progress = self._condition(), visit.session.pipeline, self._calibrations.progress
        model = self._models.in_use.model if self._models.in_use else None
        shown = service.shown_settings
        stimulus = paradigm_of(shown).task.stimulus(shown) if shown else None
        unfinished = self._calibrations.offers.newest
        used = pipeline.model.channels if pipeline and not self._calibrations.plan else ()
        signal = service.signal.status(used)
        notices = [
            *self._models.notices(),
            *acquisition.notices(),
            *visit.notices(),
            *service.memory.notices(),
            *service.screen.notices(stimulus, calibrating=self._calibrations.plan is not None),
            service.signal.problem(used) if signal and signal.state == "bad_signal" else None,
            service.participants.unreadable,
            None if acquisition.is_overloaded else service.pace.notice(self._world.clock()),
            CUT_SHORT(participant=unfinished.participant, trials=unfinished.trials, total=unfinished.total)
            if unfinished
            else None,
        ]
        # The decoder and the service may notice the same thing.
        by_code = {each.code: each for each in worst_first(notices)}
        if SCREEN_THROTTLED.code in by_code:
            by_code.pop(TARGET_NOT_DRAWN.code, None)  # It would advise another screen.
        alerts = list(by_code.values())
        return Status(
            time=self._world.clock(),
            state=state,
            reason=reason,
            stream=acquisition.eeg.listing.name if acquisition.eeg else None,
            markers=acquisition.markers.names,
            participant=visit.participant,
            model=pipeline.model.id if pipeline else None,
            classes=model.classes if model else [],
            sample=visit.session.samples,
            adaptation=service.memory.adaptation(),
            recording=visit.recording,
            latency=service.output.latency if state == "running" else None,
            calibration=progress.status if progress else None,
            notices=list(map(str, alerts)),
            alerts=alerts,
            paused=visit.paused,
            paradigm=shown.paradigm if shown else None,
            stimulus=stimulus,
            in_use=self._models.status,
            display=service.screen.status,
            unfinished=unfinished,
            other_amplifier=str(acquisition.other) if acquisition.other else None,
            player=self._world.stand_in.status() if self._world.stand_in else None,
            player_name=visit.player,
            visit=visit.id,
            named=visit.workspace.is_named,
            asks_same_person=service.memory.doubts_person,
            private=visit.private,
            signal=signal,
        )

    def _log_news(self, status: Status) -> None:
        before, self._logged = self._logged, status
        if not before or (before.state, before.reason) != (status.state, status.reason):
            log.info("%s", f"State: {status.state}. {status.reason or ''}".strip())
        known = {each.code for each in before.alerts} if before else set()  # Not again for each new figure.
        for alert in (each for each in status.alerts if each.code not in known):
            log.info("%s", alert)

    def _condition(self) -> tuple[ServiceState, str | None]:
        if problem := self._acquisition.problem:
            return "waiting", problem
        if self._visit.paused:
            return "paused", None
        if self._calibrations.active:
            return "calibrating", None
        if self._models.mismatch:
            return "waiting", self._models.mismatch
        return ("running", None) if self._visit.session.pipeline else ("idle", NO_MODEL)

    def _essence(self) -> tuple[object, ...]:
        """What makes a status worth sending at once. It is cheap enough to ask on every turn."""
        visit, pipeline, progress = self._visit, self._visit.session.pipeline, self._calibrations.progress
        return (
            self._condition(),
            pipeline and (pipeline.model.id, pipeline.mode, pipeline.notices),
            self._models.status,
            (visit.recording, visit.id, visit.paused, visit.private, self._service.memory.doubts_person),
            progress and progress.status,
            (len(self._acquisition.markers.open), self._calibrations.offers.newest, self._service.screen.is_awaited),
            self._world.stand_in and self._world.stand_in.status(),
        )
