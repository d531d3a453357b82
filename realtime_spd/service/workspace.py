"""The data folder. Requests name things; only this module turns names into paths."""

import re
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from .. import limits
from ..errors import UserError, listing
from ..io.files.starter import STARTER
from ..io.files.writing import checked_name, unused_path

DEFAULT_PARTICIPANT, SIMULATED_PARTICIPANT = "anonymous", "simulated"

_LEARNED, _UNCALIBRATED = ".learned", "uncalibrated"
_TIMESTAMP = "%Y%m%d-%H%M%S"
_VISIT_FILE = re.compile(r"(\d{8}-\d{6})(?:\+\d+)? (.+)")


def report_of(model: Path) -> Path:
    """What was learned from a model shares that model's report."""
    return model.with_name(f"{model.stem.removesuffix(_LEARNED)}.html")


@dataclass(frozen=True)
class EarlierVisit:
    """The file has the `model` of that name as it was when the visit began."""

    path: Path
    timestamp: str
    model: str

    @property
    def name(self) -> str:
        return self.path.stem.partition(" ")[0]

    @property
    def began(self) -> str:
        return re.sub(r"(....)(..)(..)-(..)(..)(..)", r"\1-\2-\3T\4:\5:\6", self.timestamp)


@dataclass(frozen=True)
class Workspace:
    """Protocols and shared models lie in `root`, and all of one participant's files in a folder under it.

    A named participant's `simulated` visits have a folder of their own.
    """

    root: Path
    participant: str
    simulated: bool = False

    def __post_init__(self) -> None:
        # Windows and macOS give Ada and ada one folder, so everywhere they are one person.
        name = checked_name(self.participant, "participant")
        known = [DEFAULT_PARTICIPANT, SIMULATED_PARTICIPANT, *self._folder_names()]
        if name not in known:
            name = next((each for each in known if each.casefold() == name.casefold()), name)
        object.__setattr__(self, "participant", name)
        object.__setattr__(self, "simulated", self.is_named and (self.simulated or name == SIMULATED_PARTICIPANT))

    @property
    def is_named(self) -> bool:
        return self.participant != DEFAULT_PARTICIPANT

    @property
    def folder(self) -> Path:
        return self._inside(*self._place)

    def claim(self) -> BaseFileLock:
        """A lock on a named participant's folder. The system releases it if this process dies."""
        lock = FileLock(self.folder / ".in-use", timeout=0, thread_local=False)
        try:
            if self.is_named:
                lock.acquire()
        except Timeout:
            raise UserError(
                f"Another service is running for {self.participant}, and each would overwrite what the other learns. "
                "Stop that one, or give another participant."
            ) from None
        except (OSError, NotImplementedError):
            pass  # Whatever writes there will name the cause.
        return lock

    def new_recording(self) -> Path:
        return unused_path(self.folder / f"session-{_timestamp()}.xdf")

    def new_model(self, name: str | None) -> Path:
        if name is None:
            return unused_path(self._model(f"model-{_timestamp()}"))
        if (path := self._model(name)).stem.endswith(_LEARNED):
            raise UserError(f"Names that end in {_LEARNED} are for what the decoder learns in use. Choose another.")
        if path.exists():
            raise UserError(f"{self.participant} already has a model named {name}. Choose another name.")
        return path

    def existing_model(self, name: str) -> Path:
        """The participant's own, or else a shared one, or else the starter."""
        for path in (own := self._model(name), self._inside(own.name)):
            if path.is_file():
                return path
        if own.name == STARTER.name:
            return STARTER
        known = listing([*self.models(), *self.shared_models()])
        raise UserError(f"{self.participant} has no model named {name}. Models: {known}.")

    def learned_model(self, origin: Path | None) -> Path:
        """Where to keep what is learned from the model in this file, or with None from an uncalibrated one."""
        name = re.sub(r"^\W|[^\w .-]", "_", origin.stem.removesuffix(_LEARNED)) if origin else _UNCALIBRATED
        return self.root.joinpath(*self._place) / f"{name[: limits.NAME_CHARACTERS - len(_LEARNED)]}{_LEARNED}.npz"

    def origin_of(self, model: Path) -> Path | None:
        """The file that a learned model began as, if it is still beside it. Any other model is its own origin."""
        return origin if (origin := model.with_stem(model.stem.removesuffix(_LEARNED))).exists() else None

    @property
    def last_used(self) -> Path:
        return self.root.joinpath(*self._place) / "last-used.json"

    def new_visit(self, model: Path) -> Path:
        """Where to keep this model as a visit found it."""
        folder, stamp = self.folder / "visits", _timestamp()
        alike = len(list(folder.glob(f"{stamp}*.npz")))
        return folder / f"{stamp}{f'+{alike:03}' if alike else ''} {self.learned_model(model).name}"

    def visits(self) -> list["EarlierVisit"]:
        """The newest first."""
        found = ((path, _VISIT_FILE.fullmatch(path.stem)) for path in sorted(self.folder.glob("visits/*.npz")))
        return [EarlierVisit(path, match[1], match[2]) for path, match in found if match][::-1]

    def new_note(self) -> Path:
        return unused_path(self.root.joinpath(*self._place) / f"unfinished-{_timestamp()}.json")

    def notes(self) -> list[Path]:
        """Those of every participant, the newest last."""
        return sorted(self.root.glob("*/unfinished-*.json"), key=lambda path: path.stem)

    def protocol_path(self, name: str) -> Path:
        return self._inside(checked_name(name, "protocol").removesuffix(".toml") + ".toml")

    def models(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.npz"))

    def shared_models(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("*.npz"))

    def reports(self) -> dict[str, str]:
        """The full path of each model's report."""
        folder = self.folder.resolve()
        paths = {name: report_of(folder / f"{name}.npz") for name in self.models()}
        return {name: str(path) for name, path in paths.items() if path.is_file() and not path.is_symlink()}

    def describe(self, model: Path) -> tuple[str | None, bool]:
        """A model's name, unless that is another file's here, and whether its report is here."""
        own = self.root.joinpath(*self._place) / model.name
        if own.resolve() != model.resolve():
            return None if own.exists() else model.stem, False
        return model.stem, report_of(own).is_file()

    def latest_participant(self) -> str | None:
        """Who, with a name, was recorded last."""
        named = [path for path in self.root.glob("*/session-*.xdf") if path.parent.name != DEFAULT_PARTICIPANT]
        return max(named, key=lambda path: path.stem).parent.name if named else None

    def participants(self) -> list[str]:
        return sorted({*self._folder_names(), self.participant})

    @property
    def _place(self) -> tuple[str, ...]:
        apart = self.simulated and self.participant != SIMULATED_PARTICIPANT
        return (SIMULATED_PARTICIPANT, self.participant) if apart else (self.participant,)

    def _folder_names(self) -> list[str]:
        folders = (path for path in sorted(self.root.glob("*")) if path.is_dir() and not path.name.startswith("."))
        return [unicodedata.normalize("NFC", path.name) for path in folders]

    def _model(self, name: str) -> Path:
        return self._inside(*self._place, checked_name(name, "model").removesuffix(".npz") + ".npz")

    def _inside(self, *names: str) -> Path:
        path = self.root.joinpath(*names)
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise UserError(f"{'/'.join(names)} is a link that leads out of the data folder.")
        return path


def _timestamp() -> str:
    return time.strftime(_TIMESTAMP)
