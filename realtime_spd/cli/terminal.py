"""Printing. Results go to standard output, all else to standard error, and users' text stays text."""

import io
import logging
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

log = logging.getLogger("realtime_spd")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Show control characters as escapes, so that a marker cannot drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return prefix + printable(record.getMessage())


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Looked up each time: a progress bar redirects it, to keep log lines above itself.
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:
            return  # A full disk or a closed terminal must not stop the service.


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    handler = _Handler()
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)


def say(text: object = "") -> None:
    print(printable(text), flush=True)


def say_json(lines: Iterable[bytes]) -> None:
    """JSON is UTF-8 whatever the terminal's encoding."""
    sys.stdout.buffer.write(b"".join(line + b"\n" for line in lines))
    sys.stdout.buffer.flush()


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(printable, header), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400).print(table)


def bar(share: float, width: int = 10) -> str:
    return ("#" * round(share * width)).ljust(width, ".")


def probability_bars(probabilities: dict[str, float]) -> str:
    return "  ".join(f"{name} {bar(share)} {share:.2f}" for name, share in probabilities.items())


@contextmanager
def progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; one line otherwise."""
    if not sys.stderr.isatty():
        log.info("%s...", what)
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(what, total=None)
        yield lambda done, total: display.update(task, completed=done, total=total)


def stop_on_signal() -> threading.Event:
    """From now on Ctrl-C, SIGTERM and a closed terminal set an event, so that a loop can end between two steps."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        # From another thread, as this one may have been interrupted while it held the event's lock.
        threading.Thread(target=stop.set).start()

    # Windows cannot send SIGTERM for a program to handle. Its polite request is Ctrl-Break.
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)):
        signal.signal(number, handle)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signal.signal(signal.SIGHUP, handle)
    return stop
