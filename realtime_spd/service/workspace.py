"""The data folder. Requests name things; only this module turns names into paths."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import UserError, listing
from ..io.files.writing import checked_name, unused_path

DEFAULT_PARTICIPANT, SIMULATED_PARTICIPANT = "anonymous", "simulated"

_LEARNED, _UNCALIBRATED = ".learned", "uncalibrated"


def report_of(model: Path) -> Path:
    """What was learned from a model shares that model's report."""
    return model.with_name(f"{model.stem.removesuffix(_LEARNED)}.html")


@dataclass(frozen=True)
class Workspace:
    """Protocols and shared models lie in `root`, and all of one participant's files in a folder under it."""

    root: Path
    participant: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "participant", checked_name(self.participant, "participant"))

    @property
    def folder(self) -> Path:
        return self._inside(self.participant)

    def new_recording(self) -> Path:
        return unused_path(self._inside(self.participant, f"session-{_timestamp()}.xdf"))

    def new_model(self, name: str | None) -> Path:
        if name is None:
            return unused_path(self._model(f"model-{_timestamp()}"))
        if (path := self._model(name)).stem.endswith(_LEARNED):
            raise UserError(f"Names that end in {_LEARNED} are for what the decoder learns in use. Choose another.")
        if path.exists():
            raise UserError(f"{self.participant} already has a model named {name}. Choose another name.")
        return path

    def existing_model(self, name: str) -> Path:
        """The participant's own, or else a shared one."""
        for path in (own := self._model(name), self._inside(own.name)):
            if path.is_file():
                return path
        known = listing([*self.models(), *self.shared_models()])
        raise UserError(f"{self.participant} has no model named {name}. Models: {known}.")

    def learned_model(self, origin: Path | None) -> Path:
        """Where to keep what is learned from the model in this file, or with None from an uncalibrated one."""
        name = re.sub(r"^\W|[^\w .-]", "_", origin.stem.removesuffix(_LEARNED)) if origin else _UNCALIBRATED
        return self.root / self.participant / f"{name[: limits.NAME_CHARACTERS - len(_LEARNED)]}{_LEARNED}.npz"

    def origin_of(self, model: Path) -> Path | None:
        """The file that a learned model began as, if it is still beside it. Any other model is its own origin."""
        return origin if (origin := model.with_stem(model.stem.removesuffix(_LEARNED))).exists() else None

    @property
    def last_used(self) -> Path:
        return self.root / self.participant / "last-used.json"

    def new_note(self) -> Path:
        return unused_path(self.root / self.participant / f"unfinished-{_timestamp()}.json")

    def notes(self) -> list[Path]:
        """Those of every participant, the newest last."""
        return sorted(self.root.glob("*/unfinished-*.json"), key=lambda path: path.stem)

    def protocol_path(self, name: str) -> Path:
        return self._inside(checked_name(name, "protocol").removesuffix(".toml") + ".toml")

    def models(self) -> list[str]:
        return sorted(path.stem for path in self._inside(self.participant).glob("*.npz"))

    def shared_models(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("*.npz"))

    def reports(self) -> dict[str, str]:
        """The full path of each model's report."""
        folder = self._inside(self.participant).resolve()
        paths = {name: report_of(folder / f"{name}.npz") for name in self.models()}
        return {name: str(path) for name, path in paths.items() if path.is_file() and not path.is_symlink()}

    def describe(self, model: Path) -> tuple[str | None, bool]:
        """A model's name, unless that is another file's here, and whether its report is here."""
        own = self.root / self.participant / model.name
        if own.resolve() != model.resolve():
            return None if own.exists() else model.stem, False
        return model.stem, report_of(own).is_file()

    def latest_participant(self) -> str | None:
        """Who, with a name, was recorded last."""
        named = [path for path in self.root.glob("*/session-*.xdf") if path.parent.name != DEFAULT_PARTICIPANT]
        return max(named, key=lambda path: path.stem).parent.name if named else None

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
