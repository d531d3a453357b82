"""A real-time Riemannian decoder for brain-computer interfaces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .client import Client
    from .decoders import MDRM, RJDRDL, TSLDA, FgMDRM
    from .errors import UserError
    from .io.model_file import load_model, save_model
    from .messages import Command, Decision
    from .pipeline import Pipeline
    from .records import Chunk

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
    "load_model",
    "save_model",
]

# Loaded on first use, so that a game importing the client never waits for SciPy.
_MODULES = {
    ".client": ("Client",),
    ".decoders": ("MDRM", "RJDRDL", "TSLDA", "FgMDRM"),
    ".errors": ("UserError",),
    ".io.model_file": ("load_model", "save_model"),
    ".messages": ("Command", "Decision"),
    ".pipeline": ("Pipeline",),
    ".records": ("Chunk",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
