"""What the demo sets up: a model, a simulated amplifier, and our own commands as processes."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..data.errors import UserError
from ..data.settings import Settings
from ..data.stream import Marker
from ..io.files.model_file import save_model
from ..model import Model
from ..offline.dataset import build_dataset
from ..offline.training import train
from ..simulation.amplifier import simulate
from ..simulation.participant import SimulatedParticipant
from ..simulation.schedules import endless_trials, record_trials

_CLASSES = ("left", "right")
_TRAINING_TRIALS = 60
_STREAM = "realtime-spd-demo"


def train_model(path: Path) -> Model:
    calibration = record_trials(SimulatedParticipant(), _CLASSES, _TRAINING_TRIALS)
    model, _ = train(build_dataset([calibration], Settings()), participant="demo")
    save_model(model, path)
    return model


@contextmanager
def amplifier(cues: list[Marker]) -> Iterator[None]:
    """The same simulated person on another day."""

    stop = threading.Event()
    arguments = (SimulatedParticipant(session=4), _STREAM, endless_trials(_CLASSES, 1), stop)
    thread = threading.Thread(target=simulate, args=arguments, kwargs={"on_cue": cues.append}, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def program(arguments: list[str], lsl_config: Path, stop: threading.Event) -> Iterator[str]:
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
