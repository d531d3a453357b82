"""Running a benchmark's tasks in this process, on this machine's cores, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import Progress as Bar

from ...errors import UserError
from ..evaluation.workflow import why
from ..training.dataset import Progress

T = TypeVar("T")

_CONNECT_SECONDS = 10


def results_of(tasks: Sequence[Callable[[], T]], jobs: int, client: Any) -> Iterator[tuple[int, T | Exception]]:
    """Each task's index with its result, or with the error that it raised, as they finish."""
    numbered = [partial(_attempt, at, task) for at, task in enumerate(tasks)]
    if client:
        from distributed import as_completed

        futures = {client.submit(task, pure=False): at for at, task in enumerate(numbered)}
        for future in as_completed(futures, loop=client.loop):
            # A task that kills each worker that it is given to has the scheduler's error.
            yield (futures[future], error) if (error := future.exception()) else future.result()
    elif tasks:
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(task)() for task in numbered)


def _attempt(index: int, task: Callable[[], T]) -> tuple[int, T | Exception]:
    try:
        return index, task()
    except Exception as error:  # One person's failure must not stop the others.
        return index, UserError(why(error))


def cluster(scheduler: str | None) -> AbstractContextManager[Any]:
    """A Dask client, if there is a scheduler. Leaving it cancels what is left of its tasks."""
    if not scheduler:
        return nullcontext()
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
