"""What the demo and the sandbox set up: a model, a simulated amplifier, and our own commands as processes."""

import os
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..io.lsl.library import private_config, use_config
from ..simulation.actor import Actor
from ..simulation.amplifier import simulate


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder that goes away afterwards. LSL is kept to a session of its own on loopback, set in `lsl_api.cfg`."""
    with tempfile.TemporaryDirectory(prefix="realtime-spd-", ignore_cleanup_errors=True) as folder:
        # No lab program sees these streams, and these see none of the lab's.
        (config := Path(folder, "lsl_api.cfg")).write_text(private_config(f"demo-{uuid.uuid4().hex}"))
        use_config(config)
        yield Path(folder)


@contextmanager
def amplifier(actor: Actor, name: str, **options: Any) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=simulate, args=(actor, name, stop), kwargs=options, daemon=True)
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
