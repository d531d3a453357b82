"""The data folder. Requests name things; only this module turns names into paths."""

import time
from dataclasses import dataclass
from pathlib import Path

from ..data.errors import UserError, listing
from ..data.protocol import Protocol
from ..io.files.toml_file import read_toml
from ..io.files.writing import checked_name, unused_path

DEFAULT_PARTICIPANT = "anonymous"


@dataclass(frozen=True)
class Workspace:
    """Protocols lie in `root`; each participant's recordings, models and reports in a folder under it."""

    root: Path
    participant: str

    def __post_init__(self) -> None:
        checked_name(self.participant, "participant")

    def new_recording(self) -> Path:
        return unused_path(self._inside(self.participant, f"session-{_timestamp()}.xdf"))

    def new_model(self, name: str | None) -> Path:
        if name is None:
            return unused_path(self._model(f"model-{_timestamp()}"))
        if (path := self._model(name)).exists():
            raise UserError(f"{self.participant} already has a model named {name}. Choose another name.")
        return path

    def existing_model(self, name: str) -> Path:
        if not (path := self._model(name)).is_file():
            raise UserError(f"{self.participant} has no model named {name}. Models: {listing(self.models())}.")
        return path

    def protocol(self, name: str) -> Protocol:
        path = self._inside(checked_name(name, "protocol").removesuffix(".toml") + ".toml")
        if path.is_file():
            return read_toml(path, Protocol())
        if name == "default":
            return Protocol()
        raise UserError(f"There is no protocol named {name}. Protocols: {listing(self.protocols())}.")

    def models(self) -> list[str]:
        return sorted(path.stem for path in self._inside(self.participant).glob("*.npz"))

    def protocols(self) -> list[str]:
        return list(dict.fromkeys(["default", *sorted(path.stem for path in self.root.glob("*.toml"))]))

    def participants(self) -> list[str]:
        found = {path.name for path in self.root.glob("*") if path.is_dir() and not path.name.startswith(".")}
        return sorted(found | {self.participant})

    def _model(self, name: str) -> Path:
        return self._inside(self.participant, checked_name(name, "model").removesuffix(".npz") + ".npz")

    def _inside(self, *names: str) -> Path:
        path = self.root.joinpath(*names)
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise UserError(f"{'/'.join(names)} is a link that leads out of the data folder.")
        return path


def _timestamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")
