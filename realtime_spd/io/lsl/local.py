"""Streams of this process. They are read like LSL's, but nothing of them reaches the network."""

import socket
import threading
import uuid
from collections import deque

import numpy as np

from ...geometry import Array
from ...signal.eeg.stream import Source
from ...signal.eeg.stream_choice import StreamListing
from .inlet import BUFFER_SECONDS, Inlet


class LocalInlet(Inlet):
    """Another thread fills it, by the same calls as it would an LSL outlet. Timestamps are on LSL's clock."""

    def __init__(self, source: Source, kind: str, source_id: str) -> None:
        shape = (len(source.channels), source.rate, source.sample_format)
        self.listing = StreamListing(uuid.uuid4().hex, source.name, kind, *shape, source_id, socket.gethostname())
        self.source = source
        self._blocks: deque[tuple[Array, Array]] = deque()
        self._markers: deque[tuple[float, str]] = deque()
        self._waiting = 0
        self._arrived = threading.Condition()

    def push_chunk(self, samples: Array, stamps: list[float]) -> None:
        with self._arrived:
            self._blocks.append((samples, np.array(stamps)))
            self._waiting += len(stamps)
            while self._waiting > BUFFER_SECONDS * self.listing.rate:
                self._waiting -= len(self._blocks.popleft()[1])
            self._arrived.notify()

    def push_sample(self, texts: list[str], stamp: float) -> None:
        self._markers.append((stamp, texts[0]))

    def pull(self, wanted: int, timeout: float) -> tuple[Array, Array]:
        blocks = [(np.empty((0, self.listing.channel_count), np.float32), np.empty(0))]
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting >= wanted, timeout)
            left = self._waiting - wanted - self.listing.rate  # A backlog comes a second at a time.
            while self._blocks and self._waiting > left:
                blocks.append(self._blocks.popleft())
                self._waiting -= len(blocks[-1][1])
        samples, stamps = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        return samples, stamps

    def pull_markers(self) -> list[tuple[float, str]]:
        return [self._markers.popleft() for _ in range(len(self._markers))]
