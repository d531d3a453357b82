"""What the participant's screen says about itself."""

import math

from ..errors import listing
from ..messages.feed import DisplayStatus, Stimulus
from .dependencies import Clock

_LAPSE_SECONDS = 5.0
_NOTABLE_DROPPED_SHARE = 0.05


class Screen:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._report: DisplayStatus | None = None
        self._heard = -math.inf

    @property
    def status(self) -> DisplayStatus | None:
        return self._report if self._clock() - self._heard < _LAPSE_SECONDS else None

    @property
    def is_stopped(self) -> bool:
        """A page that stops and is then closed stays stopped, until `forget_if_gone`."""
        return self._report is not None and not self._report.stimulating

    def hear(self, report: DisplayStatus) -> None:
        self._report, self._heard = report, self._clock()

    def forget_if_gone(self) -> None:
        self._report = self.status

    def notices(self, stimulus: Stimulus | None, calibrating: bool) -> list[str]:
        if stimulus is None or self._report is None:
            return []
        notices = []
        if calibrating and self.is_stopped:
            notices.append("The participant's screen is not stimulating, so the calibration waits for it.")
        if (report := self.status) is None:
            gone = "The participant's screen has stopped reporting. Check that its page is open."
            return [*notices, gone] if calibrating else notices
        if report.stimulating and report.dropped_share > _NOTABLE_DROPPED_SHARE:
            notices.append("The participant's screen is dropping frames. Close other tabs and programs.")
        if too_fast := [name for name, hertz in stimulus.targets.items() if 0 < report.refresh_hz <= 2 * hertz]:
            notices.append(
                f"The screen cannot show {listing(too_fast)}: a target must be under half its refresh rate. "
                "Choose lower frequencies, or a faster screen."
            )
        return notices
