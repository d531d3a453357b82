"""The whole product on a simulated amplifier."""

import math
import re
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from .terminal import log, say, stop_on_signal

_ANY_PORT = "tcp://127.0.0.1:*"
_QUICK_PROTOCOL = "trials = 6\nready = 3\nfixation = 1\npause = 1\npause_jitter = 0\n"


def demo(
    seconds: Annotated[float | None, Option(min=1, metavar="N", help="How long to decode. Default: 30.")] = None,
    console: Annotated[bool, Option("--console", help="Also serve the browser console, until Ctrl-C.")] = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The console's port.")] = 8765,
) -> None:
    """Train and decode live on a simulated amplifier."""
    log.info("Training on simulated EEG...")
    from ..data.stream import Marker
    from ..io.lsl.library import private_config, use_config
    from .demo_display import print_score, watch
    from .demo_setup import amplifier, program, train_model

    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="realtime-spd-", ignore_cleanup_errors=True))
        )
        # A session of its own on loopback: no lab program sees these streams, and these see none of the lab's.
        (config := folder / "lsl_api.cfg").write_text(private_config(f"demo-{uuid.uuid4().hex}"))
        (folder / "quick.toml").write_text(_QUICK_PROTOCOL)
        use_config(config)
        model = train_model(model_path := folder / "demo" / "simulated.npz")

        stop = stop_on_signal()
        cues: list[Marker] = []
        stack.enter_context(amplifier(cues))
        serve = ["serve", str(model_path), "--data-dir", str(folder), "--pub", _ANY_PORT, "--control", _ANY_PORT]
        greeting = stack.enter_context(program(serve, config, stop))
        if stop.is_set():
            return
        feed, control = re.findall(r"tcp://\S+", greeting)
        log.info("The service reads simulated EEG from LSL and publishes on %s.", feed)
        if console:
            arguments = ["console", "--port", str(port), "--pub", feed, "--control", control]
            say(stack.enter_context(program(arguments, config, stop)))
            log.info("Stop with Ctrl-C.")
            _wait_for(stop, seconds or math.inf)
            return
        heard = watch(feed, cues, seconds or 30.0, stop)
    print_score(model, cues, heard)


def _wait_for(stop: threading.Event, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not stop.wait(0.2):  # On Windows an endless wait would never see Ctrl-C.
        pass
