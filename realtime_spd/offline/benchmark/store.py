"""Finished rows on disk, each under a hash of all that it depends on, so that a stale one is never found."""

import inspect
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib
import msgspec

from ...engine.model import Model
from ...engine.registry import paradigms
from ...interface.feed import AdaptMode
from ...io.files.model_file import model_to_bytes
from ...io.files.writing import replace_file, require_writable
from .own_code import code_of
from .rows import Job, Row

log = logging.getLogger(__name__)

Keys = dict[AdaptMode | None, str]


class RowStore:
    """With True for a folder, the user's cache folder is used."""

    def __init__(self, folder: str | os.PathLike[str] | bool) -> None:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "realtime-spd", "benchmark")
        self._folder = usual if isinstance(folder, bool) else Path(folder)
        require_writable(self._folder)

    def keys(self, job: Job, digests: Mapping[Any, str]) -> Keys:
        """Empty if the person's runs could not be read, or the method cannot be told from another."""
        start = job.method.start_from
        start = model_to_bytes(start) if isinstance(start, Model) else start
        try:
            method = replace(job.method, name="", start_from=start.read_bytes() if isinstance(start, Path) else start)
            data = [digests[job.person.name], *(digests.get(each.name) for each in job.others)]
            code = _package_code(), list(code_of(method.classifier, {}))
            # A dictionary's hash ignores its order, which matters for classes.
            key = joblib.hash((data, method, repr(method.changes), code))
        except Exception as error:  # Hashing an estimator of the user's can raise anything.
            if job.person.name in digests:
                log.info("The rows of %s, %s will not be kept: %r", job.person.name, job.method.name, error)
            return {}
        return {mode: f"{key}-{mode}" for mode in job.modes}

    def find(self, keys: Keys) -> dict[AdaptMode | None, Row]:
        rows = {}
        for mode, key in keys.items():
            with suppress(OSError, msgspec.DecodeError):
                rows[mode] = msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Row)
        return rows

    def keep(self, keys: Keys, rows: Mapping[AdaptMode | None, Row]) -> None:
        """A failure is tried again the next time."""
        for mode, row in rows.items():
            if mode in keys and "error" not in row:
                replace_file(self._folder / f"{keys[mode]}.json", msgspec.json.encode(row))


@cache
def _package_code() -> str:
    """With the libraries' versions. Ours says too little while someone works on the package or on a paradigm."""
    files = {path for path in Path(__file__).parents[2].rglob("*") if path.suffix in (".py", ".npz")}
    files |= {Path(inspect.getfile(type(each))) for each in paradigms().values()}
    libraries = sorted(f"{each.name} {each.version}" for each in distributions())
    return str(joblib.hash([libraries, *(path.read_bytes() for path in sorted(files))]))
