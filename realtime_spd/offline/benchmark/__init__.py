"""Comparing methods over people, through the live pipeline."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ...interface.feed import AdaptMode
from ..training.dataset import Progress
from .methods import methods_of
from .people import people_of
from .rows import COLUMNS, SCORES, Job, Row, digest_of, failed, rows_of
from .store import RowStore
from .workers import cluster, progress_bar, results_of

log = logging.getLogger(__name__)


def compare_methods(
    given_people: Any,
    given_methods: Any,
    shared: Mapping[str, Any],
    modes: Sequence[AdaptMode],
    subjects: Sequence[Any] | None,
    jobs: int,
    scheduler: str | None,
    cache: str | os.PathLike[str] | bool,
    progress: Progress | None,
) -> pd.DataFrame:
    """The table is in the order of the people, methods and modes as given, however the work was shared out."""
    people, methods = people_of(given_people, subjects), methods_of(given_methods, shared)
    work = [Job.of(person, method, people, modes) for person in people for method in methods]
    store = RowStore(cache) if cache else None
    with cluster(scheduler) as client, progress_bar(progress) as advance:
        # Each method may read other markers or another stream from the same files.
        readings = {repr(method.reading): method.reading for method in methods if store}
        reads = [(person, reading) for reading in readings.values() for person in people]
        digests: dict[str, dict[Any, str]] = {key: {} for key in readings}
        steps = len(reads) + 10 * len(work)
        for done, (at, digest) in enumerate(results_of([partial(digest_of, *each) for each in reads], jobs, client), 1):
            if isinstance(digest, str):
                person, reading = reads[at]
                digests[repr(reading)][person.name] = digest
            advance(done, steps)
        keys = [store.keys(job, digests[repr(job.method.reading)]) if store else {} for job in work]
        rows: list[dict[AdaptMode | None, Row]] = [store.find(own) if store else {} for own in keys]
        if kept := sum(map(len, rows)):
            log.info("%d rows are kept from an earlier run with the same data, methods and code.", kept)
        lacking = ([mode for mode in job.modes if mode not in own] for job, own in zip(work, rows, strict=True))
        waiting = [(at, replace(work[at], modes=own)) for at, own in enumerate(lacking) if own]
        tasks = [partial(rows_of, job) for _, job in waiting]
        for done, (index, result) in enumerate(results_of(tasks, jobs, client), 1 + len(work) - len(tasks)):
            at, job = waiting[index]
            rows[at] |= (fresh := failed(job, result) if isinstance(result, Exception) else result)
            if store:
                store.keep(keys[at], fresh)
            advance(len(reads) + 10 * done, steps)
    labelled = [
        {"person": job.person.name, "method": job.method.name} | own[mode]
        for job, own in zip(work, rows, strict=True)
        for mode in job.modes
    ]
    for name, method, reason in dict.fromkeys((r["person"], r["method"], r["error"]) for r in labelled if "error" in r):
        log.warning("%s, %s: %s", name, method, reason)
    return pd.DataFrame(labelled, columns=COLUMNS).astype(dict.fromkeys(SCORES, float))
