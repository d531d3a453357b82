"""The whole product on a simulated amplifier."""

import math
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from ..errors import UserError
from ..messages import Decision
from .terminal import log, printable, probability_bars, say, stop_on_signal

if TYPE_CHECKING:
    from ..model import Model
    from ..records import Marker

_CLASSES = ("left", "right")
_TRAINING_TRIALS = 60
_STREAM = "realtime-spd-demo"
_ANY_PORT = "tcp://127.0.0.1:*"
_PATIENCE_SECONDS = 20.0
_QUICK_PROTOCOL = "trials = 6\nready = 3\nfixation = 1\npause = 1\npause_jitter = 0\n"


def demo(
    seconds: Annotated[float | None, Option(min=1, metavar="N", help="How long to decode. Default: 30.")] = None,
    console: Annotated[bool, Option("--console", help="Also serve the browser console, until Ctrl-C.")] = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The console's port.")] = 8765,
) -> None:
    """Train and decode live on a simulated amplifier."""
    from ..io.lsl import private_config, use_config

    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="realtime-spd-", ignore_cleanup_errors=True))
        )
        # A session of its own on loopback: no lab program sees these streams, and these see none of the lab's.
        (config := folder / "lsl_api.cfg").write_text(private_config(f"demo-{uuid.uuid4().hex}"))
        (folder / "quick.toml").write_text(_QUICK_PROTOCOL)
        use_config(config)
        log.info("Training on %d trials of simulated EEG...", _TRAINING_TRIALS)
        model = _train(model_path := folder / "demo" / "simulated.npz")

        stop = stop_on_signal()
        cues: list[Marker] = []
        stack.enter_context(_amplifier(cues))
        serve = ["serve", str(model_path), "--data-dir", str(folder), "--pub", _ANY_PORT, "--control", _ANY_PORT]
        greeting = stack.enter_context(_program(serve, config, stop))
        if stop.is_set():
            return
        feed, control = re.findall(r"tcp://\S+", greeting)
        log.info("The service reads simulated EEG from LSL and publishes on %s.", feed)
        if console:
            say(
                stack.enter_context(
                    _program(["console", "--port", str(port), "--pub", feed, "--control", control], config, stop)
                )
            )
            log.info("Stop with Ctrl-C.")
            _wait_for(stop, seconds or math.inf)
            return
        heard = _watch(feed, cues, seconds or 30.0, stop)
    _print_score(model, cues, heard)


def _wait_for(stop: threading.Event, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not stop.wait(0.2):  # On Windows an endless wait would never see Ctrl-C.
        pass


def _train(path: Path) -> "Model":
    from ..io.model_file import save_model
    from ..offline.dataset import build_dataset
    from ..offline.training import train
    from ..settings import Settings
    from ..simulation.participant import SimulatedParticipant
    from ..simulation.sessions import record_trials

    calibration = record_trials(SimulatedParticipant(), _CLASSES, _TRAINING_TRIALS)
    model, _ = train(build_dataset([calibration], Settings()), participant="demo")
    save_model(model, path)
    return model


@contextmanager
def _amplifier(cues: "list[Marker]") -> Iterator[None]:
    """The same simulated person on another day."""
    from ..simulation.amplifier import simulate
    from ..simulation.participant import SimulatedParticipant
    from ..simulation.sessions import endless_trials

    stop = threading.Event()
    arguments = (SimulatedParticipant(session=1), _STREAM, endless_trials(_CLASSES, 1), stop)
    thread = threading.Thread(target=simulate, args=arguments, kwargs={"on_cue": cues.append}, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def _program(arguments: list[str], lsl_config: Path, stop: threading.Event) -> Iterator[str]:
    """Run another of our commands as its own process, and give the line that it prints once it is ready."""
    command = [sys.executable, "-m", "realtime_spd", *arguments]
    environment = os.environ | {"LSLAPICFG": str(lsl_config)}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            lines: list[str] = []
            reader = threading.Thread(target=lambda: lines.append(process.stdout.readline() if process.stdout else ""))
            reader.start()
            while reader.is_alive() and not stop.is_set():
                reader.join(0.1)
            if lines == [""] and not stop.is_set():
                process.wait()
                errors.seek(0)
                raise UserError(f"`{arguments[0]}` did not start. {errors.read().strip().removeprefix('Error: ')}")
            yield "".join(lines).strip()
        finally:
            process.kill()  # Its files are about to be deleted, so there is nothing to wind up.


def _watch(address: str, cues: "list[Marker]", seconds: float, stop: threading.Event) -> list[tuple[Decision, float]]:
    """Show decisions as they come. Returns each with its latency."""
    from ..io.feed import Subscription
    from ..io.lsl import clock

    heard: list[tuple[Decision, float]] = []
    live = sys.stdout.isatty()
    deadline = clock() + _PATIENCE_SECONDS
    with closing(Subscription(address, ["decision"])) as feed:
        while clock() < deadline and not stop.is_set():
            if (message := feed.receive(0.1)) is None:
                continue
            arrived = clock()
            decision = msgspec.json.decode(message[1], type=Decision)
            if decision.state == "warming_up":
                continue
            deadline = deadline if heard else arrived + seconds
            heard.append((decision, arrived - decision.time))
            result = probability_bars(decision.probabilities) if decision.probabilities else decision.state
            elapsed = decision.time - heard[0][0].time
            line = f"{elapsed:5.1f} s  cue {cues[-1].text:<6} label {decision.label or '-':<6} {result}"
            if live:
                print(f"\r{printable(line)}", end="", flush=True)
            elif len(heard) % 10 == 1:
                say(line)
    if live:
        print()
    if not heard and not stop.is_set():
        raise UserError("No decision arrived. A firewall may be blocking LSL on this machine's loopback.")
    return heard


def _print_score(model: "Model", cues: "list[Marker]", heard: list[tuple[Decision, float]]) -> None:
    from ..stages.framing import Framing
    from ..trials import find_trials, labels_by_marker

    span = Framing.of(model.settings.signal, model.rate).span
    trials = find_trials(cues, labels_by_marker(model.info.class_markers), model.settings.training)
    right = [d.label == model.classes[trial.label] for d, _ in heard for trial in trials if trial.holds(d.time, span)]
    if right:
        say(
            f"Accuracy on simulated EEG: {sum(right) / len(right):.2f} over {len(right)} cued windows (chance is 0.50)."
        )
    else:
        say("Accuracy: no whole window fell inside a cue. Run for 7 seconds or more.")
    if latencies := sorted(1000 * latency for _, latency in heard):
        median, worst = (latencies[math.floor(share * len(latencies))] for share in (0.5, 0.99))
        say(f"Latency from newest sample to subscriber: median {median:.1f} ms, p99 {worst:.1f} ms.")
