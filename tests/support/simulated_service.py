"""The real live loop in a simulated lab, with sockets and a trainer that stay in the process."""

import json
from collections import defaultdict, deque
from concurrent.futures import Executor, Future
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import jsonschema
import msgspec
import numpy as np
import pytest
from simulated_lab import CAP, RATE, TICK, Amplifier, Lab, Person

from realtime_spd import UserError, load_model, save_model
from realtime_spd.engine.registry import paradigm_of, settings_from
from realtime_spd.interface.feed import Verdict
from realtime_spd.interface.numbering import Numbering
from realtime_spd.interface.settings import merged
from realtime_spd.io.lsl.supervisor import StreamSupervisor
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.service.calibration.job import TrainingResult, run_job
from realtime_spd.service.config import Config
from realtime_spd.service.dependencies import Dependencies
from realtime_spd.service.loop import LiveLoop
from realtime_spd.service.lsl_output import LslOutput
from realtime_spd.service.stored import StoredModel, read_stored
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source
from realtime_spd.signal.eeg.trials import labels_by_marker

GOOD = Verdict(True, 0.9, 0.9, 0.6, 40, "Good.")
CHANCE = Verdict(False, 0.5, 0.5, 0.6, 40, "No better than chance.")
QUICK = "trials = 3\nready = 1\nfixation = 0.5\npause = 0.5\npause_jitter = 0\nbreak_every = 0\n"
RELEASED = [
    json.loads(path.read_text("utf-8")) for path in (Path(__file__).parents[1] / "fixtures").glob("*/schema.json")
]


@cache
def lab_model():
    """Left against right, for a `Person`."""
    person, blocks, markers = Person(), [], []
    for index, person.shown in enumerate(["left", None, "right", None] * 8):
        blocks.append(person.samples(np.zeros(4 * RATE), CAP))
        markers.append(Marker(4.0 * index, person.shown or "pause"))
    samples, source = np.concatenate(blocks), Source("Amp", RATE, tuple(map(Channel, CAP)))
    recording = Recording(source, samples, np.arange(len(samples)) / RATE, markers)
    settings = settings_from({"signal": {"bank": [], "hop": 0.16}})
    return train(build_dataset([recording], settings))[0].with_info(created="2026-01-05T09:30:00", verdict=GOOD)


def _shape(value):
    """What a schema can tell apart."""
    if isinstance(value, dict):
        return str({key: each if key in ("state", "phase", "mode") else _shape(each) for key, each in value.items()})
    return type(value).__name__


_accepted = set()


def check_against_release(topic, message):
    if (shape := _shape(message)) not in _accepted:
        for schema in (each for each in RELEASED if topic in each["$defs"]):
            jsonschema.Draft202012Validator({"$ref": f"#/$defs/{topic}", **schema}).validate(message)
        _accepted.add(shape)


def without_figures():
    """A report's figures take longer to draw than its model to train."""
    return patch("realtime_spd.offline.report.page.draw_figures", return_value=[])


class _AtOnce(Executor):
    def submit(self, work, *arguments):
        future = Future()
        try:
            future.set_result(work(*arguments))
        except (UserError, OSError) as error:
            future.set_exception(error)
        return future


class _Trainer(_AtOnce):
    def __init__(self, service):
        self.result, self._service = Future(), service

    def train(self, job, trials, classifier):
        if self._service.training_ends:
            self.result = self.submit(self._service.run_training, job, trials, classifier)

    def close(self):
        pass


class _Outlets(LslOutput):
    """The real rules for what goes to LSL, with a list in place of the outlet for cues."""

    def __init__(self, service, shared):
        super().__init__(shared)
        self._cues = SimpleNamespace(push_sample=lambda texts, time: service.lsl_cues.append((time, texts[0])))
        self.commands = []

    def describe(self, eeg, labels):
        self._labels = labels

    def decision(self, decision):
        assert set(decision.probabilities or ()) <= set(self._labels)

    def command(self, command):
        assert command.label in self._labels
        self.commands.append(command.label)


