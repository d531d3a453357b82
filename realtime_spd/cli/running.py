"""Turning a launched service in the terminal, with or without the pages."""

import threading
import time
import webbrowser
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from ..errors import UserError
from ..service.config import Config
from .detached import detached_output
from .narration import Narrator
from .terminal import say, stop_on_signal

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..service.launch import Launched

ANY_PORTS = {"pub": "tcp://127.0.0.1:*", "control": "tcp://127.0.0.1:*"}  # A running service keeps the usual ones.


class Running:
    """A launched service that narrates its calibrations, and stops at a signal."""

    def __init__(self, launched: "Launched") -> None:
        self.launched, self.service = launched, launched.loop.service
        self.stop = stop_on_signal()
        self.narrator = Narrator(self.service)

    def greet(self) -> None:
        say(f"Feed on {self.launched.feed_address} and control on {self.launched.control_address}")

    def until(self, finished: Callable[[], bool] = lambda: False) -> None:
        """`finished` is asked before every turn."""
        while not (self.stop.is_set() or finished()):
            self.launched.loop.turn()
            self.narrator.catch_up()

    def await_signal(self, seconds: float, remedy: str = "") -> None:
        deadline = time.monotonic() + seconds
        self.until(lambda: not self.service.signal_problem or time.monotonic() > deadline)
        if self.stop.is_set():
            raise Exit(130)
        if problem := self.service.signal_problem:
            raise UserError(f"{problem} {remedy}".strip())

    def with_pages(
        self,
        port: int,
        announce: Callable[[str], None],
        origins: Iterable[str] | None = None,
        finished: Callable[[], bool] = lambda: False,
    ) -> None:
        """Like `until`, beside the console. `announce` is given its address."""
        from ..apps.console.server import run_console

        launched, closing = self.launched, threading.Event()
        addresses = (port and port + launched.seat, launched.feed_address, launched.control_address)
        with ThreadPoolExecutor(1, "console") as thread:
            console = thread.submit(run_console, *addresses, None, False, announce, stop=closing, origins=origins or ())
            try:
                self.until(lambda: console.done() or finished())
            finally:
                closing.set()
        console.result()


def open_page(address: str) -> None:
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(address,), name="browser", daemon=True).start()


@contextmanager
def run(config: Config, model: "Model | Path | None", **options: Any) -> Iterator[Running]:
    """`options` are those of `launch`."""
    from ..io.lsl.library import use_config
    from ..service.launch import launch

    use_config()
    with detached_output():
        with launch(config, model, **options) as launched:
            yield (running := Running(launched))
        running.narrator.catch_up()
