"""The flags that groups of commands share, each declared once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.core import TyperCommand

from ..errors import UserError
from ..interface.settings import Settings, merged
from ..service.config import Config
from . import options as o

if TYPE_CHECKING:
    from ..io.boards.connection import Connection

_BARE = ""  # The value of --record when it is given none.


@dataclass(frozen=True)
class _StreamFlags:
    config: o.Config = None
    stream: o.Stream = None
    markers: o.Markers = None
    names: o.Names = None
    unit: o.Unit = None

    def changes(self, **more: Any) -> dict[str, Any]:
        """What the user set, in the file or by flags. `more` are the command's own."""
        own = {"stream": self.stream, "markers": self.markers, "names": self.names, "unit": self.unit}
        return o.changes(self.config, **own, **more)


@dataclass(frozen=True)
class FileFlags(_StreamFlags):
    rate: o.Rate = None
    encoding: o.Encoding = None

    def changes(self, **more: Any) -> dict[str, Any]:
        return super().changes(rate=self.rate, encoding=self.encoding, **more)

    def settings(self) -> Settings:
        return Config(self.changes()).settings


@dataclass(frozen=True)
class TrainingFlags(FileFlags):
    classes: o.Classes = None
    paradigm: o.ParadigmOption = None
    targets: o.Targets = None
    channels: o.Channels = None

    def changes(self, **more: Any) -> dict[str, Any]:
        tables = {"classes": o.class_table(self.classes), "targets": o.target_table(self.targets)}
        return super().changes(paradigm=self.paradigm, channels=self.channels, **tables, **more)


@dataclass(frozen=True)
class SourceFlags(_StreamFlags):
    board: Annotated[str | None, Option(metavar="NAME", help="Read a BrainFlow board, such as cyton or synthetic.")] = (
        None
    )
    board_option: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="How to reach the board, such as serial_port=COM3; repeat for more."),
    ] = None
    channels: o.Channels = None
    data_dir: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="The folder of protocols and participants' files. Default: calibration."),
    ] = None

    def changes(self, **more: Any) -> dict[str, Any]:
        return super().changes(channels=self.channels, **merged({"service": given(data_dir=self.data_dir)}, more))

    def connection(self) -> "Connection | None":
        if self.board is None:
            if self.board_option:
                raise UserError("--board-option needs --board.")
            return None
        from ..io.boards.connection import Connection

        return Connection(self.board, self.board_option or ())


@dataclass(frozen=True)
class ServiceFlags(SourceFlags):
    participant: o.Participant = None
    record: Annotated[
        str | None,
        Option(
            metavar="[FILE.xdf]",
            help="Record everything, the communicator too. Default: a new file in the participant's folder.",
        ),
    ] = None
    no_record: Annotated[
        bool, Option("--no-record", help="Record no EEG. Models, and what they learn in use, are still saved.")
    ] = False
    lsl_out: Annotated[
        bool, Option("--lsl-out", help="Share probabilities, commands, markers and a board's EEG on LSL.")
    ] = False
    classifier: o.Classifier = None
    takes: o.Takes = None
    pub: o.Pub = None
    control: o.Control = None

    def service_config(self, **more: Any) -> Config:
        if self.record is not None and self.no_record:
            raise UserError("Give --record or --no-record, not both.")
        record = False if self.no_record else True if self.record == _BARE else self.record
        service = given(participant=self.participant, lsl_out=self.lsl_out, pub=self.pub, control=self.control)
        changes = self.changes(**merged({"service": service | {"record": record}, **given(takes=self.takes)}, more))
        return Config(changes, o.classifier_from(self.classifier), records_text=self.record is not None)


def given(**flags: object) -> dict[str, Any]:
    """Those that the user gave, as settings."""
    return {name: str(value) if isinstance(value, Path) else value for name, value in flags.items() if value}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the fields of the command's first parameter, which is one of the classes above, into options."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    @wraps(command)
    def wrapper(**options: Any) -> None:
        command(first.annotation(**{name: options.pop(name) for name in shared if name in options}), **options)

    parameters = [*own, *shared.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


class Command(TyperCommand):
    """Lets --record stand alone, which Typer cannot declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], "-"], strict=False)
        words = [f"--record={_BARE}" if word == "--record" and after.startswith("-") else word for word, after in pairs]
        return super().parse_args(ctx, words)
