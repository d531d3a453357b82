"""A simulated player, a service and a web page in one command."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Annotated

from typer import Option

from . import options as o
from .clients import AllowOrigin
from .terminal import log, say, stop_on_signal

_CALIBRATION_SKILL = 0.8
_RHYTHM_SIZE = 3.0  # Large enough that a perfect player is possible.
_CHANNELS = 9
_THRESHOLD = 0.85  # In place of one from cross-validation, which would take longer than all the rest.


def sandbox(
    paradigm: o.ParadigmOption = None,
    targets: o.Targets = None,
    skill: Annotated[
        float, Option(min=0, max=1, metavar="0..1", help="How strong the simulated person's response is.")
    ] = 0.8,
    allow_origin: AllowOrigin = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The pages' port.")] = 8765,
    pub: o.Pub = None,
    control: o.Control = None,
    config: o.Config = None,
) -> None:
    """Develop a game with no headset: steer a simulated player, and get real commands."""
    from ..apps.console.server import run_console
    from ..engine.registry import settings_from
    from ..interface.settings import merged
    from ..service.launch import launch
    from ..simulation.actor import Actor
    from ..simulation.participant import SimulatedParticipant
    from ..simulation.player import SimulatedPlayer
    from ..simulation.settings import simulated_changes
    from .demo_setup import amplifier, private_folder
    from .simulated_model import simulated_model

    sockets = {"pub": pub, "control": control}
    changes = simulated_changes(o.changes(config, paradigm=paradigm, targets=o.target_table(targets), service=sockets))
    settings = settings_from(changes)
    earlier, today = (
        SimulatedParticipant(channels=_CHANNELS, session=day, drift=0, settings=settings) for day in (0, 1)
    )
    earlier.response.skill = _CALIBRATION_SKILL
    earlier.response.rhythm_size = today.response.rhythm_size = _RHYTHM_SIZE
    player = SimulatedPlayer(actor := Actor(today, None), skill)
    with ExitStack() as stack:
        folder = stack.enter_context(private_folder())
        stack.enter_context(amplifier(actor, "realtime-spd-sandbox", faults=player.catch_up))
        model = simulated_model(settings, earlier, earlier.response.calibration_labels(), "sandbox")
        model = model.with_info(usual_threshold=max(_THRESHOLD, model.info.usual_threshold))
        place = {"service": {"data_dir": str(folder), "record": False, "participant": "sandbox"}}
        launched = stack.enter_context(launch(merged(changes, place), model, player=player))
        feed, control = launched.feed_address, launched.control_address
        stop = stop_on_signal()
        threads = stack.enter_context(ThreadPoolExecutor(2))
        stack.callback(stop.set)

        def announce(url: str) -> None:
            say(f"Feed on {feed} and control on {control}")
            say(f"Steer the simulated player on {url}sandbox or with `realtime-spd send intend label=NAME`.")
            log.info("Stop with Ctrl-C.")

        helpers: list[Future[None]] = [
            threads.submit(
                run_console, port, feed, control, None, False, announce, stop=stop, origins=allow_origin or ()
            ),
            threads.submit(_pass_on_commands, feed, player.answered, stop),
        ]
        launched.loop.run(lambda: stop.is_set() or any(each.done() for each in helpers))
        stop.set()
        for each in helpers:
            each.result()


def _pass_on_commands(address: str, answered: Callable[[], None], stop: threading.Event) -> None:
    """The player's simulated screen, like a real one, moves on once something is chosen."""
    from ..io.zmq.feed import Subscription

    with closing(Subscription(address, ["command"])) as feed:
        while not stop.is_set():
            if feed.receive(0.1):
                answered()
