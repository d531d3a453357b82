"""Keeping the EEG and marker streams connected, without ever making the live loop wait for LSL."""

import math
import threading
from collections.abc import Callable
from queue import SimpleQueue

from msgspec.structs import replace

from ...errors import UserError
from ...interface.settings import Settings
from ...signal.eeg.channels import with_names, with_unit
from ...signal.eeg.stream import Source
from ...signal.eeg.stream_choice import AUXILIARY, StreamListing, choose_eeg, eeg_streams, none_found
from .identity import Identity
from .inlet import Inlet
from .library import SEARCH_SECONDS
from .marker_search import MarkerSearch
from .network import LslNetwork

_POLL_SECONDS = 0.05
_STOP_SECONDS = 0.4
_IN_FLIGHT_SECONDS = 0.1  # Samples may arrive this long after their outlet has closed.


class StreamSupervisor:
    """Each `search` finds and opens streams, and leaves them in `new_eeg` and `markers.new`.

    After `start`, a thread searches. The live loop takes the inlets, sets `needs_eeg`, `rate` and `heard`
    (when samples last came), and calls `hold`, `lost` and `take_other`.
    """

    def __init__(self, network: LslNetwork, clock: Callable[[], float], settings: Settings) -> None:
        self.needs_eeg = True
        self.rate: float | None = None
        self.heard = -math.inf
        self.other: StreamListing | None = None
        self.eeg_problem = "Looking for an EEG stream."
        self.new_eeg: SimpleQueue[Inlet] = SimpleQueue()
        self.markers = MarkerSearch(network, settings.markers)
        self._network, self._clock, self._settings = network, clock, settings
        self._began = clock()
        self._first_seen: dict[StreamListing, float] = {}
        self._identity: Identity | None = None
        self._granted: StreamListing | None = None
        self._eeg: StreamListing | None = None
        self._unconfirmed: Inlet | None = None
        self._lost: SimpleQueue[StreamListing] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="lsl-supervisor", daemon=True)

    @property
    def sees_eeg(self) -> bool:
        return bool(eeg_streams(list(self._first_seen)))

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._network.stop.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS)
        self.markers.close()

    def hold(self, listing: StreamListing) -> None:
        """Keep to this device from now on: the next one found could be on someone else's head."""
        if self._identity is None:
            self._identity = Identity(listing, by_id=self._settings.stream not in (None, listing.name))

    def lost(self, listing: StreamListing) -> None:
        """This connection is dead, so even the same outlet may be opened again."""
        self._lost.put(listing)

    def take_other(self) -> StreamListing:
        if (other := self.other) is None:
            raise UserError("No other amplifier is on offer.")
        self._granted = other
        return other

    def search(self) -> None:
        while not self._lost.empty():
            self._forget(self._lost.get())
        try:
            streams = self._network.streams()
        except UserError as error:
            self.eeg_problem = str(error)
            return
        now = self._clock()
        self._first_seen = {each: self._first_seen.get(each, now) for each in streams}
        if self._identity and self._identity.own == self._eeg:
            sending = self.heard - _IN_FLIGHT_SECONDS
            self._identity.seen_while_sending([each for each in streams if self._first_seen[each] < sending])
        if self.needs_eeg and self.new_eeg.empty():
            self._open_eeg(streams)
        else:
            self.other = self._granted = self._unconfirmed = None
        # It has been buffering since it was opened, but only a whole search shows that no second one fits.
        if self._unconfirmed and now - self._began >= SEARCH_SECONDS:
            self._hand_over(self._unconfirmed)
        if amplifier := self._unconfirmed.listing if self._unconfirmed else self._eeg:
            self.markers.search(self._first_seen, amplifier, now)

    def _run(self) -> None:
        while not self._network.stop.is_set():
            self.search()
            self._network.stop.wait(_POLL_SECONDS)
        self._network.close()

    def _forget(self, listing: StreamListing) -> None:
        if listing == self._eeg:
            self._eeg = None
        self.markers.forget(listing)

    def _open_eeg(self, streams: list[StreamListing]) -> None:
        opened, self._unconfirmed = self._unconfirmed, None
        try:
            chosen = self._choose(streams)
            if opened is None or opened.listing != chosen:
                opened = self._network.open_eeg(chosen)
                opened.source = with_unit(_named(opened.source, self._settings.names), self._settings.unit)
            self._unconfirmed = opened
        except UserError as error:
            self.eeg_problem = str(error) if self._clock() - self._began >= SEARCH_SECONDS else self.eeg_problem

    def _choose(self, streams: list[StreamListing]) -> StreamListing:
        if (identity := self._identity) is None:
            return choose_eeg([each for each in streams if each != self._eeg], self._settings.stream, self.rate)
        if self._granted and self._granted in streams:
            return self._granted
        if chosen := identity.successor(streams):
            return chosen
        if self._eeg is None and identity.own in streams:
            return identity.own
        self.other = other = identity.alternative(streams)
        namesake = other and other.name == identity.own.name
        raise UserError("It has not come back." if namesake else none_found(streams, identity.own.name))

    def _hand_over(self, inlet: Inlet) -> None:
        if inlet.listing == self._granted:
            self._identity = Identity(inlet.listing, by_id=False)
        elif self._identity:
            self._identity.own = inlet.listing
        self._eeg, self.needs_eeg, self.heard = inlet.listing, False, -math.inf
        self.other = self._granted = self._unconfirmed = None
        self.new_eeg.put(inlet)


def _named(source: Source, names: str | list[str] | None) -> Source:
    """The names may stop short of a board's auxiliary channels."""
    count = len(names.split(",") if isinstance(names, str) else names or source.channels)
    while any(each.kind != AUXILIARY for each in source.channels[count:]):
        count += 1
    named = with_names(replace(source, channels=source.channels[:count]), names)
    return replace(source, channels=named.channels + source.channels[count:])
