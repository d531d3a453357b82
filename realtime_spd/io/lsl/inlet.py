"""One connection to one LSL stream. Every call has a deadline."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from xml.etree.ElementTree import ParseError

import numpy as np

from ...data import limits
from ...data.errors import UserError
from ...data.stream_choice import StreamListing, marker_text
from ...geometry import Array
from ..xdf.stream_xml import parse_xml, source_of
from .library import LslError, pylsl

_STEP_SECONDS = 0.2  # liblsl ignores signals while it waits, so it never waits longer.
_OPEN_SECONDS = 3.0
_BUFFER_SECONDS = 120
_MOST_MARKERS_PER_PULL = 64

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
    """Raises `LslError` once the outlet is gone.

    liblsl's own recovery stays off: it resumes a stream whose rate or channels have changed without
    saying so. Its timestamp processing stays off too, because dejittering hides gaps.
    """

    def __init__(self, listing: StreamListing, handle: Any, stop: threading.Event) -> None:
        limits.require_at_most(listing.channel_count, limits.STREAM_CHANNELS, f"Channels in {listing.name}")
        limits.require_at_most(listing.rate, limits.RATE_HZ, f"The rate of {listing.name} in Hz")
        self.listing = listing
        self._inlet = pylsl.StreamInlet(handle, max_buflen=_BUFFER_SECONDS, recover=False, as_numpy=True)
        try:
            # Asking now keeps the first pull from fetching the description without a deadline.
            self.source = source_of(parse_xml(_patiently(self._inlet.info, stop).as_xml()))
            _patiently(self._inlet.open_stream, stop)
            self.clock_offset = float(_patiently(self._inlet.time_correction, stop))
        except (LslError, ParseError, UnicodeError) as error:
            raise UserError(f"Cannot open the stream {listing.name}: {error}") from None
        self._most_samples = max(limits.HOP_SAMPLES, round(listing.rate))

    def pull(self, wanted: int, timeout: float) -> tuple[Array, Array]:
        """Block until `wanted` samples have come or the time is up; return those and any more that wait."""
        samples, stamps = self._inlet.pull_chunk(timeout, wanted)
        if len(stamps) == wanted and (waiting := self._inlet.samples_available()):
            more, more_stamps = self._inlet.pull_chunk(0.0, min(waiting, self._most_samples))
            return np.concatenate([samples, more]), np.concatenate([stamps, more_stamps])
        return samples, stamps

    def pull_markers(self) -> list[tuple[float, str]]:
        """The markers that wait, with their own timestamps."""
        values, stamps = self._inlet.pull_chunk(
            0.0, max(1, min(self._inlet.samples_available(), _MOST_MARKERS_PER_PULL))
        )
        texts = (marker_text(value)[: limits.MARKER_CHARACTERS] for value in values[:, 0].tolist())
        return list(zip(stamps.tolist(), texts, strict=True))

    def update_clock_offset(self) -> None:
        """Take liblsl's newest estimate, if it has one ready."""
        try:
            self.clock_offset = float(self._inlet.time_correction(0.0))
        except LslError:
            return
