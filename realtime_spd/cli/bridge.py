"""The command that drives other programs."""

import signal
from functools import partial
from typing import Annotated

from typer import Option

from ..errors import UserError, listing
from ..interface.feed import DEFAULT_FEED
from . import options as o
from .terminal import stop_on_signal


def bridge(
    key: Annotated[list[str] | None, Option(metavar="LABEL=KEY", help="Tap a key at this command; repeat.")] = None,
    hold: Annotated[
        list[str] | None, Option(metavar="LABEL=KEY", help="Hold a key from this command while its class lasts.")
    ] = None,
    osc: Annotated[str | None, Option(metavar="HOST:PORT", help="Send commands and probabilities as OSC.")] = None,
    type_text: Annotated[bool, Option("--type", help="Type what is written in the communicator.")] = False,
    port: Annotated[int, Option(min=1, max=65535, metavar="N", help="With --type, the console's port.")] = 8765,
    pub: o.Pub = None,
    keys: o.Keys = None,
) -> None:
    """Turn commands into key presses, type the communicator's text, or send them and the probabilities as OSC."""
    from ..apps.bridge.loop import FOLLOWED, CommandSink, run_bridge
    from ..io.zmq.feed import Subscription

    tapped, held = _pairs(key or [], "--key"), _pairs(hold or [], "--hold")
    labels = [label for label, _ in tapped + held]
    if repeated := {label for label in labels if labels.count(label) > 1}:
        raise UserError(f"{listing(repeated)} is given two keys. For keys at once, join them, as in left=shift+a.")
    if not labels and not osc and not type_text:
        raise UserError("Say what to send: --key left=a, --hold left=a, --type or --osc 127.0.0.1:9000.")
    outputs: list[CommandSink] = []
    try:
        if labels:
            from ..apps.bridge.keys import Keys

            outputs.append(Keys(dict(tapped), dict(held)))
        if type_text:
            from ..apps.bridge.typist import Typist

            outputs.append(Typist(port))
        if osc:
            from ..apps.bridge.osc import Osc

            outputs.append(Osc(osc))
    except ModuleNotFoundError as error:
        extra = "bridge" if labels or type_text else "osc"
        raise UserError(
            f'`bridge` needs {error.name}. In a clone of realtime-spd, run: pip install ".[{extra}]"'
        ) from None
    stop = stop_on_signal()
    for name in ("SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK"):  # Any of these would leave a held key down.
        if number := getattr(signal, name, None):
            signal.signal(number, signal.getsignal(signal.SIGTERM))
    run_bridge(partial(Subscription, pub or DEFAULT_FEED, FOLLOWED, keys), outputs, labels, stop)


def _pairs(texts: list[str], option: str) -> list[tuple[str, str]]:
    pairs = []
    for text in texts:
        rest, _, name = text[1:].partition("=")  # A speller's item may itself be =.
        if not name:
            raise UserError(f"Give {option} as LABEL=KEY, as in {option} left=a; got {text!r}.")
        pairs.append(((text[0] + rest).strip(), name.strip() or name))
    return pairs
