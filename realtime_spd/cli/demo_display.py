"""What the demo shows: the feed as it comes, and then its score."""

import math
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing

import msgspec

from ..engine.model import Model
from ..errors import UserError
from ..interface.feed import TOPICS, Command, Decision, Status
from ..io.lsl.library import clock
from ..io.zmq.feed import Subscription
from ..signal.eeg.flashes import ATTEND, after_prefix
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import find_trials, labels_by_marker
from .terminal import printable, probability_bars, say

_PATIENCE_SECONDS = 20.0
_LIKELIEST_SHOWN = 4


class Display(ABC):
    """`answered` tells the simulated screen that a command has come."""

    usual_seconds = 30.0

    def __init__(self, model: Model, labels: list[str], answered: Callable[[], None]) -> None:
        self._model, self._labels, self.answered = model, labels, answered
        self.cues: list[Marker] = []
        self.heard: list[tuple[Decision, float]] = []
        self.commands: list[Command] = []

    @abstractmethod
    def cue(self) -> str: ...

    @abstractmethod
    def score(self) -> str: ...

    @property
    def finished(self) -> bool:
        return False

    def line(self, decision: Decision) -> str:
        shares = decision.probabilities or {}
        likeliest = sorted(shares, key=shares.__getitem__)[-_LIKELIEST_SHOWN:]
        bars = probability_bars({name: share for name, share in shares.items() if name in likeliest}) or decision.state
        elapsed = decision.time - self.heard[0][0].time
        return f"{elapsed:5.1f} s  cue {self.cue():<6} label {decision.label or '-':<6} {bars}"

    def sum_up(self) -> None:
        say(self.score())
        if latencies := sorted(1000 * latency for _, latency in self.heard):
            median, worst = (latencies[math.floor(share * len(latencies))] for share in (0.5, 0.99))
            say(f"Latency from newest sample to subscriber: median {median:.1f} ms, p99 {worst:.1f} ms.")


class Windows(Display):
    def cue(self) -> str:
        return self.cues[-1].text if self.cues else "-"

    def score(self) -> str:
        model, span = self._model, self._model.info.setup().framing.span
        trials = find_trials(self.cues, labels_by_marker(model.info.class_markers), model.settings)
        right = [d.label == model.classes[t.label] for d, _ in self.heard for t in trials if t.holds(d.time, span)]
        if not right:
            return "Accuracy: no whole window fell inside a cue. Run for 7 seconds or more."
        return (
            f"Accuracy on simulated EEG: {sum(right) / len(right):.2f} over {len(right)} cued windows "
            f"(chance is {1 / len(model.classes):.2f}), with {len(self.commands)} commands."
        )


class Spelling(Display):
    usual_seconds = 120.0

    def cue(self) -> str:
        return next(filter(None, (after_prefix(cue.text, ATTEND) for cue in reversed(self.cues))), "-")

    @property
    def finished(self) -> bool:
        return len(self.commands) >= len(self._labels)

    def score(self) -> str:
        spelled = "".join(command.label for command in self.commands)
        return f"Spelled from simulated EEG: {spelled or 'nothing yet'} (the word was {''.join(self._labels)})."


DISPLAYS: dict[str, type[Windows | Spelling]] = {"windows": Windows, "selections": Spelling}


def watch(
    address: str, display: Display, seconds: float | None, begin: Callable[[], None], stop: threading.Event
) -> None:
    """Call `begin` once the service runs, and show what it decides."""
    live, begun, deadline = sys.stdout.isatty(), math.inf, clock() + _PATIENCE_SECONDS
    with closing(Subscription(address, ["decision", "command", "status"])) as feed:
        while clock() < deadline and not stop.is_set() and not display.finished:
            if (received := feed.receive(0.1)) is None:
                continue
            arrived, message = clock(), msgspec.json.decode(received[1], type=TOPICS[received[0]])
            if isinstance(message, Status) and message.state == "running" and begun > arrived:
                begun = arrived
                begin()
            elif isinstance(message, Command):
                display.commands.append(message)
                display.answered()
                print(end="\n" * live)
                say(f"         command {message.label} ({message.confidence:.2f})")
            elif isinstance(message, Decision) and message.state != "warming_up" and message.time > begun:
                # In the signal's time, so that a busy machine shows as much as an idle one.
                if display.heard and message.time > display.heard[0][0].time + (seconds or display.usual_seconds):
                    break
                deadline = arrived + _PATIENCE_SECONDS
                display.heard.append((message, arrived - message.time))
                if live:
                    print(f"\r{printable(display.line(message))}", end="", flush=True)
                elif len(display.heard) % 10 == 1:
                    say(display.line(message))
    print(end="\n" * live)
    if not display.heard and not stop.is_set():
        raise UserError("No decision arrived. A firewall may be blocking LSL on this machine's loopback.")
