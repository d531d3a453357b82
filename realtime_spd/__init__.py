"""A real-time Riemannian decoder for brain-computer interfaces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .api import evaluate, serve, train
    from .classifiers import MDRM, RJDRDL, TSLDA, FgMDRM
    from .client import Client
    from .data.errors import UserError
    from .data.messages import Command, Decision
    from .data.stream import Chunk
    from .io.files.model_file import load_model, save_model
    from .pipeline import Pipeline

__all__ = [
    "MDRM",
    "RJDRDL",
    "TSLDA",
    "Chunk",
    "Client",
    "Command",
    "Decision",
    "FgMDRM",
    "Pipeline",
    "UserError",
    "__version__",
    "evaluate",
    "load_model",
    "save_model",
    "serve",
    "train",
]

# Loaded on first use, so that a game importing the client never waits for SciPy.
_MODULES = {
    ".api": ("evaluate", "serve", "train"),
    ".client": ("Client",),
    ".classifiers": ("MDRM", "RJDRDL", "TSLDA", "FgMDRM"),
    ".data.errors": ("UserError",),
    ".io.files.model_file": ("load_model", "save_model"),
    ".data.messages": ("Command", "Decision"),
    ".pipeline": ("Pipeline",),
    ".data.stream": ("Chunk",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
