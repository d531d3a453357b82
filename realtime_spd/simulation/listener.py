"""Hearing the cues that other programs give."""

import threading

from ..errors import UserError
from ..io.lsl.inlet import Inlet, LslInlet
from ..io.lsl.library import LslError, discover
from ..signal.eeg.stream_choice import CUES_SUFFIX, MARKERS_SUFFIX, StreamListing

_REST_SECONDS = 0.5


class CueListener:
    """Hears the service that reads the amplifier `name`, and any stimulus program, but no other amplifier."""

    def __init__(self, name: str) -> None:
        self._name, self._stop = name, threading.Event()
        self._inlets: dict[StreamListing, Inlet] = {}
        self._thread = threading.Thread(target=self._search, name="cue-listener", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(0.5)

    def heard(self) -> list[tuple[float | None, str]]:
        """Each marker with its time on this machine's clock. A service that is lost has ended its calibration."""
        markers: list[tuple[float | None, str]] = []
        for listing, inlet in list(self._inlets.items()):
            try:
                markers += [(stamp + inlet.clock_offset, text) for stamp, text in inlet.pull_markers()]
            except LslError:
                del self._inlets[listing]
                markers.append((None, "end"))
        return markers

    def _search(self) -> None:
        while not self._stop.is_set():
            try:
                found = discover(self._stop)
                of_amplifiers = {each.name + MARKERS_SUFFIX for each in found if each.is_signal} | {
                    self._name + MARKERS_SUFFIX
                }
                for listing in found.keys() - self._inlets.copy().keys():
                    outside = not (listing.is_signal or listing.is_our_output or listing.name in of_amplifiers)
                    if outside or listing.name == self._name + CUES_SUFFIX:
                        self._inlets[listing] = LslInlet(listing, found[listing], self._stop)
            except (UserError, LslError, UnicodeError):
                self._stop.wait(_REST_SECONDS)
            self._stop.wait(_REST_SECONDS if self._inlets else 0)
