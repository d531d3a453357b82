"""The way in for a newcomer: the service, the console and its guide page in one command."""

from contextlib import closing
from dataclasses import replace
from typing import Annotated

from typer import Option

from ..errors import UserError
from . import options as o
from .flags import ServiceFlags, given, with_flags
from .running import open_page, run
from .terminal import log, say


@with_flags
def start(
    flags: ServiceFlags,
    simulate: Annotated[bool, Option("--simulate", help="Use a simulated person in place of an amplifier.")] = False,
    talk: Annotated[bool, Option("--talk", help="Go on to the communicator, in place of a game.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    adapt: o.Adapt = None,
    player: o.Player = None,
    port: o.Port = 8765,
    allow_origin: o.AllowOrigin = None,
) -> None:
    """Start everything, and open a page that leads from the amplifier to a first command."""
    from ..service.workspace import SIMULATED_PARTICIPANT
    from ..simulation.stand_in import StandIn

    if simulate and (flags.board or flags.stream):
        raise UserError("--simulate takes the place of an amplifier, so give neither --board nor --stream with it.")
    if simulate and not player:
        flags = replace(flags, participant=flags.participant or SIMULATED_PARTICIPANT)
    config = replace(flags.service_config(adaptation={"mode": adapt}, service=given(player=player)), talk=talk)
    if config.settings.service.keys:
        raise UserError("`start` runs on this machine alone, and uses no keys. Use `serve` and `console`.")

    def announce(url: str) -> None:
        page = f"{url}start?then={'talk' if talk else 'play'}"
        say(f"Open {page}")
        log.info("The operator's page is %s. Stop with Ctrl-C.", url)
        if not no_browser:
            open_page(page)

    with closing(StandIn()) as person:
        if simulate:
            person.switch_on()
        stand_in = None if flags.board or config.settings.stream else person
        with run(config, None, board=flags.connection(), stand_in=stand_in) as running:
            running.greet()
            running.with_pages(port, announce, allow_origin)
