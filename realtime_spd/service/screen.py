"""What the participant's screen says about itself."""

import math

from ..errors import listing
from ..interface.feed import DisplayStatus, Stimulus
from ..interface.notices import Notice
from ..interface.notices import service as say
from .dependencies import Clock

_LAPSE_SECONDS = 5.0
_MOST_PAGES = 64
_NOTABLE_DROPPED_SHARE = 0.05
_DROPPING_SHOWN_SECONDS = 10.0  # So that the notice does not come and go with each report.
_THROTTLED_HZ = (20, 40)  # Browsers halve their frame rate to save power.
_SAME_REFRESH_SHARE = 0.03


class Screen:
    """Several pages may report. One that shows the stimulus is the screen, whatever the others say."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._reports: dict[str, tuple[DisplayStatus, float]] = {}
        self._required = self._left_stopped = False
        self._dropping_until = -math.inf

    @property
    def status(self) -> DisplayStatus | None:
        live = self._live().values()
        return max(live, key=lambda each: (each[0].stimulating, each[1]))[0] if live else None

    @property
    def is_stopped(self) -> bool:
        """Whether a page is there, and says that it shows no stimulus."""
        return (status := self.status) is not None and not status.stimulating

    @property
    def is_awaited(self) -> bool:
        """Whether a calibration must wait. A page that stops and is then closed stays stopped, until `expect`."""
        return not status.stimulating if (status := self.status) else self._required or self._left_stopped

    def hear(self, page: str, report: DisplayStatus) -> None:
        others = list(self._live().items())[-_MOST_PAGES:]
        self._reports = {**dict(others), page: (report, self._clock())}
        self._left_stopped = self.is_stopped
        if report.stimulating and report.dropped_share > _NOTABLE_DROPPED_SHARE:
            self._dropping_until = self._clock() + _DROPPING_SHOWN_SECONDS

    def expect(self, page: bool) -> None:
        """Say whether a page must show the stimulus. If not, pages that have gone are no longer waited for."""
        self._required, self._left_stopped = page, self.is_stopped

    def notices(self, stimulus: Stimulus | None, calibrating: bool) -> list[Notice]:
        if stimulus is None:
            return []
        report, notices = self.status, []
        if calibrating and self.is_awaited:
            notices.append(say.SCREEN_AWAITED())
        elif not calibrating and self.is_stopped and stimulus.kind == "flicker":
            notices.append(say.FLICKER_STOPPED())
        elif calibrating and report is None and self._reports:
            notices.append(say.SCREEN_SILENT())
        if report is None:
            return notices
        if report.stimulating and self._clock() < self._dropping_until:
            notices.append(say.FRAMES_DROPPED())
        if _THROTTLED_HZ[0] <= report.refresh_hz <= _THROTTLED_HZ[1]:
            notices.append(say.SCREEN_THROTTLED())
        if too_fast := [name for name, hertz in stimulus.targets.items() if 0 < report.refresh_hz <= 2 * hertz]:
            notices.append(say.TARGETS_TOO_FAST(targets=listing(too_fast)))
        return notices

    def _live(self) -> dict[str, tuple[DisplayStatus, float]]:
        now = self._clock()
        return {page: each for page, each in self._reports.items() if now - each[1] < _LAPSE_SECONDS}


def differs(first: DisplayStatus | None, second: DisplayStatus | None) -> bool:
    """Whether two reports differ by more than a page's measurements jitter."""
    if first is None or second is None:
        return first is not second
    return (
        first.stimulating != second.stimulating
        or abs(first.refresh_hz - second.refresh_hz) > _SAME_REFRESH_SHARE * first.refresh_hz
        or abs(first.dropped_share - second.dropped_share) > _NOTABLE_DROPPED_SHARE
    )
