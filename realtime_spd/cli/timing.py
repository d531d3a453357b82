"""The command that measures, with a photodiode, how long after its marker a stimulus lights up."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import msgspec
from typer import Argument, Exit, Option

from ..errors import UserError
from ..service.config import Config
from . import options as o
from .flags import SourceFlags, with_flags
from .running import ANY_PORTS, open_page, run
from .terminal import log, say, say_json, stop_on_signal

if TYPE_CHECKING:
    from ..offline.timing.trace import Trace

_REQUEST_SECONDS, _SIGNAL_WAIT_SECONDS = 10.0, 20.0


@with_flags
def timing(
    flags: SourceFlags,
    channel: Annotated[str, Option(metavar="NAME", help="The channel that the photodiode is plugged into.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A recording. Default: measure now.")] = None,
    seconds: Annotated[float, Option(min=2, max=600, metavar="N", help="How long to measure live.")] = 20.0,
    refresh: Annotated[float, Option(min=20, max=1000, metavar="HZ", help="The screen's frames a second.")] = 60.0,
    plot: Annotated[Path, Option(metavar="FILE.png", help="Where to write the plot.")] = Path("timing.png"),
    json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address of the page.")] = False,
    control: Annotated[
        str | None, Option(metavar="ADDRESS", help="Measure through the service that is running at this address.")
    ] = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
) -> None:
    """Measure the delay from marker to light with a photodiode, live or in a recording."""
    from ..io.files.writing import check_output, write_atomically
    from ..io.zmq.feed import request
    from ..offline.timing.measurement import measure
    from ..offline.timing.plot import plot as draw
    from ..offline.timing.trace import Trace, capture
    from ..offline.timing.verdict import result_of
    from ..offline.training.reading import read_all

    if sum(map(bool, (file, flags.board, control))) > 1:
        raise UserError("Give only one of a file, --board and --control.")
    check_output(plot, ".png")
    if file:
        trace = Trace.of(read_all([file], Config(flags.changes(rate=rate, encoding=encoding)).settings)[0], channel)
    elif control:
        log.info("Waiting for flashes. Show them on the console's page /timing, or from your own program.")
        trace = capture(partial(request, control, timeout=_REQUEST_SECONDS), channel, seconds, stop_on_signal().wait)
    else:
        trace = _with_own_service(flags, channel, seconds, no_browser)
    result = result_of(measured := measure(trace, refresh))
    if json:
        say_json([msgspec.json.encode(result)])
    else:
        verdicts = [f"{each.title}: {each.grade}. {each.text}" for each in result.verdicts.values()]
        for line in (result.summary, *verdicts, *result.causes):
            say(line)
    kept = write_atomically(plot, draw(measured))
    log.info("Wrote %s.%s", plot, f" The file that was there is kept as {kept}." if kept else "")


def _with_own_service(flags: SourceFlags, channel: str, seconds: float, no_browser: bool) -> "Trace":
    from ..io.zmq.feed import request
    from ..offline.timing.trace import capture

    config = Config(flags.changes(service=ANY_PORTS | {"record": False}))
    with run(config, None, board=flags.connection()) as running, ThreadPoolExecutor(1, "timing") as thread:
        running.await_signal(_SIGNAL_WAIT_SECONDS)
        ask = partial(request, running.launched.control_address, timeout=_REQUEST_SECONDS)
        gathering: Future[Trace] = thread.submit(capture, ask, channel, seconds, running.stop.wait)

        def announce(url: str) -> None:
            page = f"{url}timing?{urlencode({'channel': channel, 'seconds': f'{seconds:g}'})}&command"
            log.info("Open %s on the participant's screen, or start your own stimulus program.", page)
            if not no_browser:
                open_page(page)

        try:
            running.with_pages(0, announce, finished=gathering.done)
            if running.stop.is_set():
                raise Exit(130)
        finally:
            running.stop.set()
        return gathering.result()
