"""Training in another process, so that the live loop keeps its pace. This module is that process too."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from ...engine.model import Model
from ...errors import UserError
from ...io.files.model_file import load_model
from ...signal.eeg.stream import Marker, Source
from .buffer import SampleBuffer
from .job import TrainingJob, TrainingResult, run_job

_Header = tuple[TrainingJob, Source | None, int, list[tuple[int, Marker]]]


class Training(Protocol):
    """`result` gives the saved model and its outcome, or raises `UserError`."""

    result: Future[tuple[Model, TrainingResult]]

    def cancel(self) -> None: ...


StartTraining = Callable[[TrainingJob, SampleBuffer | None], Training]


class Trainer:
    """A plain subprocess: multiprocessing would run the script that started the service a second time."""

    command = (sys.executable, "-P", "-m", __name__)

    def __init__(self, job: TrainingJob, collection: SampleBuffer | None) -> None:
        self.result: Future[tuple[Model, TrainingResult]] = Future()
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._cancelled = False
        threading.Thread(target=self._supervise, args=(job, collection), name="trainer", daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._process:
                self._process.terminate()

    def _supervise(self, job: TrainingJob, collection: SampleBuffer | None) -> None:
        path = Path(job.model_path)
        try:
            before = _written(path)
            reply = self._run(job, collection)
            if isinstance(reply, str):
                if _written(path) == before:
                    raise UserError(reply)
                reply = TrainingResult(notes=[f"The model was saved, but not scored. {reply}"])
            self.result.set_result((load_model(path), reply))
        except (UserError, OSError) as error:
            self.result.set_exception(UserError(str(error)))

    def _run(self, job: TrainingJob, collection: SampleBuffer | None) -> TrainingResult | str:
        with self._lock:
            if self._cancelled:
                return "The training was cancelled."
            self._process = process = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is the service's to handle.
            )
        assert process.stdin and process.stdout
        with suppress(OSError), process.stdin:
            _send(process.stdin, job, collection)
        with process.stdout:
            reply = process.stdout.read()
        process.wait()
        try:
            return msgspec.json.decode(reply, type=TrainingResult | str)
        except msgspec.DecodeError:
            return "The training process ended unexpectedly. The log may say why."


def _written(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _send(pipe: IO[bytes], job: TrainingJob, collection: SampleBuffer | None) -> None:
    """A line of JSON, then the samples and their times, in pieces that never keep the live loop waiting."""
    header = (job, collection.source, collection.samples, collection.arrivals) if collection else (job, None, 0, [])
    pipe.write(msgspec.json.encode(header) + b"\n")
    for part in (0, 1):
        for block in collection.blocks if collection else ():
            pipe.write(block[part].tobytes())


def _receive(pipe: IO[bytes]) -> tuple[TrainingJob, SampleBuffer | None]:
    job, source, count, arrivals = msgspec.json.decode(pipe.readline(), type=_Header)
    if source is None:
        return job, None
    collection = SampleBuffer(source)
    samples = np.frombuffer(pipe.read(4 * count * len(source.channels)), np.float32).reshape(count, -1)
    collection.source, collection.arrivals = source, arrivals
    collection.blocks = [(samples, np.frombuffer(pipe.read(8 * count), np.float64))]
    return job, collection


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    job, collection = _receive(sys.stdin.buffer)
    threadpool_limits(1)
    reply: TrainingResult | str
    try:
        reply = run_job(job, collection)
    except UserError as error:
        reply = str(error)
    replies.write(msgspec.json.encode(reply))
    replies.flush()


if __name__ == "__main__":
    _work()
