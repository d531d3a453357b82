"""Commands that look at amplifiers."""

import time
from typing import Annotated

from typer import Exit, Option

from ..errors import listing
from ..interface.feed import Electrode
from . import options as o
from .running import Board
from .terminal import progress, say, say_table


def streams() -> None:
    """List the LSL streams on the network."""
    from ..io.lsl.library import discover, use_config

    use_config()
    found = sorted({*discover(), *discover()}, key=lambda stream: stream.name)
    if not found:
        say("No LSL streams were found. Start the amplifier's LSL program, or try `realtime-spd simulate`.")
        return
    say_table(
        ["Name", "Type", "Channels", "Rate", "Format", "Host", "source_id"],
        (
            [
                s.name,
                s.kind,
                s.channel_count,
                f"{s.rate:g} Hz" if s.rate else "irregular",
                s.sample_format,
                s.host,
                s.source_id,
            ]
            for s in found
        ),
    )


def _state(electrode: Electrode) -> str:
    return electrode.fault or ("hum" if electrode.hums else "ok")


def check(
    board: o.Board = None,
    board_option: o.BoardOptions = None,
    stream: o.Stream = None,
    unit: o.Unit = None,
    markers: o.Markers = None,
    names: o.Names = None,
    channels: Annotated[
        str | None, Option(metavar="C3,Cz,C4", help="Check only these channels. Default: all EEG channels.")
    ] = None,
    config: o.Config = None,
    seconds: Annotated[float, Option(min=2, max=600, metavar="N", help="How long to listen.")] = 5.0,
) -> None:
    """Check electrodes, rate and markers. Exits with 1 if something needs fixing."""
    from ..interface.settings import Settings, override
    from ..io.lsl.library import clock, use_config
    from ..service.checkup import run_checkup
    from ..service.launch import searching

    changes = o.changes(config, stream=stream, markers=markers, names=names, channels=channels, unit=unit)
    use_config()
    with Board(board, board_option).connected(changes) as (changes, _):
        settings = override(Settings(), changes)
        with progress("Listening"), searching(settings) as supervisor:
            checkup = run_checkup(supervisor, clock, time.sleep, settings, seconds)
    signal = checkup.signal
    say_table(
        ["Channel", "1-40 Hz (µV)", "Mains (µV)", "State"],
        ([each.name, f"{each.amplitude:g}", f"{each.mains:g}", _state(each)] for each in signal.electrodes),
    )
    say()
    for line in (*checkup.facts, *signal.warnings, *signal.problems):
        say(line)
    only = f" for {listing(checkup.serves)} only" if checkup.serves else ""
    if signal.problems:
        say("Verdict: not ready.")
    else:
        say(
            f"Verdict: usable{only}, but see to the points above first."
            if signal.warnings
            else f"Verdict: ready{only}."
        )
    raise Exit(1 if signal.problems or signal.warnings else 0)
