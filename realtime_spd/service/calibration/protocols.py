"""Finding a protocol by its name: in the data folder, or else among those that are shipped."""

from pathlib import Path

import msgspec

from ...engine.model import Model
from ...engine.registry import paradigm_named
from ...errors import UserError, listing
from ...interface.settings import merged, override
from ...io.files.toml_file import read_toml
from ..config import Task
from ..workspace import Workspace
from .plan import paradigm_in, task_of
from .protocol import Protocol

DEFAULT = "default"
_PACKAGE = Path(__file__).parents[2]
# A wheel carries the checkout's calibration/*.toml inside the package.
_SHIPPED = _PACKAGE / "protocols" if (_PACKAGE / "protocols").is_dir() else _PACKAGE.parent / "calibration"


def protocol_names(workspace: Workspace) -> list[str]:
    files = [*workspace.root.glob("*.toml"), *_SHIPPED.glob("*.toml")]
    return list(dict.fromkeys([DEFAULT, *sorted(path.stem for path in files)]))


def named_protocol(workspace: Workspace, name: str, task: Task, like: Model | None) -> Protocol:
    """The default one is that of the paradigm in the user's `task`, or else in the model that it is `like`."""
    own = workspace.protocol_path(name)
    for path in (own, _SHIPPED / own.name):
        if path.is_file():
            return read_toml(path, Protocol())
    if name != DEFAULT:
        raise UserError(f"There is no protocol named {name}. Protocols: {listing(protocol_names(workspace), 30)}.")
    if like and not {"paradigm", "targets"} & set(task):
        task = merged(task_of(like.settings), task)
    return _default(task)


def _default(task: Task) -> Protocol:
    paradigm = paradigm_in(task)
    if not (path := _SHIPPED / f"{paradigm_named(paradigm).task.protocol}.toml").is_file():
        classes = task.get("classes") or None  # Another package's paradigm.
        return override(Protocol(), {"paradigm": paradigm, "classes": classes and list(classes), "markers": classes})
    protocol = read_toml(path, Protocol())
    protocol = override(protocol, {"targets": task.get("targets") or None})
    if protocol.text and (grid := task.get("selection", {}).get("grid")):
        protocol = override(protocol, {"grid": grid})
        if not set(protocol.text) <= {item for row in grid for item in row}:
            return msgspec.structs.replace(protocol, text=(), trials=len(protocol.text))
    return protocol
