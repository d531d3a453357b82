"""One connection to one LSL stream. Every call has a deadline."""

import math
import re
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar
from xml.etree.ElementTree import ParseError

import numpy as np

from ... import limits
from ...errors import UserError
from ...geometry import Array
from ...interface.notices import Notice
from ...signal.eeg.stream import Source
from ...signal.eeg.stream_choice import StreamListing, code_column, marker_text
from ..xdf.stream_xml import parse_xml, source_of
from .library import LslError, pylsl

_STEP_SECONDS = 0.2  # liblsl ignores signals while it waits, so it never waits longer.
_OPEN_SECONDS = 3.0
BUFFER_SECONDS = 120
_MOST_MARKERS_PER_PULL = 256
_MOST_MARKERS_PER_TURN = 1024
_MARKER_BUFFER_HUNDREDS = 1000
_HELD_CODE_SECONDS = 0.1
_CONTROL_REFERENCE = re.compile(r"&#(?!0*(9|10|13);)0*([12]?\d|3[01]);")  # liblsl writes them, and XML forbids them.

T = TypeVar("T")


def _patiently(call: Callable[[float], T], stop: threading.Event) -> T:
    for _ in range(round(_OPEN_SECONDS / _STEP_SECONDS)):
        try:
            return call(_STEP_SECONDS)
        except pylsl.util.TimeoutError:
            if stop.is_set():
                break
    raise LslError("it does not answer")


class Inlet:
    """A stream that the live loop reads: EEG by `pull`, or markers by `pull_markers`. It may be of this process.

    `clock_offset` turns its timestamps into this machine's. `overflowed` counts markers that there was no room for.
    """

    listing: StreamListing
    source: Source
    clock_offset = 0.0
    overflowed = 0
    assumes_names = False

    def pull(self, wanted: int, timeout: float) -> tuple[Array, Array]:
        """Block until `wanted` samples have come or the time is up; return those and any more that wait."""
        raise NotImplementedError

    def pull_markers(self) -> list[tuple[float, str]]:
        """The markers that wait, with their own timestamps."""
        raise NotImplementedError

    def notices(self) -> list[Notice | None]:
        return []

    def update_clock_offset(self) -> None:
        pass

    def close(self) -> None:
        pass


class LslInlet(Inlet):
    """Raises `LslError` once the outlet is gone.

    liblsl's own recovery stays off: it resumes a stream whose rate or channels have changed without
    saying so. Its timestamp processing stays off too, because dejittering hides gaps.
    """

    def __init__(self, listing: StreamListing, handle: Any, stop: threading.Event) -> None:
        limits.require_at_most(listing.channel_count, limits.STREAM_CHANNELS, f"Channels in {listing.name}")
        limits.require_at_most(listing.rate, limits.RATE_HZ, f"The rate of {listing.name} in Hz")
        self.listing = listing
        buffer = BUFFER_SECONDS if listing.rate else _MARKER_BUFFER_HUNDREDS  # liblsl's unit depends on the rate.
        self._inlet = pylsl.StreamInlet(handle, max_buflen=buffer, recover=False, as_numpy=True)
        try:
            # Asking now keeps the first pull from fetching the description without a deadline.
            described = _patiently(self._inlet.info, stop).as_xml()
            self.source = source_of(parse_xml(_CONTROL_REFERENCE.sub("\ufffd", described)))
            _patiently(self._inlet.open_stream, stop)
            self.clock_offset = float(_patiently(self._inlet.time_correction, stop))
        except (LslError, ParseError, UnicodeError) as error:
            raise UserError(f"Cannot open the stream {listing.name}: {error}") from None
        self._most_samples = math.ceil(listing.rate)  # A backlog comes a second at a time, so that turns stay short.
        self._column = code_column(self.source)
        self._last_code = ("0", -np.inf)

    def pull(self, wanted: int, timeout: float) -> tuple[Array, Array]:
        samples, stamps = self._inlet.pull_chunk(timeout, wanted)
        if len(stamps) == wanted and (waiting := self._inlet.samples_available()):
            more, more_stamps = self._inlet.pull_chunk(0.0, min(waiting, self._most_samples))
            return np.concatenate([samples, more]), np.concatenate([stamps, more_stamps])
        return samples, stamps

    def pull_markers(self) -> list[tuple[float, str]]:
        return self._markers(0.0, _MOST_MARKERS_PER_PULL)

    def update_clock_offset(self) -> None:
        """Take liblsl's newest estimate, if it has one ready."""
        try:
            self.clock_offset = float(self._inlet.time_correction(0.0))
        except LslError:
            return

    def close(self) -> None:
        """Before an outlet of this process goes, or liblsl prints an error about it."""
        self._inlet.close_stream()

    def _markers(self, timeout: float, most: int) -> list[tuple[float, str]]:
        values, stamps = self._inlet.pull_chunk(timeout, most)
        texts = (marker_text(value)[: limits.MARKER_CHARACTERS] for value in values[:, self._column].tolist())
        markers = list(zip(stamps.tolist(), texts, strict=True))
        sampled = self.listing.rate and self.listing.sample_format != "string"
        return [marker for marker in markers if self._begins_a_code(*marker)] if sampled else markers

    def _begins_a_code(self, stamp: float, code: str) -> bool:
        """A numeric stream that declares a rate may rest at zero and hold each code, or send events only."""
        (before, then), self._last_code = self._last_code, (code, stamp)
        return code not in ("0", "nan") and (code != before or stamp - then > _HELD_CODE_SECONDS)


class MarkerInlet(LslInlet):
    """Read by a thread as markers come, since liblsl drops all that is unread when the outlet closes."""

    def __init__(self, listing: StreamListing, handle: Any, stop: threading.Event) -> None:
        super().__init__(listing, handle, stop)
        self._waiting: deque[tuple[float, str]] = deque()
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._read, name="lsl-markers", daemon=True)
        self._reader.start()

    def pull_markers(self) -> list[tuple[float, str]]:
        if not self._reader.is_alive() and not self._waiting:
            raise LslError("the stream was lost")
        return [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_MARKERS_PER_TURN))]

    def close(self) -> None:
        self._closed.set()

    def _read(self) -> None:
        try:
            while not self._closed.is_set():
                self._keep(self._markers(_STEP_SECONDS, 1))
                if self._inlet.samples_available():  # A large pull is costly even when it is empty.
                    self._keep(self._markers(0.0, _MOST_MARKERS_PER_PULL))
        except LslError:
            return

    def _keep(self, markers: list[tuple[float, str]]) -> None:
        if len(self._waiting) < limits.WAITING_MARKERS:
            self._waiting.extend(markers)
        else:
            self.overflowed += len(markers)
