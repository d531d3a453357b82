"""The whole product on a simulated amplifier."""

import math
import re
import threading
import time
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from . import options as o
from .terminal import log, say, stop_on_signal

_ANY_PORT = "tcp://127.0.0.1:*"
_QUICK_PROTOCOL = "trials = 6\nready = 3\nfixation = 1\npause = 1\npause_jitter = 0\n"
_ANOTHER_DAY = 4


def demo(
    paradigm: o.ParadigmOption = None,
    seconds: Annotated[float | None, Option(min=1, metavar="N", help="How long to decode. Default: about 30.")] = None,
    console: Annotated[bool, Option("--console", help="Also serve the browser console, until Ctrl-C.")] = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The console's port.")] = 8765,
) -> None:
    """Train and decode live on a simulated amplifier."""
    log.info("Setting up a simulated participant...")
    from ..engine.registry import paradigm_of
    from ..io.files.model_file import save_model
    from ..simulation.actor import Actor
    from ..simulation.participant import SimulatedParticipant
    from ..simulation.settings import simulated_settings
    from .demo_display import DISPLAYS, watch
    from .demo_setup import amplifier, private_folder, program
    from .simulated_model import simulated_model

    settings = simulated_settings({"paradigm": paradigm})
    earlier, participant = (SimulatedParticipant(session=day, settings=settings) for day in (0, _ANOTHER_DAY))
    earlier.response.skill = participant.response.skill = participant.response.demo_skill
    labels = participant.response.usual_labels()
    with ExitStack() as stack:
        config = (folder := stack.enter_context(private_folder())) / "lsl_api.cfg"
        (folder / "quick.toml").write_text(_QUICK_PROTOCOL)
        model = simulated_model(settings, earlier, labels, "demo")
        save_model(model, model_path := folder / "demo" / "simulated.npz")

        stop, actor = stop_on_signal(), Actor(participant, None, labels)
        display = DISPLAYS[paradigm_of(settings).scoring](model, labels, actor.skip_trial)
        stack.enter_context(amplifier(actor, "realtime-spd-demo", on_cue=display.cues.append))
        serve = ["serve", str(model_path), "--data-dir", str(folder), "--pub", _ANY_PORT, "--control", _ANY_PORT]
        greeting = stack.enter_context(program([*serve, "--participant", "demo"], config, stop))
        if stop.is_set():
            return
        feed, control = re.findall(r"tcp://\S+", greeting)
        log.info("The service reads simulated EEG from LSL and publishes on %s.", feed)
        schedule = participant.response.trials(labels, 1)
        if console:
            actor.follow(schedule)
            arguments = ["console", "--port", str(port), "--pub", feed, "--control", control]
            say(stack.enter_context(program(arguments, config, stop)))
            log.info("Stop with Ctrl-C.")
            wait_for(stop, seconds or math.inf)
            return
        watch(feed, display, seconds, lambda: actor.follow(schedule), stop)
    display.sum_up()


def wait_for(stop: threading.Event, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not stop.wait(0.2):  # On Windows an endless wait would never see Ctrl-C.
        pass
