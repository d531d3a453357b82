"""Keeping a slow decoder from building a backlog."""

import math
from collections import deque

from ..engine.session import Skipping
from ..interface.notices import Notice
from ..interface.notices.service import DECODER_SLOW

_TURNS = 20
_BUSY_SHARE = 0.6
_OLDEST_SECONDS = 0.5
_NOTICE_SECONDS = 5.0


class Pace:
    """While decoding takes most of the time that there is, only the newest of the windows that wait is decoded."""

    def __init__(self) -> None:
        self._turns: deque[tuple[float, float]] = deque(maxlen=_TURNS)
        self._skipped = -math.inf

    def note(self, took: float, signal_seconds: float) -> None:
        self._turns.append((took, signal_seconds))

    def skipping(self, oldest: float, newest: float, due: float, hop: float, now: float) -> Skipping:
        """For samples stamped from `oldest` to `newest`. One that came on time now would be stamped `due`."""
        took, lasted = (sorted(each[part] for each in self._turns) for part in (0, 1))
        # The longest turn is left out: one stall of the machine passes, and its backlog is decoded.
        if sum(took[:-1]) <= _BUSY_SHARE * sum(lasted[:-1]):
            return Skipping()
        if (before := max(newest, due - _OLDEST_SECONDS) - hop) <= oldest:
            return Skipping()
        self._skipped = now
        return Skipping(before)

    def notice(self, now: float) -> Notice | None:
        return DECODER_SLOW() if now - self._skipped < _NOTICE_SECONDS else None
