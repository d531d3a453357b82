"""Commands that look at amplifiers."""

import time
from typing import Annotated

from typer import Exit, Option

from ..errors import listing
from ..interface.feed import Electrode
from ..interface.notices import worst_first
from .flags import SourceFlags, with_flags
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


@with_flags
def check(
    flags: SourceFlags,
    seconds: Annotated[float, Option(min=2, max=600, metavar="N", help="How long to listen.")] = 5.0,
) -> None:
    """Check electrodes, rate and markers. Exits with 1 if something needs fixing."""
    from ..interface.settings import Settings, override
    from ..io.lsl.library import clock, use_config
    from ..service.checkup import run_checkup
    from ..service.launch import searching

    settings = override(Settings(), flags.changes())
    use_config()
    with progress("Listening"), searching(settings, flags.connection()) as supervisor:
        checkup = run_checkup(supervisor, clock, time.sleep, settings, seconds)
    signal = checkup.signal
    say_table(
        ["Channel", "1-40 Hz (µV)", "Mains (µV)", "State"],
        ([each.name, f"{each.amplitude:g}", f"{each.mains:g}", _state(each)] for each in signal.electrodes),
    )
    say()
    for line in (*checkup.facts, *reversed(worst_first(signal.notices))):
        say(line)
    severities = {notice.severity for notice in signal.notices}
    only = f" for {listing(checkup.serves)} only" if checkup.serves else ""
    if "error" in severities:
        say("Verdict: not ready.")
    elif "warning" in severities:
        say(f"Verdict: usable{only}, but see to the points above first.")
    else:
        say(f"Verdict: ready{only}.")
    raise Exit(1 if severities - {"info"} else 0)
