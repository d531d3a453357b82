"""A service that says what a test tells it to, on real sockets, and a console in this process."""

import queue
import socket
import threading
import time
import uuid
from contextlib import contextmanager, suppress

import msgspec
import zmq
from processes import ANY_PORT, wait_for

from realtime_spd.apps.console.server import run_console
from realtime_spd.errors import UserError
from realtime_spd.interface import requests
from realtime_spd.interface.feed import TOPICS
from realtime_spd.io.zmq.publisher import Publisher
from realtime_spd.io.zmq.sockets import bind

CLOCK_OFFSET = 5000.0
RUNNING = {
    **dict.fromkeys(("reason", "markers", "adaptation", "latency", "calibration")),
    **{"state": "running", "stream": "Amp", "participant": "p1", "model": "3f9a1c", "classes": ["left", "right"]},
    **{"sample": 0, "recording": {"state": "off"}, "notices": [], "named": True, "visit": "v1"},
}


def clock():
    return time.monotonic() + CLOCK_OFFSET


class ScriptedService:
    """Repeats its status, decision and monitor, keeps each request, and holds both to the real message types."""

    def __init__(self, pub=ANY_PORT, control=ANY_PORT, **status):
        self.requests = []
        self.replies = {"list": {"participants": ["p1"], "protocols": ["default"], "models": [], "reports": {}}}
        self.replies["clock"] = lambda request: {"time": clock()}
        self.hung = self.has_console = False
        self._repeated = {"status": RUNNING | status}
        self._outbox = queue.SimpleQueue()
        self._context = zmq.Context()
        self._feed = Publisher(self._context, pub, None)
        self._control = self._context.socket(zmq.ROUTER)
        self.pub, self.control = self._feed.address, bind(self._control, control, "--control", None)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.die()

    def die(self):
        self._stop.set()
        self._thread.join()

    def send(self, topic, **fields):
        self._outbox.put((topic, msgspec.convert(fields, TOPICS[topic])))

    def repeat(self, topic, fields):
        """From now on, or with None no more."""
        self._repeated = self._repeated | {topic: fields}
        if fields:
            self.send(topic, **fields)

    def set(self, **changes):
        self.repeat("status", self._repeated["status"] | changes)

    def seat(self, folder, participant="p1", **status):
        """Put someone in the cap, whose files are in a folder of their name under this one."""
        who = {"participant": participant, "named": participant != "anonymous", "visit": uuid.uuid4().hex}
        self.replies["list"] |= who | {"folder": str(folder / participant)}
        self.set(**who, **status)

    def alert(self, *alerts):
        """Each is a severity, a text, a remedy and perhaps the plain words."""
        fields = ("severity", "text", "remedy", "plain")
        self.set(alerts=[{"code": "scripted", **dict(zip(fields, each, strict=False))} for each in alerts])

    def decide(self, probabilities=None, state="ok", **fields):
        label = probabilities and max(probabilities, key=probabilities.get)
        decision = {"sample": 0, "model": "3f9a1c", "state": state, "label": label, "probabilities": probabilities}
        self.repeat("decision", decision | fields)

    def command(self, label):
        self.send("command", label=label, confidence=0.9)

    def cue(self, phase, label=None, duration=60.0, trial=1, **fields):
        self.set(state="calibrating", calibration={"state": "cueing", "trial": trial, "total": 4})
        self.send("cue", phase=phase, duration=duration, trial=trial, total=4, **{"class": label}, **fields)

    def score(self, trial, hit, block, hits, trials, done=False):
        totals = {"block": block, "block_hits": hits, "block_trials": trials, "block_done": done}
        self.send("score", trial=trial, total=4, hit=hit, accuracy=0.8 if hit else 0.3, **{"class": "left"}, **totals)

    def asked(self, cmd, **fields):
        return [each for each in self.requests if ({"cmd": cmd} | fields).items() <= each.items()]

    def wait_for(self, cmd, **fields):
        return wait_for(lambda: self.asked(cmd, **fields), f"{cmd} {fields}")[-1]

    def markers(self):
        return [each["marker"] for each in self.asked("mark")]

    def _serve(self):
        repeated = 0.0
        while not self._stop.is_set():
            if self.hung:
                time.sleep(0.01)
                continue
            if self._control.poll(20):
                *envelope, frame = self._control.recv_multipart()
                self._control.send_multipart([*envelope, msgspec.json.encode(self._answer(frame))])
            self.has_console = self._feed.is_wanted("cue")
            while not self._outbox.empty():
                self._publish(*self._outbox.get())
            if time.monotonic() - repeated > 0.1:
                repeated = time.monotonic()
                for topic, fields in self._repeated.items():
                    if fields:
                        self._publish(topic, msgspec.convert(fields, TOPICS[topic]))
        self._context.destroy(linger=0)

    def _publish(self, topic, message):
        message.time = clock()
        self._feed.send(topic, message)

    def _answer(self, frame):
        try:
            request = msgspec.to_builtins(requests.parse_request(frame))
        except UserError as error:
            return {"ok": False, "error": str(error)}
        self.requests.append(request | {"heard": clock()})
        reply = self.replies.get(request["cmd"], {})
        return {"ok": True} | (reply(request) if callable(reply) else reply)


@contextmanager
def console_of(service, origins=(), port=0):
    """Gives its address, once a scripted service's messages reach it. What is sent before then would be lost."""
    urls, stop = queue.SimpleQueue(), threading.Event()
    arguments = (port, service.pub, service.control, None, False, urls.put)
    thread = threading.Thread(target=run_console, args=arguments, kwargs={"stop": stop, "origins": origins})
    thread.start()
    try:
        url = urls.get(timeout=30)
        wait_for(lambda: not isinstance(service, ScriptedService) or service.has_console, "the console's subscription")
        yield url
    finally:
        stop.set()
        thread.join()


class Cable:
    """A TCP proxy on loopback. `cut` makes its connections fall silent for good, without closing them."""

    def __init__(self, address):
        self._far = ("127.0.0.1", int(address.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._dead = [], set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self._dead |= set(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = (self._listener.accept()[0], socket.create_connection(self._far))
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self._dead:
                sink.sendall(data)
