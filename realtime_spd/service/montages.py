"""The names that the operator has given to each amplifier's channels, which the data folder remembers."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..errors import UserError, listing
from ..interface.settings import Settings
from ..io.files.writing import replace_file, write_atomically
from ..io.lsl.inlet import Inlet
from ..signal.eeg.channels import canonical, names_of
from ..signal.eeg.stream import Channel, Source

log = logging.getLogger(__name__)

_LEFT_OUT = "-"


class _File(msgspec.Struct):
    """For each amplifier's name, the new name of each channel by the name that it declares."""

    amplifiers: dict[str, dict[str, str]] = {}
    version: Literal[1] = 1


class Montages:
    """The `names` setting wins over all that is remembered."""

    def __init__(self, settings: Settings) -> None:
        self._path = None if settings.names else Path(settings.service.data_dir, "electrodes.json")
        self._file, self._declared = (self._path and _read(self._path)) or _File(), Source("", 0, ())
        self._changed: dict[str, dict[str, str]] = {}

    def apply(self, inlet: Inlet) -> None:
        """To a new connection."""
        self._declared = inlet.source
        if (names := self._file.amplifiers.get(inlet.listing.name)) is not None:
            inlet.source = _renamed(inlet.source, names)
        inlet.assumes_names &= names is None and self._path is not None

    def rename(self, inlet: Inlet, names: Mapping[str, str]) -> None:
        present = dict(zip(map(canonical, names_of(inlet.source)), names_of(self._declared), strict=True))
        if unknown := [name for name in names if canonical(name) not in present]:
            raise UserError(f"There is no channel {listing(unknown)}. There are {listing(names_of(inlet.source), 80)}.")
        earlier = self._file.amplifiers.get(inlet.listing.name, {})
        chosen = earlier | {present[canonical(old)]: new.strip() for old, new in names.items()}
        source = _renamed(self._declared, chosen)
        keys = [canonical(name) for name in names_of(source)]
        if doubled := [new for new in names.values() if keys.count(canonical(new)) > 1]:
            raise UserError(f"Two channels would be named {listing(dict.fromkeys(doubled))}. Give each its own name.")
        self._file.amplifiers[inlet.listing.name] = self._changed[inlet.listing.name] = chosen
        inlet.source, inlet.assumes_names = source, False

    def save(self) -> None:
        """The file is read again, since another player's service shares it. One that cannot be read is kept."""
        if self._path:
            stored = _read(self._path)
            content = msgspec.json.encode(_File((stored.amplifiers if stored else {}) | self._changed))
            (replace_file if stored else write_atomically)(self._path, content)


def _read(path: Path) -> _File | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_File) if path.exists() else None
    except (OSError, msgspec.DecodeError) as error:
        log.warning("The electrodes' names in %s cannot be read, so the amplifier's own are used: %s.", path, error)
        return None


def _renamed(source: Source, names: Mapping[str, str]) -> Source:
    def channel(declared: Channel, new: str | None) -> Channel:
        if new == _LEFT_OUT:
            return replace(declared, kind="left out")
        return Channel(new, "", declared.unit) if new else declared

    return replace(source, channels=tuple(map(channel, source.channels, map(names.get, names_of(source)))))
