"""Commands that talk to a running service, and what its clients need."""

import math
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from ..errors import UserError, listing
from ..interface.feed import DEFAULT_CONTROL, DEFAULT_FEED, TOPICS
from ..interface.requests import COMMANDS
from . import options as o
from .terminal import log, probability_bars, say, say_json

_SILENCE_SECONDS = 3.0
_MOST_BARS = 4


def listen(
    address: Annotated[str | None, Argument(metavar="[ADDRESS]", help=f"Default: {DEFAULT_FEED}.")] = None,
    pub: o.Pub = None,
    topic: Annotated[list[str] | None, Option(metavar="NAME", help="Only this topic; repeat for more.")] = None,
    count: Annotated[int | None, Option(min=1, metavar="N", help="Stop after this many messages.")] = None,
    seconds: o.Seconds = None,
    raw: Annotated[bool, Option("--raw", help="Print messages as sent. This is the default when piped.")] = False,
    keys: o.Keys = None,
) -> None:
    """Print the decisions, commands and status that a running service publishes."""
    from ..io.zmq.feed import Subscription

    if unknown := set(topic or ()) - set(TOPICS):
        raise UserError(f"There is no topic {listing(unknown)}. The topics are {listing(TOPICS)}.")
    address = address or pub or DEFAULT_FEED
    topics = topic or [name for name in TOPICS if name != "monitor"]
    heard, shown, last_state = time.monotonic(), 0, None
    deadline = heard + (math.inf if seconds is None else seconds)
    with closing(Subscription(address, {*topics, "status"}, keys)) as feed, suppress(KeyboardInterrupt):
        while shown != count and time.monotonic() < deadline:
            if (message := feed.receive(0.2)) is None:
                if time.monotonic() - heard > _SILENCE_SECONDS:
                    same_keys = ", with the same keys" if keys else ", and without keys"
                    log.warning("Nothing is coming from %s. Is the service running%s?", address, same_keys)
                    heard, last_state = math.inf, None
                continue
            heard, (name, body) = time.monotonic(), message
            if name not in topics:
                continue
            shown += 1
            if raw or not sys.stdout.isatty():
                say_json([b"%s %s" % (name.encode(), body)])
            elif (line := _readable(name, body)) != last_state:
                last_state = line if name == "status" else last_state
                say(line)


def _readable(topic: str, body: bytes) -> str:
    fields = msgspec.json.decode(body)
    if topic == "decision":
        bars = f"{_likeliest(fields['probabilities'])}  {fields['label']}" if fields["probabilities"] else ""
        return f"{fields['time']:10.2f}  {fields['state']:<10}  {bars}  {fields['reason'] or ''}"
    if topic == "command":
        return f"{fields['time']:10.2f}  COMMAND     {fields['label']} ({fields['confidence']:.2f})"
    if topic == "score":
        trial = f"{fields['class']}: {'hit' if fields['hit'] else 'miss'}, {fields['accuracy']:.0%} right"
        block = f"block {fields['block']}: {fields['block_hits']} of {fields['block_trials']}"
        return f"{fields['time']:10.2f}  SCORE       {trial}; {block}"
    if topic == "status":
        return " ".join([f"The service is {fields['state']}.", fields["reason"] or "", *fields["notices"]])
    return f"{topic} {body.decode()}"


def _likeliest(probabilities: dict[str, float]) -> str:
    if len(probabilities) <= _MOST_BARS:
        return probability_bars(probabilities)
    best = sorted(probabilities.items(), key=lambda item: -item[1])[: _MOST_BARS - 1]
    return f"{probability_bars(dict(best))}  (+{len(probabilities) - len(best)})"


def send(
    cmd: Annotated[
        str,
        Argument(
            metavar="CMD",
            help=f"One of {listing(COMMANDS, len(COMMANDS))}.",
        ),
    ],
    fields: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...")] = None,
    control: o.Control = None,
    timeout: Annotated[float, Option(min=0.01, max=3600, metavar="SECONDS")] = 3.0,
    keys: o.Keys = None,
) -> None:
    """Send a control request and print the reply."""
    from ..io.zmq.feed import request

    if bare := [field for field in fields or [] if "=" not in field]:
        raise UserError(f"Give each field as KEY=VALUE, as in `send adapt mode=off`; got {listing(bare)}.")
    message = {"cmd": cmd} | dict(field.split("=", 1) for field in fields or [])
    reply = request(control or DEFAULT_CONTROL, message, timeout, keys)
    if reply["ok"] or not sys.stdout.isatty():
        say_json([msgspec.json.encode(reply)])
    if not reply["ok"]:
        raise UserError(reply["error"])


def console(
    port: o.Port = 8765,
    pub: o.Pub = None,
    control: o.Control = None,
    keys: o.Keys = None,
    plain_feed: o.PlainFeed = False,
    allow_origin: o.AllowOrigin = None,
) -> None:
    """Serve the browser console: an operator's view and a participant's."""
    from ..apps.console.server import run_console

    def announce(url: str) -> None:
        say(f"Console on {url} and the participant's view on {url}participant")

    run_console(
        port, pub or DEFAULT_FEED, control or DEFAULT_CONTROL, keys, plain_feed, announce, origins=allow_origin or ()
    )


def keys(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where the service's keys are kept.")],
    client: Annotated[str, Option(metavar="NAME", help="A name for the new client.")] = "client",
) -> None:
    """Make CURVE keys for the service and for one more allowed client."""
    from ..io.files.writing import checked_name
    from ..io.zmq.keys import make_keys

    bundle = make_keys(folder, checked_name(client, "client"))
    say(f"Start the service with --keys {folder}")
    say(f"Move {bundle} to the client's machine and give that folder as --keys there.")


def schema() -> None:
    """Print the JSON Schema of the feed's messages and the control requests."""
    from ..interface.schema import json_schema

    say_json([json_schema()])
