"""What the demo shows: the feed as it comes, and then its score."""

import math
import sys
import threading
from contextlib import closing

import msgspec

from ..data.errors import UserError
from ..data.messages import Decision
from ..data.stream import Marker
from ..data.trials import find_trials, labels_by_marker
from ..io.lsl.library import clock
from ..io.zmq.feed import Subscription
from ..model import Model
from ..signal.framing import Framing
from .terminal import printable, probability_bars, say

_PATIENCE_SECONDS = 20.0


def watch(address: str, cues: list[Marker], seconds: float, stop: threading.Event) -> list[tuple[Decision, float]]:
    """Show decisions as they come. Returns each with its latency."""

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


def print_score(model: Model, cues: list[Marker], heard: list[tuple[Decision, float]]) -> None:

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
