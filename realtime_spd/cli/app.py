"""The table of commands."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..version import __version__
from . import (
    amplifiers,
    benchmark,
    bridge,
    checking,
    clients,
    evaluation,
    recordings,
    sandbox,
    serving,
    start,
    study,
    timing,
)
from .flags import Command

_SECTIONS: dict[str, tuple[Any, ...]] = {
    "Main commands": (start.start, checking.check, serving.calibrate, serving.serve, evaluation.evaluate),
    "With recordings": (
        recordings.train,
        recordings.pool,
        benchmark.benchmark,
        recordings.replay,
        study.study,
        study.export,
    ),
    "With no headset": (sandbox.demo, sandbox.sandbox, amplifiers.simulate, amplifiers.play),
    "With a running service": (clients.console, clients.listen, clients.send, bridge.bridge),
    "Setting up": (timing.timing, checking.streams, clients.keys, clients.schema),
}


class _InSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(each.__name__, each.__doc__.partition("\n")[0]) for each in commands])


app = typer.Typer(
    cls=_InSections,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"realtime-spd {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A real-time Riemannian BCI decoder: EEG in over LSL, labels out over ZeroMQ.

    Begin with `realtime-spd start`, or with no amplifier `realtime-spd start --simulate`.
    """


for _command in (each for section in _SECTIONS.values() for each in section):
    app.command(cls=Command)(_command)
