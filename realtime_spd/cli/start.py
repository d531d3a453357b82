"""The way in for a newcomer: the service, the console and its guide page in one command."""

import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Annotated

from typer import Option

from ..errors import UserError
from . import options as o
from .clients import AllowOrigin
from .running import Board, run, service_flags
from .terminal import log, say


def start(
    participant: o.Participant = None,
    simulate: Annotated[bool, Option("--simulate", help="Use a simulated person in place of an amplifier.")] = False,
    talk: Annotated[bool, Option("--talk", help="Go on to the communicator, in place of a game.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    board: o.Board = None,
    board_option: o.BoardOptions = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    names: o.Names = None,
    channels: o.Channels = None,
    unit: o.Unit = None,
    adapt: o.Adapt = None,
    player: o.Player = None,
    config: o.Config = None,
    data_dir: o.DataDir = None,
    no_record: o.NoRecord = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The pages' port on 127.0.0.1.")] = 8765,
    pub: o.Pub = None,
    control: o.Control = None,
    allow_origin: AllowOrigin = None,
) -> None:
    """Start everything, and open a page that leads from the amplifier to a first command."""
    from ..apps.console.server import run_console
    from ..service.workspace import SIMULATED_PARTICIPANT
    from .stand_in import StandIn

    if simulate and (board or stream):
        raise UserError("--simulate takes the place of an amplifier, so give neither --board nor --stream with it.")
    if simulate and not player:
        participant = participant or SIMULATED_PARTICIPANT
    sockets = {"pub": pub, "control": control, "player": player}
    flags = service_flags(None, no_record, participant=participant, data_dir=data_dir, **sockets)
    signal = {"stream": stream, "markers": markers, "names": names, "channels": channels, "unit": unit}
    changes = o.changes(config, **signal, adaptation={"mode": adapt}, service=flags)
    if changes["service"].get("keys"):
        raise UserError("`start` runs on this machine alone, and uses no keys. Use `serve` and `console`.")
    with ExitStack() as stack:
        lsl_config = None
        if simulate:
            from .demo_setup import private_folder

            lsl_config = stack.enter_context(private_folder()) / "lsl_api.cfg"
        person = stack.enter_context(closing(StandIn()))
        if simulate:
            person.switch_on()
        simulator = None if board or changes.get("stream") else person.switch_on
        running = stack.enter_context(
            run(changes, None, Board(board, board_option), lsl_config, player=person, start_simulator=simulator)
        )
        threads = stack.enter_context(ThreadPoolExecutor(1, "console"))
        stack.callback(running.stop.set)

        def announce(url: str) -> None:
            page = f"{url}start?then={'talk' if talk else 'play'}"
            say(f"Open {page}")
            log.info("The operator's page is %s. Stop with Ctrl-C.", url)
            if not no_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=(page,), name="browser", daemon=True).start()

        launched = running.launched
        say(running.greeting)
        addresses = (port and port + launched.seat, launched.feed_address, launched.control_address)
        console = threads.submit(
            run_console, *addresses, None, False, announce, stop=running.stop, origins=allow_origin or ()
        )
        while not (running.stop.is_set() or console.done()):
            running.turn()
            person.follow(running.service)
        running.stop.set()
        console.result()
