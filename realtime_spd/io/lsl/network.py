"""The LSL network as the supervisor sees it: which streams answer now, and opening them."""

import threading
from collections import deque
from typing import Any

from ...data.errors import UserError
from ...data.stream_choice import StreamListing
from .inlet import Inlet, MarkerInlet
from .library import SEARCH_SECONDS, LslError, answers, clock, pylsl

_NEW_SEARCH_SECONDS = 0.25


class LslNetwork:
    """Searches overlap, so that a new stream is seen within a quarter of a second.

    What a program sends before its stream is opened never arrives, and one search asks less than once a second.
    """

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._searches: deque[tuple[float, Any]] = deque()
        self._handles: dict[StreamListing, Any] = {}

    def streams(self) -> list[StreamListing]:
        now = clock()
        try:
            if not self._searches or now - self._searches[-1][0] >= _NEW_SEARCH_SECONDS:
                self._searches.append((now, pylsl.ContinuousResolver()))
            self._handles = {key: handle for _, search in self._searches for key, handle in answers(search).items()}
        except (LslError, UnicodeError) as error:
            self._searches.clear()
            raise UserError(f"LSL discovery failed: {error}") from None
        # The oldest search goes only once the next has had time to hear every stream.
        while len(self._searches) > 1 and now - self._searches[1][0] >= SEARCH_SECONDS:
            self._searches.popleft()
        return list(self._handles)

    def open_eeg(self, listing: StreamListing) -> Inlet:
        return Inlet(listing, self._handles[listing], self.stop)

    def open_markers(self, listing: StreamListing) -> MarkerInlet:
        return MarkerInlet(listing, self._handles[listing], self.stop)
