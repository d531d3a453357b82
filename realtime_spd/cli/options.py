"""Options that several commands share, and how they combine with a settings file."""

import pkgutil
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import UserError
from ..interface.feed import DEFAULT_CONTROL, DEFAULT_FEED

Files = Annotated[list[Path], Argument(metavar="FILE...", help="EDF, BDF, GDF, FIF, BrainVision, EEGLAB, XDF or CSV.")]
File = Annotated[Path, Argument(metavar="FILE", help="EDF, BDF, GDF, FIF, BrainVision, EEGLAB, XDF or CSV.")]
Classes = Annotated[
    list[str] | None, Option("--class", metavar="NAME=MARKER", help="A class and its marker. Give one for each class.")
]
Decoder = Annotated[str | None, Option(metavar="NAME", help="tslda (default), mdrm, fgmdrm or rjdrdl.")]
Channels = Annotated[
    str | None, Option(metavar="C3,Cz,C4|all", help="The channels to decode. Default: those that suit the paradigm.")
]
ParadigmOption = Annotated[
    str | None, Option("--paradigm", metavar="NAME", help="imagery (default), cvep, ssvep or p300.")
]
Targets = Annotated[
    list[str] | None,
    Option("--target", metavar="NAME=HZ", help="An SSVEP target and its frequency. Give one for each target."),
]
Names = Annotated[str | None, Option(metavar="C3,Cz,-,C4", help="Names for the channels, in order; - leaves one out.")]
Unit = Annotated[
    str | None,
    Option(metavar="NAME", help="The EEG's true unit, if it declares a wrong one: volts, millivolts or microvolts."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of a file's text, such as latin-1, if it is not UTF-8.")
]
StartFrom = Annotated[
    Path | None, Option(metavar="MODEL", help="Begin with this model, or with `starter` or `nothing`.")
]
Classifier = Annotated[str | None, Option(metavar="MODULE:NAME", help="Your own scikit-learn or pyRiemann classifier.")]
Takes = Annotated[
    str | None, Option(metavar="windows|covariances", help="What your classifier is given. Default: by its first step.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="The pages' port on 127.0.0.1.")]
Skill = Annotated[float, Option(min=0, max=1, metavar="0..1", help="How strong the simulated person's response is.")]
AllowOrigin = Annotated[
    list[str] | None,
    Option(
        metavar="ORIGIN", help="Let pages from here, such as http://localhost:8000, read the feed; repeat for more."
    ),
]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A settings file. Flags override what it sets.")]
Adapt = Annotated[
    str | None,
    Option(
        metavar="MODE",
        help="What learns during use: off, recenter, self or supervised. Default: the model's, usually self.",
    ),
]
Stream = Annotated[str | None, Option(metavar="NAME", help="The EEG stream's name or source_id, if several fit.")]
Markers = Annotated[str | None, Option(metavar="NAME", help="The marker stream, or a file's trigger channel.")]
Rate = Annotated[float | None, Option(metavar="HZ", help="The sampling rate of a CSV file with no time column.")]
Pub = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help=f"The address at which decisions and commands are published. Default: {DEFAULT_FEED}."
    ),
]
Control = Annotated[
    str | None, Option(metavar="ADDRESS", help=f"The address that takes control requests. Default: {DEFAULT_CONTROL}.")
]
Participant = Annotated[
    str | None, Option(metavar="NAME", help="The person's name or code. Their models and recordings are kept under it.")
]
Player = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For games with several players: put this name in each command, and use the next free ports.",
    ),
]
Keys = Annotated[Path | None, Option(metavar="FOLDER", help="Encrypt with CURVE, using keys made by `keys`.")]
PlainFeed = Annotated[bool, Option("--plain-feed", help="With --keys, only the control socket is encrypted.")]
Seconds = Annotated[float | None, Option(min=0, metavar="N", help="Stop after this long.")]
Speed = Annotated[float, Option(min=0.1, max=100, metavar="TIMES", help="How many times faster than real time to run.")]


def changes(config: Path | None, **flags: Any) -> dict[str, Any]:
    """What the user set, in the file or by flags."""
    from ..interface.settings import Settings, merged, normalized
    from ..io.files.toml_file import read_changes

    return merged(read_changes(config, Settings()) if config else {}, normalized(Settings(), flags))


def class_table(pairs: list[str] | None) -> dict[str, list[str]] | None:
    """A name alone stands for the marker of that name. A name given twice has two markers."""
    table: dict[str, list[str]] = {}
    for pair in pairs or []:
        name, separator, marker = pair.partition("=")
        if not name.strip() or (separator and not marker.strip()):
            raise UserError(f"Give --class as NAME=MARKER, as in --class left=T1; got {pair!r}.")
        table.setdefault(name.strip(), []).append(marker or name)
    return table or None


def target_table(pairs: list[str] | None) -> dict[str, float] | None:
    table: dict[str, float] = {}
    for pair in pairs or []:
        name, _, hertz = pair.rpartition("=")
        if name.strip() in table:
            raise UserError(f"The target {name} is given twice.")
        try:
            table[name.strip()] = float(hertz.lower().removesuffix("hz").replace(",", ".") if name.strip() else "")
        except ValueError:
            raise UserError(f"Give --target as NAME=HZ, as in --target left=13; got {pair!r}.") from None
    return table or None


def one_decoder(decoder: str | None, classifier: str | None) -> str | None:
    if decoder and classifier:
        raise UserError("Give --decoder or --classifier, not both.")
    return decoder


def classifier_from(name: str | None) -> Any:
    """The operator's own estimator, or what their function or class of that name makes. Only a flag leads here."""
    if name is None:
        return None
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name.replace(".py:", ":"))
        return found() if isinstance(found, type) or not hasattr(found, "fit") else found
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UserError(f"Cannot get the classifier {name}: {error}. Give it as MODULE:NAME.") from None
