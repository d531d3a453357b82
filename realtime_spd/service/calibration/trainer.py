"""Training in another process, so that the live loop keeps its pace."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from ...engine.model import Model
from ...errors import UserError
from ...io.files.model_file import load_model
from ...signal.eeg.recording import Recording
from .job import TrainingJob, TrainingResult, run_job

Trials = Callable[[], Recording]

_ORPHAN_SECONDS = 10  # With no work for this long the process ends by itself, as it must if the service is killed.


class Trainer(Executor):
    """One calibration's process. It starts with the calibration, since loading its libraries outlasts most training.

    After `train`, `result` gives the saved model and its outcome, or raises `UserError`.
    joblib's pool is used since it does not run the script that started the service a second time.
    """

    def __init__(self) -> None:
        self.result: Future[tuple[Model, TrainingResult]] = Future()
        self._pool, self._lock, self._is_closed = _new_pool(), threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_ready, name="trainer", daemon=True).start()

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        """A process that has died while it waited is replaced."""
        with self._lock:
            if self._is_closed.is_set():
                raise RuntimeError("The calibration is over.")
            try:
                return self._pool.submit(work, *arguments, **keywords)
            except BrokenExecutor:
                self._pool = _new_pool()
                return self._pool.submit(work, *arguments, **keywords)

    def train(self, job: TrainingJob, trials: Trials, classifier: object = None) -> None:
        threading.Thread(target=self._supervise, args=(job, trials, classifier), name="trainer", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._is_closed.set()
            self._pool.shutdown(wait=False, kill_workers=True)

    def _keep_ready(self) -> None:
        with suppress(RuntimeError):  # It was closed just now.
            while not self._is_closed.is_set():
                self.submit(_load_libraries)
                self._is_closed.wait(_ORPHAN_SECONDS / 2)

    def _supervise(self, job: TrainingJob, trials: Trials, classifier: object) -> None:
        path = Path(job.model_path)
        try:
            before = _written(path)
            try:
                outcome = self.submit(run_job, job, trials(), classifier).result()
            except Exception as error:  # The process may die, and a user's classifier can raise anything.
                why = str(error) if isinstance(error, UserError) else f"The training ended unexpectedly: {error!r:.300}"
                if _written(path) == before:
                    raise UserError(why) from None
                outcome = TrainingResult(notes=[f"The model was saved, but not scored. {why}"])
            self.result.set_result((load_model(path, classifier), outcome))
        except (UserError, OSError) as error:
            self.result.set_exception(UserError(str(error)))


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, timeout=_ORPHAN_SECONDS, initializer=_prepare_process)


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the service's to handle.
    threadpool_limits(1)


def _load_libraries() -> None:
    from ...offline.evaluation import workflow  # noqa: F401
    from ...offline.report import page  # noqa: F401


def _written(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
