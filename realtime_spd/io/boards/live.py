"""Reading a board in a thread, straight into the service."""

import threading
import uuid
from collections import deque

import numpy as np

from ...errors import UserError
from ...geometry import Array
from ...interface.notices import Notice
from ...interface.notices.service import BOARD_LOST, PACKETS_LOST
from ...signal.eeg.stream import Channel, Source
from ...signal.eeg.stream_choice import AUXILIARY, SIMULATED_ID_PREFIX
from ..lsl.library import clock
from ..lsl.local import LocalInlet
from ..lsl.outlets import open_outlet
from .connection import Connection
from .packets import NOTABLE_LOSS, PacketPlacer

_POLL_SECONDS = 0.01
_SILENT_SECONDS = 3.0  # BrainFlow reports no error when a board goes out of range; its samples just stop.
_RETRY_SECONDS = 1.0
_STOP_SECONDS = 2.0
_OFFSET_READS = 500
_LOSS_SECONDS = 20.0
_BRIDGED = Channel("Interpolated", AUXILIARY)  # 1 where a sample fills a hole.


class LiveBoard(LocalInlet):
    """Connects at once or raises `UserError`. Later it connects again whenever the samples end, until `close`.

    If `shared`, its electrodes are also an LSL stream, for LabRecorder.
    """

    def __init__(self, connection: Connection, shared: bool = False) -> None:
        board, name, rate = connection.board, f"brainflow-{connection.name}", connection.open()
        electrodes = tuple(Channel(each, "EEG", board.unit) for each in board.electrodes.values())
        others = tuple(Channel(each, AUXILIARY) for each in board.auxiliary.values())
        source_id = f"{SIMULATED_ID_PREFIX if board.is_simulated else name}-{uuid.uuid4().hex[:8]}"
        super().__init__(Source(name, rate, (*electrodes, *others, _BRIDGED)), "EEG", source_id)
        self.assumes_names = board.assumes_names
        self._connection = connection
        self._outlet = open_outlet(Source(name, rate, electrodes), "EEG", source_id) if shared else None
        self._problem: Notice | None = None
        self._losses: deque[tuple[float, int, int]] = deque()  # When, how many samples were lost, and how many came.
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="brainflow", daemon=True)
        self._thread.start()

    def notices(self) -> list[Notice | None]:
        losses = self._losses.copy()
        lost, came = (sum(each[part] for each in losses) for part in (1, 2))
        share = lost / max(1, lost + came)
        return [self._problem, PACKETS_LOST(percent=float(f"{100 * share:.1g}")) if share >= NOTABLE_LOSS else None]

    def close(self) -> None:
        self._stop.set()
        self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        connected = True
        while not self._stop.is_set():
            try:
                if not connected:
                    self._connection.open()
                self._read_until_silent()
            except UserError as error:
                self._problem = BOARD_LOST(why=str(error))
            self._connection.close()
            connected = False
            self._stop.wait(_RETRY_SECONDS)
        self._outlet = None

    def _read_until_silent(self) -> None:
        board, heard = self._connection.board, clock()
        placer, ages = PacketPlacer(self.listing.rate), deque[float](maxlen=_OFFSET_READS)
        rows = [*board.electrodes, *board.auxiliary]
        while not self._stop.wait(_POLL_SECONDS):
            if not (data := self._connection.read()).size:
                if clock() - heard > _SILENT_SECONDS:
                    raise UserError(f"The board {self._connection.name} has stopped sending.")
                continue
            heard, self._problem = clock(), None
            # Some boards stamp by a clock of their own. The sample that came soonest tells how far off any clock is.
            ages.append(heard - data[board.time_row, -1])
            placed = placer.push(data[rows].T, data[board.counter_row], data[board.time_row] + min(ages))
            self._note_loss(heard, placed.lost, data.shape[1])
            if len(placed.times):
                self._pass_on(np.column_stack([placed.samples, placed.bridged]).astype(np.float32), placed.times)

    def _note_loss(self, now: float, lost: int, came: int) -> None:
        self._losses.append((now, lost, came))
        while now - self._losses[0][0] > _LOSS_SECONDS:
            self._losses.popleft()

    def _pass_on(self, samples: Array, times: Array) -> None:
        self.push_chunk(samples, times.tolist())
        if self._outlet:
            self._outlet.push_chunk(samples[:, : len(self._connection.board.electrodes)].copy(), times.tolist())
