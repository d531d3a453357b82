"""Printing that can neither block nor fail, for commands that decode."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from queue import Full, Queue
from typing import Any, TextIO

_MOST_WAITING_WRITES = 10_000
_LAST_WORDS_SECONDS = 2.0

_Writes = Queue[tuple[Any, bytes] | None]


class _QueuedStream(io.TextIOBase):
    def __init__(self, stream: TextIO, writes: _Writes) -> None:
        self._stream, self._writes, self._is_terminal = stream, writes, stream.isatty()
        # Unbuffered, as a thread that is blocked while it holds a buffer's lock would hang the exit.
        self._raw = getattr(stream.buffer, "raw", stream.buffer)

    def write(self, text: str) -> int:
        with suppress(Full):
            self._writes.put_nowait((self._raw, text.encode(self._stream.encoding, "backslashreplace")))
        return len(text)

    def isatty(self) -> bool:
        return self._is_terminal

    def fileno(self) -> int:
        return self._stream.fileno()


@contextmanager
def detached_output() -> Iterator[None]:
    """A thread does the writing, so that Ctrl-S, a full pipe or a closed one costs only the text."""
    writes: _Writes = Queue(_MOST_WAITING_WRITES)
    writer = threading.Thread(target=_write, args=(writes,), name="terminal", daemon=True)
    writer.start()
    output: Any = _QueuedStream(sys.stdout, writes)
    errors: Any = _QueuedStream(sys.stderr, writes)
    try:
        with redirect_stdout(output), redirect_stderr(errors):
            yield
    finally:
        with suppress(Full):
            writes.put_nowait(None)
        writer.join(_LAST_WORDS_SECONDS)


def _write(writes: _Writes) -> None:
    for raw, data in iter(writes.get, None):
        with suppress(OSError, ValueError):
            while data and (written := raw.write(data)):
                data = data[written:]
