"""Options that several commands share, and how they combine with a settings file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..data.errors import UserError
from ..data.messages import DEFAULT_CONTROL, DEFAULT_FEED

if TYPE_CHECKING:
    from ..data.settings import Settings

Files = Annotated[list[Path], Argument(metavar="FILE...", help="EDF, BDF, GDF, FIF, BrainVision, EEGLAB, XDF or CSV.")]
File = Annotated[Path, Argument(metavar="FILE", help="EDF, BDF, GDF, FIF, BrainVision, EEGLAB, XDF or CSV.")]
Classes = Annotated[list[str] | None, Option("--class", metavar="NAME=MARKER", help="A class and its marker; repeat.")]
Decoder = Annotated[str | None, Option(metavar="NAME", help="tslda (default), mdrm, fgmdrm or rjdrdl.")]
Channels = Annotated[str | None, Option(metavar="C3,Cz,C4|all", help="Default: the sensorimotor ones, if enough.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A settings file. Flags win over it.")]
Adapt = Annotated[str | None, Option(metavar="MODE", help="off, recenter (default), supervised or self.")]
Stream = Annotated[str | None, Option(metavar="NAME", help="The EEG stream's name or source_id, if several fit.")]
Markers = Annotated[str | None, Option(metavar="NAME", help="The marker stream, or a file's trigger channel.")]
Rate = Annotated[float | None, Option(metavar="HZ", help="The sampling rate of a CSV file with no time column.")]
Pub = Annotated[str | None, Option(metavar="ADDRESS", help=f"The feed. Default: {DEFAULT_FEED}.")]
Control = Annotated[str | None, Option(metavar="ADDRESS", help=f"The control socket. Default: {DEFAULT_CONTROL}.")]
Participant = Annotated[str | None, Option(metavar="NAME", help="Whose EEG this is.")]
DataDir = Annotated[Path | None, Option(metavar="FOLDER", help="Protocols and participants. Default: calibration.")]
Record = Annotated[Path | None, Option(metavar="FILE.xdf", help="Default: a new file in the participant's folder.")]
NoRecord = Annotated[bool, Option("--no-record", help="Record nothing.")]
Keys = Annotated[Path | None, Option(metavar="FOLDER", help="Encrypt with CURVE, using keys made by `keys`.")]
PlainFeed = Annotated[bool, Option("--plain-feed", help="With --keys, only the control socket is encrypted.")]
Seconds = Annotated[float | None, Option(min=0, metavar="N", help="Stop after this long.")]
Speed = Annotated[float, Option(min=0.1, max=100, metavar="TIMES", help="Faster or slower than real time.")]


def changes(config: Path | None, **flags: Any) -> dict[str, Any]:
    """What the user set, in the file or by flags."""
    from ..data.settings import Settings, merged, normalized
    from ..io.files.toml_file import read_changes

    return merged(read_changes(config, Settings()) if config else {}, normalized(Settings(), flags))


def settings_from(config: Path | None, **flags: Any) -> "Settings":
    from ..data.settings import Settings, override

    return override(Settings(), changes(config, **flags))


def class_table(pairs: list[str] | None) -> dict[str, list[str]] | None:
    """A name alone stands for the marker of that name. A name given twice has two markers."""
    table: dict[str, list[str]] = {}
    for pair in pairs or []:
        name, separator, marker = pair.partition("=")
        if not name.strip() or (separator and not marker.strip()):
            raise UserError(f"Give --class as NAME=MARKER, as in --class left=T1; got {pair!r}.")
        table.setdefault(name.strip(), []).append(marker or name)
    return table or None
