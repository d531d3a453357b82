"""Tables that need real processes and sockets."""

import json
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from subjects import model_for
from tables import print_table

from realtime_spd import save_model
from realtime_spd.io.lsl.library import clock
from realtime_spd.io.zmq.feed import Subscription

HERE = Path(__file__).resolve().parent
OURS = ["-m", "realtime_spd"]
ANY_PORTS = ["--pub", "tcp://127.0.0.1:*", "--control", "tcp://127.0.0.1:*"]
COLUMNS = ["p50 (ms)", "p99 (ms)", "Max (ms)", "CPU share", "Memory (MB)", "Lost samples"]


@contextmanager
def python(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def amplifier(channels, rate, chunk, *codes):
    with python(HERE / "outlet.py", name := f"bench-{uuid.uuid4().hex[:6]}", channels, rate, chunk, *codes) as process:
        assert process.stdout.readline(), "the amplifier did not start"
        yield name


def serve(stream, channels, rate=250, bank=True):
    """The service as users run it: quality gate, recentering and recording on."""
    save_model(model_for(channels, rate, bank=bank), path := f"{stream}-{bank}.npz")
    return [*OURS, "serve", path, "--stream", stream, *ANY_PORTS]


@dataclass
class Stretch:
    stamps: np.ndarray
    latencies: np.ndarray
    cpu_share: float
    memory: float

    def row(self, rate=250):
        steps = np.diff(self.stamps) * rate
        lost = round(steps.sum() - len(steps) * np.median(steps))
        quantiles = np.quantile(self.latencies, [0.5, 0.99, 1]) * 1000
        return [*quantiles, f"{self.cpu_share:.1%}", f"{self.memory / 2**20:.0f}", str(lost)]


def pooled(stretches):
    latencies, share = np.concatenate([s.latencies for s in stretches]), np.mean([s.cpu_share for s in stretches])
    return Stretch(stretches[0].stamps, latencies, share, stretches[0].memory)


class Watched:
    """A decoder's process, from its first real decision on."""

    def __init__(self, stack, arguments):
        launched = clock()
        self.process = stack.enter_context(python(*arguments))
        self.address = re.search(r"tcp://\S+", self.process.stdout.readline())[0]
        self._feed = stack.enter_context(closing(Subscription(self.address, ["decision"])))
        while self._next()[0].get("state") == "warming_up":
            pass
        self.launch_seconds = clock() - launched

    def _next(self):
        message, arrived = self._feed.receive(30), clock()
        assert message, "no decision came"
        return json.loads(message[1]), arrived

    def watch(self, seconds):
        while self._feed.receive(0):
            pass
        usage, stamps, arrivals = psutil.Process(self.process.pid), [], []
        started, used = clock(), sum(usage.cpu_times()[:2])
        while clock() < started + seconds:
            decision, arrived = self._next()
            assert decision.get("label", True), "an abstention would skip the decoder"
            stamps.append(decision["time"])
            arrivals.append(arrived)
        share = (sum(usage.cpu_times()[:2]) - used) / (clock() - started)
        return Stretch(np.array(stamps), np.subtract(arrivals, stamps), share, usage.memory_info().rss)


def latency(channels=22, turns=3, seconds=15):
    """The sides take turns, each alone with the amplifier, so that the machine's moods hit them alike."""
    with amplifier(channels, 250, 12) as stream:
        sides = {
            "realtime-spd serve": serve(stream, channels),
            "The same, one band": serve(stream, channels, bank=False),
            "Bare relay": [HERE / "relay.py", stream, 12],
            "MNE-LSL + pyRiemann, one band": [HERE / "peer.py", "oas", stream, channels, 250],
            "The same, plain covariance": [HERE / "peer.py", "scm", stream, channels, 250],
        }
        results = {name: [] for name in sides}
        for _ in range(turns):
            for name, arguments in sides.items():
                with ExitStack() as stack:
                    watched = Watched(stack, arguments)
                    watched.watch(1)
                    results[name].append((watched.watch(seconds), watched.launch_seconds))
    rows = {}
    for name, own in results.items():
        stretches, launches = zip(*own, strict=True)
        rows[name] = [*pooled(stretches).row()[:-1], f"{np.median(launches):.1f}"]
    print_table(f"{channels} channels", [*COLUMNS[:-1], "Launch to decision (s)"], rows, ".2f")


def code_latency(turns=2, seconds=15):
    save_model(model_for(8, paradigm="cvep", trials=5), "cvep.npz")
    results = {"realtime-spd serve": [], "Bare relay": []}
    for _ in range(turns):
        with amplifier(8, 250, 12, "codes") as stream:
            sides = [*OURS, "serve", "cvep.npz", "--stream", stream, *ANY_PORTS], [HERE / "relay.py", stream, 12]
            for own, arguments in zip(results.values(), sides, strict=True):
                with ExitStack() as stack:
                    (watched := Watched(stack, arguments)).watch(1)
                    own.append(watched.watch(seconds))
    rows = {name: pooled(own).row()[:-1] for name, own in results.items()}
    print_table("c-VEP, 36 items and 8 channels", COLUMNS[:-1], rows, ".2f")


def load(seconds=30):
    rows = {}
    for channels, rate, chunk in [(64, 500, 25), (256, 2000, 100), (22, 1000, 50), (22, 1000, 1)]:
        with amplifier(channels, rate, chunk) as stream, ExitStack() as stack:
            watched = Watched(stack, serve(stream, channels, rate))
            watched.watch(3)  # The samples that piled up during the launch.
            rows[f"{channels} ch, {rate} Hz, chunks of {chunk}"] = watched.watch(seconds).row(rate)
    print_table("Amplifier", COLUMNS, rows, ".2f")


def soak(minutes=10):
    """Ten subscribers: this process, eight `listen`s, and one more that is frozen."""
    with amplifier(22, 250, 12) as stream, ExitStack() as stack:
        watched = Watched(stack, serve(stream, 22))
        frozen = stack.enter_context(python(*OURS, "listen", watched.address))
        for _ in range(8):
            stack.enter_context(python(*OURS, "listen", watched.address, stdout=subprocess.DEVNULL))
        frozen.stdout.readline()
        psutil.Process(frozen.pid).suspend()
        watched.watch(5)
        stretches = [watched.watch(60 * minutes / 5) for _ in range(5)]
    spans = [f"{index * minutes // 5} to {(index + 1) * minutes // 5}" for index in range(5)]
    print_table("Minutes", COLUMNS, {span: each.row() for span, each in zip(spans, stretches, strict=True)}, ".2f")


def startup():
    def seconds(*arguments):
        started = time.perf_counter()
        subprocess.run([sys.executable, *OURS, *arguments], capture_output=True, check=True)
        return time.perf_counter() - started

    with amplifier(22, 250, 12) as stream, python(*serve(stream, 22)) as service:
        feed, control = re.findall(r"tcp://\S+", service.stdout.readline())
        seconds("listen", feed, "--topic", "decision", "--count", "1")
        commands = {"--help": [], "listen": [feed, "--count", "1"], "send": ["status", "--control", control]}
        rows = {f"`{name}`": [np.median([seconds(name, *rest) for _ in range(9)])] for name, rest in commands.items()}
        started = time.perf_counter()
        service.send_signal(signal.SIGTERM)
        service.wait()
        rows["`serve`, from SIGTERM"] = [time.perf_counter() - started]
    print_table("Until it exits", ["Seconds"], rows, ".2f")
