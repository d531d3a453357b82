"""Training in another process, so that the live loop keeps its pace."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from ...engine.model import Model
from ...errors import UserError
from ...io.files.model_file import load_model
from ...signal.eeg.recording import Recording
from .job import TrainingJob, TrainingResult, run_job

Trials = Callable[[], Recording]

_ORPHAN_SECONDS = 10  # If the service is killed, its process finishes the model and then ends by itself.


class Trainer:
    """One calibration's process. It starts with the calibration, since loading its libraries outlasts most training.

    After `train`, `result` gives the saved model and its outcome, or raises `UserError`.
    joblib's pool is used since it does not run the script that started the service a second time.
    """

    def __init__(self) -> None:
        self.result: Future[tuple[Model, TrainingResult]] = Future()
        self.pool = ProcessPoolExecutor(1, timeout=_ORPHAN_SECONDS, initializer=_prepare_process)
        self._is_closed = threading.Event()
        threading.Thread(target=self._keep_ready, name="trainer", daemon=True).start()

    def train(self, job: TrainingJob, trials: Trials, classifier: object = None) -> None:
        threading.Thread(target=self._supervise, args=(job, trials, classifier), name="trainer", daemon=True).start()

    def close(self) -> None:
        self._is_closed.set()
        self.pool.shutdown(wait=False, kill_workers=True)

    def _keep_ready(self) -> None:
        with suppress(RuntimeError):  # The pool has been closed, or its process has died.
            while not self._is_closed.is_set():
                self.pool.submit(_load_libraries)
                self._is_closed.wait(_ORPHAN_SECONDS / 2)

    def _supervise(self, job: TrainingJob, trials: Trials, classifier: object) -> None:
        path = Path(job.model_path)
        try:
            before = _written(path)
            try:
                outcome = self.pool.submit(run_job, job, trials(), classifier).result()
            except Exception as error:  # The process may die, and a user's classifier can raise anything.
                why = str(error) if isinstance(error, UserError) else f"The training ended unexpectedly: {error!r:.300}"
                if _written(path) == before:
                    raise UserError(why) from None
                outcome = TrainingResult(notes=[f"The model was saved, but not scored. {why}"])
            self.result.set_result((load_model(path, classifier), outcome))
        except (UserError, OSError) as error:
            self.result.set_exception(UserError(str(error)))


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the service's to handle.
    threadpool_limits(1)


def _load_libraries() -> None:
    from ...offline.evaluation import workflow  # noqa: F401
    from ...offline.report import page  # noqa: F401


def _written(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
