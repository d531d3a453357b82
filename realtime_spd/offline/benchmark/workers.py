"""Running a benchmark's tasks in this process, on this machine's cores, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import Progress as Bar

from ...errors import UserError
from ..training.dataset import Progress

_CONNECT_SECONDS = 10


class Workers:
    def __init__(self, jobs: int, scheduler: str | None) -> None:
        self._jobs, self._client = jobs, _connected(scheduler) if scheduler else None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()  # This cancels what is left of its tasks.

    def each(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, Any]]:
        """Each task's index with its result, or with the error that it raised, as they finish."""
        if self._client:
            from distributed import as_completed

            futures = {self._client.submit(_Task(function, each), pure=False): at for at, each in enumerate(tasks)}
            for future in as_completed(futures, loop=self._client.loop):
                # A task that kills each worker that it is given to has the scheduler's error.
                yield futures[future], future.exception() or future.result()
        elif tasks:
            parallel = Parallel(self._jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            yield from parallel(delayed(_numbered)(at, _Task(function, each)) for at, each in enumerate(tasks))


class _Task:
    """Dask would look into plain arguments, and take a user's text for the name of another task."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self) -> Any:
        try:
            return self._function(*self._arguments)
        except Exception as error:  # One person's failure must not stop the others.
            return UserError(str(error) if isinstance(error, UserError) else repr(error))


def _numbered(index: int, task: _Task) -> tuple[int, Any]:
    return index, task()


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise UserError('A cluster needs Dask. In a clone of realtime-spd, run: pip install -e ".[cluster]"') from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from None


@contextmanager
def progress_bar(own: Progress | None) -> Iterator[Progress]:
    """The caller's own, or else a bar in a terminal or a notebook."""
    console = Console(stderr=True)
    hidden = own is not None or not (sys.stderr.isatty() or console.is_jupyter)
    with Bar(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task("Benchmark", total=None)
        yield own or (lambda done, total: bar.update(task, completed=done, total=total))
