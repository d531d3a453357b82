"""Whether the signal is fit for a calibration: before it, and while it runs."""

import math

from ...engine.portable import fitted_to, map_to_model, uncalibrated_info
from ...errors import UserError
from ...interface.notices import Notice, worst_first
from ...interface.notices import service as say
from ...offline.training.head_start import prior_from
from ...signal.eeg.channels import eeg_names, select_channels
from ...signal.framing import Framing
from ...signal.inspection import faults_of
from ..acquisition import Acquisition
from ..signal_watch import SignalWatch
from .plan import Plan

CHECK_SECONDS = 3.0
_INSPECT_SECONDS = 2.0
_LASTING_INSPECTIONS = 3


class Fitness:
    """Judges only the channels that will be used. Raises `UserError` if the calibration must not start."""

    def __init__(self, plan: Plan, acquisition: Acquisition, signal: SignalWatch) -> None:
        assert acquisition.eeg is not None
        source, settings = acquisition.eeg.source, plan.settings
        Framing.of(settings.signal, source.rate)
        self._used = select_channels(source.name, eeg_names(source), settings.channels, {}, plan.paradigm.sites)
        if plan.start:
            map_to_model(source, fitted_to(plan.start.model, source, settings.channels))
        if start := plan.head_start.model if plan.head_start else plan.options.start_word:
            decoding = plan.paradigm.completed(settings.decoding(), source.rate)
            info = uncalibrated_info(decoding, self._used, source.rate, plan.protocol.class_names)
            prior_from(start, info)  # Better refused now than after the last trial.
        check = acquisition.check(self._used)
        clocks = acquisition.markers.clock_problem() if plan.options.follow else None
        found = worst_first([*check.notices, clocks])
        if (problems := [str(each) for each in found if each.severity == "error"]) and not plan.options.force:
            raise UserError(f"The signal is not fit for a calibration. {' '.join(problems)}")
        self.warnings = [each for each in found if plan.selects or each.code != say.STAMPED_IN_BURSTS.code]
        if why := plan.paradigm.montage_warning(self._used):
            self.warnings.append(say.UNFIT_MONTAGE(why=why))
        if plan.start and not plan.head_start and not plan.protocol.feedback:
            self.warnings.append(say.FEEDBACK_ONLY())
        self._signal = signal
        self._reported = {each.name for each in check.electrodes if each.fault}
        self._faulty_for: dict[str, int] = {}
        self._inspected = -math.inf

    def is_lost(self) -> bool:
        """Whether the signal is noise, or so many electrodes have died that a trial would be worthless."""
        return self._signal.problem(self._used) is not None

    def watch(self, now: float) -> Notice | None:
        """A warning for electrodes that have newly failed, and for longer than a blink or a swallow lasts."""
        if now - self._inspected < _INSPECT_SECONDS:
            return None
        self._inspected = now
        faulty = [each for each in self._signal.electrodes(self._used) if each.fault]
        self._faulty_for = {each.name: self._faulty_for.get(each.name, 0) + 1 for each in faulty}
        failed = [
            e for e in faulty if self._faulty_for[e.name] >= _LASTING_INSPECTIONS and e.name not in self._reported
        ]
        if not failed:
            return None
        self._reported |= {each.name for each in failed}
        return say.ELECTRODES_FAILED(faults=faults_of(failed))
