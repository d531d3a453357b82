"""Publishing a board as an LSL stream, so that the service and LabRecorder read it like any other amplifier."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ...errors import UserError
from ...signal.eeg.stream import Channel, Source
from .connection import Connection

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.01
_SILENT_SECONDS = 3.0  # BrainFlow reports no error when a board goes out of range; its samples just stop.
_RETRY_SECONDS = 1.0
_STOP_SECONDS = 2.0
_OTHER_CLOCK_SECONDS = 10.0


class PublishedBoard:
    """`problem` says why the board is disconnected, while it is.

    The stream stays open meanwhile, so a recording of it has a gap and goes on.
    """

    def __init__(self, connection: Connection, rate: float) -> None:
        from ..lsl.library import clock
        from ..lsl.outlets import open_outlet

        self.name = f"brainflow-{connection.name}"
        self.source_id = f"{self.name}-{uuid.uuid4().hex[:8]}"
        self.problem: str | None = None
        self._connection, self._clock = connection, clock
        channels = tuple(Channel(name, "EEG", "microvolts") for name in connection.board.electrodes.values())
        self._eeg = open_outlet(Source(self.name, rate, channels), "EEG", self.source_id)

    def run(self, stop: threading.Event) -> None:
        """Pass samples on until `stop` is set, and connect again whenever they end."""
        connected = True
        while not stop.is_set():
            try:
                if not connected:
                    self._connection.open()
                self._pass_on(stop)
            except UserError as error:
                if self.problem is None:
                    log.warning("%s Connecting again.", error)
                self.problem = f"{error} Connecting again."
            self._connection.close()
            connected = False
            stop.wait(_RETRY_SECONDS)
        self._connection.close()
        self._eeg = None

    def _pass_on(self, stop: threading.Event) -> None:
        board, heard, skew = self._connection.board, time.monotonic(), None
        while not stop.wait(_POLL_SECONDS):
            if not (data := self._connection.read()).size:
                if time.monotonic() - heard > _SILENT_SECONDS:
                    raise UserError(f"The board {self._connection.name} has stopped sending.")
                continue
            heard, self.problem, now = time.monotonic(), None, time.time()
            if skew is None:  # Most boards are stamped by this machine's clock, but some by their own.
                age = now - data[board.time_row, -1]
                skew = age if abs(age) > _OTHER_CLOCK_SECONDS else 0.0
            stamps = data[board.time_row] + (skew - now + self._clock())
            self._eeg.push_chunk(np.ascontiguousarray(data[list(board.electrodes)].T, np.float32), stamps.tolist())


@contextmanager
def published_board(name: str, options: Sequence[str] = ()) -> Iterator[PublishedBoard]:
    """Connect to a board, or raise `UserError`, and publish its EEG until the block ends."""
    connection, stop = Connection(name, options), threading.Event()
    rate = connection.open()
    try:
        board = PublishedBoard(connection, rate)
    except BaseException:
        connection.close()
        raise
    thread = threading.Thread(target=board.run, args=(stop,), name="brainflow", daemon=True)
    thread.start()
    try:
        yield board
    finally:
        stop.set()
        thread.join(_STOP_SECONDS)
