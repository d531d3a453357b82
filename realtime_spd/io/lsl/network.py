"""The LSL network as the supervisor sees it: which streams answer now, and opening them."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from ...errors import UserError
from ...signal.eeg.stream_choice import StreamListing, marker_streams
from .inlet import Inlet, LslInlet, MarkerInlet
from .library import SEARCH_SECONDS, LslError, answers, clock, pylsl

_NEW_SEARCH_SECONDS = 0.25


class LslNetwork:
    """Searches overlap, so that a new stream is seen within a quarter of a second.

    What a program sends before its stream is opened never arrives, and one search asks less than once a second.
    `local` has the streams of this process, the EEG first, and may be filled later. They hide all other amplifiers.
    """

    def __init__(self, local: Sequence[Inlet] = ()) -> None:
        self._local = local
        self.stop = threading.Event()
        self._searches: deque[tuple[float, Any]] = deque()
        self._last_whole: dict[StreamListing, Any] = {}
        self._handles: dict[StreamListing, Any] = {}

    def streams(self) -> list[StreamListing]:
        if not (own := [each.listing for each in self._local]):
            return self._search()
        if len(own) > 1:  # The simulated person brings markers of their own, and has no part in the lab's.
            self.close()
            return own
        return [*own, *marker_streams([*own, *self._search()], own[0].name)]

    def _search(self) -> list[StreamListing]:
        now = clock()
        try:
            # A search holds two of LSL's 32 ports, so it ends on time, and only its answers are kept for a while.
            while self._searches and now - self._searches[0][0] >= SEARCH_SECONDS:
                self._last_whole = answers(self._searches.popleft()[1])
            if not self._searches or now - self._searches[-1][0] >= _NEW_SEARCH_SECONDS:
                self._searches.append((now, pylsl.ContinuousResolver()))
            heard = {key: handle for _, search in self._searches for key, handle in answers(search).items()}
        except (LslError, UnicodeError) as error:
            self._searches.clear()
            raise UserError(f"LSL discovery failed: {error}") from None
        self._handles = self._last_whole | heard
        return list(self._handles)

    def close(self) -> None:
        self._searches = deque()

    def open_eeg(self, listing: StreamListing) -> Inlet:
        return self._own(listing) or LslInlet(listing, self._handles[listing], self.stop)

    def open_markers(self, listing: StreamListing) -> Inlet:
        return self._own(listing) or MarkerInlet(listing, self._handles[listing], self.stop)

    def _own(self, listing: StreamListing) -> Inlet | None:
        return next((each for each in self._local if each.listing == listing), None)
