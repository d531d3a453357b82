"""How the EEG looks right now, whether or not a model is decoding it."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from ..interface.feed import Decision, Electrode, SignalStatus
from ..interface.notices import Notice
from ..interface.notices.service import FAULTY_ELECTRODES
from ..signal.eeg.channels import canonical, names_of
from ..signal.eeg.stream import Source
from ..signal.inspection import DEAD, electrode_problem, faults_of, inspect_electrodes, lost_seconds
from .acquisition import Acquisition
from .dependencies import Clock
from .recent import RecentSignal

_INSPECTED_SECONDS = 2.0
_INSPECT_EVERY_SECONDS = 0.6
_FRESH_DECISION_SECONDS = 1.0
_NOTABLE_HOLE_SECONDS = 0.25
_NAN_SHOWN_SECONDS = 3.0
_NOT_NUMBERS = "Some samples are not numbers (NaN), as when a wireless link loses packets."
_PROBLEM_LASTS_SECONDS = 1.5  # So that one window of noise which passes for EEG does not let the cues go on.
_canonical = lru_cache(maxsize=4096)(canonical)  # A calibration asks on every turn.


class SignalWatch:
    """The electrodes are inspected only when someone asks, and one inspection serves all who ask."""

    def __init__(self, acquisition: Acquisition, clock: Clock) -> None:
        self._acquisition, self._clock = acquisition, clock
        self._electrodes: list[Electrode] = []
        self._inspected: tuple[tuple[RecentSignal, Source] | None, float] = (None, -math.inf)
        self._problem: tuple[Notice | None, float] = (None, -math.inf)
        self._decision: Decision | None = None
        self._decided = self._undecodable_since = -math.inf

    def hear(self, decisions: Sequence[Decision]) -> None:
        if decisions:
            now, before = self._clock(), self._fresh_decision()
            if before is None or before.state != "bad_signal":
                self._undecodable_since = now
            self._decision, self._decided = decisions[-1], now

    def undecodable_seconds(self) -> float:
        """For how long the model has called every window a bad signal."""
        decision = self._fresh_decision()
        return self._clock() - self._undecodable_since if decision and decision.state == "bad_signal" else 0.0

    def electrodes(self, used: Collection[str] = ()) -> list[Electrode]:
        """Those that are `used`, or all if none has one of those names. None until a second of EEG has come."""
        eeg, recent, now = self._acquisition.eeg, self._acquisition.recent, self._clock()
        if eeg is None or recent.seconds < _INSPECTED_SECONDS / 2:
            return []
        if (recent, eeg.source) != self._inspected[0] or now - self._inspected[1] >= _INSPECT_EVERY_SECONDS:
            self._electrodes = inspect_electrodes(eeg.source, recent.arrays(_INSPECTED_SECONDS)[0])
            self._inspected = (recent, eeg.source), now
        wanted = set(map(_canonical, used))
        return [each for each in self._electrodes if _canonical(each.name) in wanted] or self._electrodes

    def status(self, used: Collection[str]) -> SignalStatus | None:
        """While decisions are being made, the newest one says it. Otherwise the raw signal is judged."""
        if not self._acquisition.flowing:
            return None
        decision = self._fresh_decision()
        if decision and decision.state != "warming_up":
            status = SignalStatus(decision.state, decision.reason, decision.bad_channels)
        elif (status := self._raw_status(used)).state == "ok" and decision:
            status = SignalStatus("warming_up", decision.reason)
        return SignalStatus("degraded", _NOT_NUMBERS) if status.state == "ok" and self._has_nan(used) else status

    def problem(self, used: Collection[str]) -> Notice | None:
        """Why the signal is worthless, if it is. A few noisy electrodes do not count, since a blink makes them."""
        electrodes = self.electrodes(used)
        if electrodes and (problem := electrode_problem(electrodes)):
            self._problem = problem, self._clock() + _PROBLEM_LASTS_SECONDS
        return self._problem[0] if self._clock() < self._problem[1] else None

    def _raw_status(self, used: Collection[str]) -> SignalStatus:
        eeg, electrodes = self._acquisition.eeg, self.electrodes(used)
        if eeg is None or not electrodes:
            return SignalStatus("warming_up")
        faulty = [each for each in electrodes if each.fault in (*DEAD, "noisy")]
        names = [each.name for each in faulty]
        if problem := self.problem(used):
            return SignalStatus("bad_signal", problem.text, names)
        if lost_seconds(self._acquisition.recent.arrays()[1], eeg.source.rate) > _NOTABLE_HOLE_SECONDS:
            return SignalStatus("warming_up", "Samples are being lost.", names)
        return (
            SignalStatus("degraded", FAULTY_ELECTRODES(faults=faults_of(faulty)).text, names)
            if faulty
            else SignalStatus("ok")
        )

    def _has_nan(self, used: Collection[str]) -> bool:
        """A few such samples are bridged, and so show in no decision."""
        if (eeg := self._acquisition.eeg) is None:
            return False
        spoiled = np.flatnonzero(~np.isfinite(self._acquisition.recent.arrays(_NAN_SHOWN_SECONDS)[0]).all(axis=0))
        if not len(spoiled):
            return False
        names, watched = names_of(eeg.source), {each.name for each in self.electrodes(used)}
        return any(names[index] in watched for index in spoiled)

    def _fresh_decision(self) -> Decision | None:
        return self._decision if self._clock() - self._decided < _FRESH_DECISION_SECONDS else None