class SimulatedService:
    """Every message is checked against each release's schema, and kept with the time at which it was `sent`.

    Training gives `lab_model` with this `verdict`, or is real if that is None. Its inputs are kept in `trained`.
    """

    def __init__(self, lab, folder, model=None, person=None, player=None, config=(), **changes):
        self.lab, self.folder, self.person, self.verdict = lab, folder, person, GOOD
        self.training_ends = True
        self.messages, self.trained, self.lsl_cues = defaultdict(list), [], []
        self.numbering, self._requests, self._replies = Numbering(), deque(), []
        folder.mkdir(exist_ok=True)
        (folder / "quick.toml").write_text(QUICK)
        changes = merged({"service": {"data_dir": str(folder)}, "signal": {"hop": 2 * TICK}}, changes)
        supervisor = StreamSupervisor(lab, lab.clock, settings_from(changes))
        lab.each_tick.append(supervisor.search)
        self._leave = lambda: lab.each_tick.remove(supervisor.search)
        simulated, config = bool(player and player.player), Config(changes, **dict(config))
        self.outlets = _Outlets(self, config.settings.service.lsl_out)
        world = Dependencies(
            lab.clock, supervisor, self, self, self.outlets, _AtOnce(), lambda: _Trainer(self), player, simulated
        )
        stored = read_stored(model, config) if isinstance(model, Path) else model and StoredModel(model)
        self.loop, self.running = LiveLoop(world, config, stored), True

    def send(self, topic, message):
        body = msgspec.json.encode(self.numbering.stamp(message))
        check_against_release(topic, content := json.loads(body))
        self.messages[topic].append(content | {"sent": self.lab.now})
        if topic == "cue" and self.person:
            self.person.shown = message.label
        return body

    def is_wanted(self, topic):
        return self.numbering.counts.total() % 20 == 0

    def wait_for_request(self, seconds):
        self.lab.advance(seconds)

    def next_request(self):
        return ([], self._requests.popleft()) if self._requests else None

    def reply(self, envelope, content):
        self._replies.append(json.loads(msgspec.json.encode(content)))

    def run_training(self, job, trials, classifier):
        self.trained.append((job, recording := trials()))
        if self.verdict is None:
            with without_figures():
                outcome = run_job(job, recording, classifier)
        else:
            save_model(
                lab_model().with_info(verdict=self.verdict, participant=job.participant, simulated=job.simulated),
                job.model_path,
            )
            outcome = TrainingResult(self.verdict)
        return load_model(job.model_path, classifier), outcome

    def trials(self):
        """Each trial that the latest training was given, with its class's name."""
        job, recording = self.trained[-1]
        classes = {name: (*own, "free rest") if name == "rest" else own for name, own in job.settings.classes.items()}
        classes.setdefault("rest", ("free rest",))
        found = paradigm_of(job.settings).find_trials(recording.markers, labels_by_marker(classes), job.settings)
        return [([*classes][trial.label], trial) for trial in found]

    def ask(self, cmd, **fields):
        self._requests.append(msgspec.json.encode({"cmd": cmd, **fields}))
        self.until(lambda: self._replies)
        return self._replies.pop()

    def do(self, cmd, **fields):
        reply = self.ask(cmd, **fields)
        assert reply["ok"], reply
        return reply

    def refusal(self, cmd, **fields):
        return self.ask(cmd, **fields)["error"]

    @property
    def status(self):
        return self.do("status")

    @property
    def notices(self):
        return " ".join(self.status["notices"])

    @property
    def alerts(self):
        return [each["code"] for each in self.status["alerts"]]

    @property
    def calibration(self):
        return self.messages["status"][-1]["calibration"]

    def until(self, condition, seconds=600):
        deadline = self.lab.now + seconds
        while not condition():
            assert self.lab.now < deadline, f"it never happened; the last status: {self.messages['status'][-1:]}"
            self.loop.turn()

    def run(self, seconds):
        end = self.lab.now + seconds
        self.until(lambda: self.lab.now >= end, seconds + 1)

    def next(self, topic, seconds=600, **fields):
        seen = len(self.messages[topic])

        def found():
            nonlocal seen
            fresh, seen = self.messages[topic][seen:], len(self.messages[topic])
            matches.extend(message for message in fresh if fields.items() <= message.items())
            return matches

        matches = []
        self.until(found, seconds)
        return matches[0]

    def outcome(self):
        """The calibration's status, once it is over."""
        self.until(lambda: self.calibration["state"] in ("done", "failed", "cancelled"), 1500)
        return self.calibration

    def since(self, topic, time):
        return [message for message in self.messages[topic] if message["sent"] >= time]

    def close(self):
        if self.running:
            self.loop.close()
            self._leave()
        self.running = False

    def crash(self):
        """Only what had reached the recorder reaches the disk."""
        self.loop.service.visit.close()
        self._leave()
        self.running = False


class Bench:
    """One person under one amplifier, and the services that are started on them."""

    def __init__(self, folder):
        self.lab, self.person, self.folder = Lab(), Person(), folder
        self.amplifier = Amplifier(self.lab, self.person)
        self.services = []

    def serve(self, model=None, participant="p1", record=False, settle=4, lsl_out=False, **changes):
        options = {"participant": participant, "record": record, "lsl_out": lsl_out}
        self.services.append(SimulatedService(self.lab, self.folder, model, self.person, service=options, **changes))
        self.services[-1].run(settle)
        return self.services[-1]

    def replace_amplifier(self, **options):
        self.amplifier.kill()
        self.amplifier = Amplifier(self.lab, self.person, **options)
        return self.amplifier


@pytest.fixture
def bench(tmp_path):
    yield (bench := Bench(tmp_path / "data"))
    for service in bench.services:
        service.close()
