"""Keeping a slow decoder from building a backlog."""

import math
from collections import deque

from ..engine.session import Skipping
from ..interface.notices import Notice
from ..interface.notices.service import DECODER_SLOW
from ..signal.framing import Framing

_SLOW_SHARE = 0.9
_OLDEST_SECONDS = 0.5
_NOTICE_SECONDS = 5.0


class Pace:
    """While a decision takes about a hop or longer, only the newest of the windows that wait is decoded."""

    def __init__(self) -> None:
        self._costs = deque([0.0, 0.0], maxlen=2)  # One slow turn is a stall of the machine, whose backlog is decoded.
        self._skipped = -math.inf

    def note(self, seconds: float, decisions: int) -> None:
        if decisions:
            self._costs.append(seconds / decisions)

    def skipping(self, oldest: float, newest: float, due: float, framing: Framing, now: float) -> Skipping:
        """For samples stamped from `oldest` to `newest`. One that came on time now would be stamped `due`."""
        hop = framing.hop_seconds
        # The half sample leaves one window, and not two, in a chunk that ends exactly on a hop.
        before = max(newest, due - _OLDEST_SECONDS) - hop + 0.5 / framing.rate
        if min(self._costs) < _SLOW_SHARE * hop or before <= oldest:
            return Skipping()
        self._skipped = now
        return Skipping(before)

    def notice(self, now: float) -> Notice | None:
        return DECODER_SLOW() if now - self._skipped < _NOTICE_SECONDS else None
