"""The table of commands."""

from typing import Annotated

import typer

from ..version import __version__
from . import amplifiers, bridge, checking, clients, demo, evaluation, recordings, sandbox, serving, start, study

app = typer.Typer(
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


for _command in (
    start.start,
    demo.demo,
    sandbox.sandbox,
    checking.streams,
    checking.check,
    serving.calibrate,
    recordings.train,
    recordings.pool,
    evaluation.evaluate,
    serving.serve,
    recordings.replay,
    study.study,
    study.export,
    clients.listen,
    clients.send,
    clients.console,
    bridge.bridge,
    amplifiers.simulate,
    amplifiers.play,
    clients.keys,
    clients.schema,
):
    app.command(short_help=(_command.__doc__ or "").partition("\n")[0])(_command)  # Else it is cut off.
