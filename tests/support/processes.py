"""Running the real commands as processes, and waiting on what they do."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, closing
from unittest.mock import patch

import psutil
from forked import CAN_FORK, Forked, Threads
from odd_amplifier import Headset
from simulated_service import without_figures

from realtime_spd.io.zmq.feed import Subscription, request
from realtime_spd.service.calibration import trainer
from realtime_spd.service.config import Config
from realtime_spd.service.launch import launch

ANY_PORT = "tcp://127.0.0.1:*"


def wait_for(condition, what, timeout=40.0):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def ask_to_stop(process):
    """On Windows, terminate() kills a process, and its exit code is then 1."""
    process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))


class Programs:
    """Starts commands in a folder, and ends those that it started."""

    def __init__(self, folder):
        self.folder = folder
        self.stream = f"amp-{uuid.uuid4().hex[:6]}"
        self._started = []
        self._services = []
        self._closing = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in self._services:
            service.stop_listening()
        for process in self._started:
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
                process.kill()
            process.communicate()
        self._closing.close()

    def spawn(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", **options}
        options["creationflags"] = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # For Ctrl-Break on Windows.
        self._started.append(process := subprocess.Popen([*map(str, command)], cwd=self.folder, **options))
        return process

    def start(self, *arguments, afresh=False, **options):
        """With `afresh` it and its trainer each have an interpreter of their own, which costs seconds."""
        if afresh or not CAN_FORK:
            return self.spawn(sys.executable, "-m", "realtime_spd", *arguments, **options)
        self._started.append(process := Forked(arguments, self.folder, **options))
        return process

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, errors = process.communicate(timeout=120)
        assert "Traceback" not in errors, errors
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def simulate(self, *arguments):
        return self.start("simulate", "--name", self.stream, "--session", "1", *arguments)

    def serve(self, *arguments, pub=ANY_PORT, control=ANY_PORT, keys=None, command=("serve",), **options):
        process = self.start(*command, "--pub", pub, "--control", control, *arguments, **options)
        greeting = process.stdout.readline()
        assert greeting, process.stderr.read()
        self._services.append(service := RunningService(*re.findall(r"tcp://\S+", greeting), keys, process))
        return service

    def headset(self, name=None, **options):
        return self._closing.enter_context(closing(Headset(name or self.stream, **options)))

    def serve_here(self, model=None, client_keys=None, service=(), **changes):
        """With real sockets and LSL, but in a thread, and so is its trainer. That saves starting two processes."""
        sockets = {"pub": ANY_PORT, "control": ANY_PORT, "data_dir": str(self.folder / "calibration"), "record": False}
        changes, stop, addresses = {**changes, "service": sockets | dict(service)}, threading.Event(), []
        self._closing.enter_context(patch.object(trainer, "ProcessPoolExecutor", Threads))
        self._closing.enter_context(without_figures())

        def serve():
            with launch(Config(changes), model) as launched:
                addresses.extend((launched.feed_address, launched.control_address))
                while not stop.is_set():
                    launched.loop.turn()

        (thread := threading.Thread(target=serve)).start()
        wait_for(lambda: addresses or not thread.is_alive(), "the service")
        self._services.append(running := RunningService(*addresses, client_keys))
        running.end = lambda: (stop.set(), thread.join())
        self._closing.callback(running.end)
        return running


class RunningService:
    """Keeps every message of the feed, with the time at which it came."""

    def __init__(self, pub, control, keys, process=None):
        self.pub, self.control, self.process, self._keys = pub, control, process, keys
        self.messages = {topic: [] for topic in ("decision", "command", "status", "cue")}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()

    def _listen(self):
        feed = Subscription(self.pub, self.messages, self._keys)
        while not self._stop.is_set():
            if message := feed.receive(0.05):
                self.messages[message[0]].append(json.loads(message[1]) | {"heard": time.monotonic()})
        feed.close()

    def stop_listening(self):
        self._stop.set()
        self._thread.join()

    def send(self, cmd, **fields):
        return request(self.control, {"cmd": cmd, **fields}, 20.0, self._keys)

    def do(self, cmd, **fields):
        reply = self.send(cmd, **fields)
        assert reply["ok"], reply
        return reply

    def next(self, topic, matches=lambda message: True, **fields):
        """The first message from now on that fits."""
        seen = len(self.messages[topic])

        def found():
            assert not self.process or self.process.poll() is None, self.process.stderr.read()
            return next((m for m in self.messages[topic][seen:] if fields.items() <= m.items() and matches(m)), None)

        try:
            return wait_for(found, f"{topic} {fields}")
        except AssertionError as error:
            raise AssertionError(f"{error}; last status: {self.messages['status'][-1:]}") from None

    def end(self):
        ask_to_stop(self.process)
        errors = self.process.communicate(timeout=20)[1]
        assert self.process.returncode == 0 and "Traceback" not in errors, errors
        return errors
