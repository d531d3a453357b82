"""Commands that need no headset and leave no files: a calibrated simulated person at a real service."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..interface.feed import Command
from ..interface.settings import merged
from ..service.config import Config
from . import options as o
from .running import ANY_PORTS, Running, run
from .terminal import log, say

if TYPE_CHECKING:
    from ..simulation.stand_in import StandIn

_DEMO_SECONDS = 30.0
_DEMO_SKILL = 0.9


def sandbox(
    paradigm: o.ParadigmOption = None,
    targets: o.Targets = None,
    skill: o.Skill = 0.8,
    allow_origin: o.AllowOrigin = None,
    port: o.Port = 8765,
    pub: o.Pub = None,
    control: o.Control = None,
    config: o.Config = None,
) -> None:
    """Develop a game with no headset: steer a simulated player, and get real commands."""
    sockets = {"pub": pub, "control": control}
    changes = o.changes(config, paradigm=paradigm, targets=o.target_table(targets), service=sockets)
    with _rehearsal(changes, "sandbox", skill, steered=True) as (running, _):

        def announce(url: str) -> None:
            running.greet()
            say(f"Steer the simulated player on {url}sandbox or with `realtime-spd send intend label=NAME`.")
            log.info("Stop with Ctrl-C.")

        running.with_pages(port, announce, allow_origin)


def demo(
    paradigm: o.ParadigmOption = None,
    seconds: Annotated[float | None, Option(min=1, metavar="N", help="How long to decode. Default: 30.")] = None,
    console: Annotated[bool, Option("--console", help="Also serve the browser console, until Ctrl-C.")] = False,
    port: o.Port = 8765,
) -> None:
    """Train and decode live on a simulated person."""
    log.info("Setting up a simulated participant...")
    changes = o.changes(None, paradigm=paradigm, service=ANY_PORTS)
    with _rehearsal(changes, "demo", _DEMO_SKILL, steered=False) as (running, person):
        deadline = time.monotonic() + (seconds or (math.inf if console else _DEMO_SECONDS))
        output, meant = running.service.output, "rest"
        heard: list[tuple[Command, str]] = []

        def finished() -> bool:
            nonlocal meant
            if output.commands and not (heard and heard[-1][0] is output.commands[-1]):
                heard.append((command := output.commands[-1], meant))
                say(f"Command {command.label} ({command.confidence:.2f}); the simulated person meant {meant}.")
            meant = person.player.status().intent if person.player else meant
            return time.monotonic() > deadline

        if console:
            running.with_pages(port, lambda url: say(f"Console on {url}"), finished=finished)
        else:
            running.until(finished)
        right = sum(command.label == intent for command, intent in heard)
        say(f"On simulated EEG, {right} of {len(heard)} commands were right.")
        if latency := output.latency:
            say(f"Latency from newest sample to publishing: median {latency.p50_ms} ms, p99 {latency.p99_ms} ms.")


@contextmanager
def _rehearsal(changes: dict[str, Any], name: str, skill: float, steered: bool) -> Iterator[tuple[Running, "StandIn"]]:
    from ..simulation.settings import simulated_changes
    from ..simulation.stand_in import StandIn

    with tempfile.TemporaryDirectory(prefix="realtime-spd-", ignore_cleanup_errors=True) as folder:
        place = {"service": {"data_dir": folder, "record": False, "participant": name}}
        config = Config(merged(simulated_changes(changes), place))
        with closing(StandIn(config.settings, skill, steered)) as person:
            model = person.calibrated_model()
            person.switch_on()
            with run(config, model, stand_in=person) as running:
                yield running, person
