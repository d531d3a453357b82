"""Opening every marker stream that may concern one amplifier."""

from collections.abc import Mapping
from queue import SimpleQueue

from ... import limits
from ...errors import UserError
from ...signal.eeg.stream_choice import MARKERS_SUFFIX, StreamListing, eeg_streams, marker_streams
from .inlet import Inlet
from .library import SEARCH_SECONDS
from .network import LslNetwork

_LISTED_AFTER_EXIT_SECONDS = 2.0
_RETRY_SECONDS = 10.0  # Each try at a stream that does not answer holds the search up.


class MarkerSearch:
    """All are opened and left in `new`: an amplifier often has one of its own beside the experiment's."""

    def __init__(self, network: LslNetwork, wanted: str | None) -> None:
        self.new: SimpleQueue[Inlet] = SimpleQueue()
        self.problem: str | None = None
        self._network, self.wanted = network, wanted
        self._amplifiers: dict[str, StreamListing] = {}
        self._open: dict[StreamListing, Inlet] = {}
        self._handed_over: set[StreamListing] = set()
        self._failed: dict[StreamListing, tuple[float, str]] = {}

    def search(self, first_seen: Mapping[StreamListing, float], eeg: StreamListing, now: float) -> None:
        """`first_seen` has the streams that answer now."""
        streams = list(first_seen)
        self._amplifiers |= {each.name: each for each in eeg_streams(streams)}
        named = [each for each in streams if self.wanted in (each.name, each.source_id) and each != eeg]
        named = [each for each in named if each.may_hold_markers] or named
        fitting = dict.fromkeys([*named, *marker_streams([*streams, *self._amplifiers.values()], eeg.name)])
        for foreign in [each for each in self._open if each in first_seen and each not in fitting]:
            self.forget(foreign)
        self._failed = {k: v for k, v in self._failed.items() if k in fitting and now - v[0] < _RETRY_SECONDS}
        for listing in [each for each in fitting if each not in self._handed_over and each not in self._failed]:
            # It may belong to a neighbour's amplifier that has not answered yet. Its markers wait meanwhile.
            doubtful = listing.name.endswith(MARKERS_SUFFIX) and listing.name != eeg.name + MARKERS_SUFFIX
            self._take(listing, now, hand_over=not doubtful or now - first_seen[listing] >= SEARCH_SECONDS)
        lasting = (why for when, why in self._failed.values() if now - when > _LISTED_AFTER_EXIT_SECONDS)
        absent = f"No marker stream named {self.wanted} was found." if self.wanted and not named else None
        self.problem = next(lasting, absent)

    def forget(self, listing: StreamListing) -> None:
        if inlet := self._open.pop(listing, None):
            inlet.close()
        self._handed_over.discard(listing)

    def close(self) -> None:
        for inlet in list(self._open.values()):
            inlet.close()

    def _take(self, listing: StreamListing, now: float, hand_over: bool) -> None:
        try:
            if listing not in self._open:
                limits.require_at_most(len(self._open) + 1, limits.MARKER_STREAMS, "Marker streams")
                self._open[listing] = self._network.open_markers(listing)
        except UserError as error:
            self._failed[listing] = (now, str(error))
            return
        if hand_over:
            self._handed_over.add(listing)
            self.new.put(self._open[listing])
