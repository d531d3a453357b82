"""A real-time Riemannian decoder for brain-computer interfaces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .api import benchmark, evaluate, serve, train
    from .classifiers import MDRM, RJDRDL, TSLDA, FgMDRM
    from .classifiers.adaptive import Adaptive
    from .client import Client
    from .engine.pipeline import Pipeline
    from .errors import UserError
    from .interface.feed import Command, Decision
    from .io.files.model_file import load_model, save_model
    from .io.files.starter import uncalibrated
    from .signal.eeg.stream import Chunk

__all__ = [
    "MDRM",
    "RJDRDL",
    "TSLDA",
    "Adaptive",
    "Chunk",
    "Client",
    "Command",
    "Decision",
    "FgMDRM",
    "Pipeline",
    "UserError",
    "__version__",
    "benchmark",
    "evaluate",
    "load_model",
    "save_model",
    "serve",
    "train",
    "uncalibrated",
]

# Loaded on first use, so that a game importing the client never waits for SciPy.
_MODULES = {
    ".api": ("benchmark", "evaluate", "serve", "train"),
    ".client": ("Client",),
    ".classifiers": ("MDRM", "RJDRDL", "TSLDA", "FgMDRM"),
    ".classifiers.adaptive": ("Adaptive",),
    ".io.files.starter": ("uncalibrated",),
    ".errors": ("UserError",),
    ".io.files.model_file": ("load_model", "save_model"),
    ".interface.feed": ("Command", "Decision"),
    ".engine.pipeline": ("Pipeline",),
    ".signal.eeg.stream": ("Chunk",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
