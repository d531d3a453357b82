"""Training in another process, so that the live loop keeps its pace."""

import multiprocessing
import signal
import threading
from concurrent.futures import Future
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ..data.errors import UserError
from ..data.messages import Verdict
from ..data.recording import Recording, on_one_timeline
from ..data.settings import Settings
from ..data.stream import Marker, Source
from ..geometry import Array
from ..io.files.model_file import load_model, save_model
from ..io.files.writing import write_atomically
from ..model import Model


@dataclass(frozen=True)
class TrainingJob:
    """`arrivals` holds each marker with the number of samples that came before it."""

    source: Source
    blocks: list[tuple[Array, Array]]
    arrivals: list[tuple[int, Marker]]
    settings: Settings
    participant: str
    model_path: Path

    @property
    def report_path(self) -> Path:
        return self.model_path.with_suffix(".html")


class Trainer:
    """`result` gives the saved model, its verdict and what was left out, or raises `UserError`."""

    def __init__(self, job: TrainingJob) -> None:
        self.result: Future[tuple[Model, Verdict, list[str]]] = Future()
        context = multiprocessing.get_context("spawn")
        self._pipe, self._far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(self._far_end,), daemon=True)
        self._lock = threading.Lock()
        self._cancelled = False
        threading.Thread(target=self._supervise, args=(job,), name="trainer", daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._process.pid:
                self._process.terminate()

    def _supervise(self, job: TrainingJob) -> None:
        try:
            with self._lock, self._far_end:
                if self._cancelled:
                    return
                self._process.start()
            # In pieces, since sending one huge object would hold the interpreter from the live loop.
            for start in range(0, len(job.blocks), 100):
                self._pipe.send(job.blocks[start : start + 100])
            self._pipe.send(replace(job, blocks=[]))
            reply = self._pipe.recv()
            if isinstance(reply, str):
                raise UserError(reply)
            verdict, left_out = reply
            self.result.set_result((load_model(job.model_path), verdict, left_out))
        except UserError as error:
            self.result.set_exception(error)
        except (EOFError, OSError):
            self.result.set_exception(UserError("The training process ended unexpectedly. The log may say why."))
        finally:
            self._pipe.close()
            if self._process.pid:
                self._process.join()


def _work(pipe: Connection) -> None:
    from ..offline.dataset import build_dataset
    from ..offline.evaluation import evaluate
    from ..offline.metrics import verdict_of
    from ..offline.report import render_report
    from ..offline.summary import left_out_lines
    from ..offline.training import train

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the service's to handle.
    threadpool_limits(1)
    blocks = []
    while not isinstance(job := pipe.recv(), TrainingJob):
        blocks += job
    try:
        samples, times = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        dataset = build_dataset([Recording(job.source, samples, *on_one_timeline(times, job.arrivals))], job.settings)
        model, screened = train(dataset, job.participant)
        results = evaluate(dataset, jobs=1)
        save_model(model, job.model_path)
        write_atomically(job.report_path, render_report(dataset, model, screened, results))
        pipe.send((verdict_of(results[0]), left_out_lines(dataset, screened)))
    except UserError as error:
        pipe.send(str(error))
