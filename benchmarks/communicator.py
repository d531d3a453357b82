"""How fast the communicator writes, with and without prediction: python benchmarks/communicator.py DATA

A simulated writer always wants the best item, and corrects every error. Each selection is decided by the real decoder,
from real EEG whose markers are renamed so that the stimulus which the person attended to is the wanted item.
A language model wrote the sentences for this benchmark. Give --sentences FILE for others, one on each line.
"""

import argparse
import os
import tempfile
from itertools import cycle
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from code_runs import CALIBRATION, CALIBRATION_SECONDS, FRAMES_PER_SECOND, RATE, code_run
from spellers import speller_words
from tables import print_table

from realtime_spd.apps.communicator.board import SHIPPED
from realtime_spd.apps.communicator.conversation import Conversation
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from
from realtime_spd.engine.session import map_to_model
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.cvep.codes import gold_codes
from realtime_spd.signal.eeg.stream import Chunk

PAUSE_SECONDS = 1.0
CHUNK_SECONDS = 0.1
RESPONSE_SECONDS = 0.6
GIVE_UP_AFTER = 3  # Selections for each character of a sentence.
P300_SENTENCES = 9  # Each person has only five letters' worth of flashes to draw on.


class Person:
    """A real person's EEG and model. The decoder starts afresh when the EEG runs out, so it never learns a test."""

    def __init__(self, calibration, paradigm):
        self.model = train(build_dataset([calibration], settings_from({"paradigm": paradigm})))[0]
        self.rng, self.rate = np.random.default_rng(0), calibration.source.rate
        self._channels = map_to_model(calibration.source, self.model)

    def begin(self, lead_in):
        self._pipeline, self._sent = LivePipeline(self.model), 0
        self._push(lead_in)

    def decide(self, samples, markers, prior):
        """Stream until a command comes, and then through the pause. Gives the command's label or None, and its time."""
        start, size = self._sent / self.rate, round(CHUNK_SECONDS * self.rate)
        opening = ["select", *(["prior:" + ",".join(f"{item}={p}" for item, p in prior.items())] if prior else [])]
        waiting = [*reversed(markers), *((markers[0][0], text) for text in reversed(opening))]
        label, last = None, len(samples) - round(PAUSE_SECONDS * self.rate)
        for end in range(size, last, size):
            while waiting and waiting[-1][0] < end / self.rate:
                time, text = waiting.pop()
                self._pipeline.mark(text, start + time)
            if label := self._push(samples[end - size : end]):
                break
        if markers[-1][1] == "light:":
            self._pipeline.mark("light:", start + end / self.rate)
        self._push(samples[end : end + round(PAUSE_SECONDS * self.rate)])
        return label, end / self.rate

    def _push(self, samples):
        times, self._sent = (self._sent + np.arange(len(samples))) / self.rate, self._sent + len(samples)
        steps = list(self._pipeline.steps(Chunk(self._channels.apply(samples), times)))
        return next((step.command.label for step in steps if step.command), None)


class CodePerson(Person):
    """Calibrated on five trials. Each selection is the start of one of the other 95."""

    def __init__(self, path):
        super().__init__(code_run(path, CALIBRATION, CALIBRATION_SECONDS), "cvep")
        stored = np.load(path)
        self._eeg, self._targets = 1e6 * stored["X"].transpose(0, 2, 1), stored["y"]
        shown = stored["V"][:, :: RATE // FRAMES_PER_SECOND] > 0
        # The board has more items than the recording had codes. The rest get codes that are not among those.
        signs, others = 2 * shown - 1, 2 * gold_codes() - 1
        overlap = np.max([np.abs(others @ np.roll(signs, shift, 1).T).max(1) for shift in range(shown.shape[1])], 0)
        self._codes = np.vstack([shown, gold_codes()[np.argsort(overlap, kind="stable")]])

    def rewind(self):
        self._trials = cycle(range(CALIBRATION.stop, len(self._targets)))

    def select(self, offer, wanted):
        if (trial := next(self._trials)) == CALIBRATION.stop:
            self.begin(self._eeg[0, -2 * RATE :])
        others = [item for row in offer.rows for item in row if item and item != wanted]
        items, target = np.array([wanted, *self.rng.permutation(others)]), self._targets[trial]
        codes = np.vstack([self._codes[target], np.delete(self._codes, target, 0)[: len(others)]])
        frames = round(FRAMES_PER_SECOND * (self.model.settings.selection.seconds + 0.6))
        lights = [",".join(items[codes[:, frame % codes.shape[1]]]) for frame in range(frames)]
        markers = [(frame / FRAMES_PER_SECOND, f"light:{lit}") for frame, lit in enumerate([*lights, ""])]
        return self.decide(self._eeg[trial, : round(RATE * (markers[-1][0] + PAUSE_SECONDS))], markers, offer.prior)


class FlashPerson(Person):
    """Calibrated on one word of five letters. Each selection is the next stretch of the other word's flashes."""

    def __init__(self, path):
        calibration, word = speller_words(path)
        super().__init__(calibration, "p300")
        self._samples, self._flashes, removed = word.samples.copy(), [], 0.0
        for marker in word.markers:
            if marker.text.startswith("attend:"):
                attended = marker.text.removeprefix("attend:")
                removed += self._close_gap(marker.time - removed) if self._flashes else 0
            else:
                self._flashes.append((marker.time - removed, attended in marker.text.removeprefix("flash:").split(",")))

    def rewind(self):
        self._next = len(self._flashes)

    def _close_gap(self, until):
        """Cut out the rest between two letters, after the response to the last flash. Gives the seconds cut."""
        first, last = (round(self.rate * time) for time in (self._flashes[-1][0] + RESPONSE_SECONDS, until))
        before, after = self._samples[:first], self._samples[last:]
        self._samples = np.vstack([before, after - after[0] + before[-1]])
        return (last - first) / self.rate

    def select(self, offer, wanted):
        limit = self.model.settings.selection.limit
        if self._next + limit > len(self._flashes):
            self._next = int(self.rng.integers(12, limit))  # So that each pass cuts the flashes differently.
            first = round(self._flashes[self._next][0] * self.rate)
            self.begin(self._samples[first - round(2 * self.rate) : first])
            self._position = first
        columns = [[row[at] for row in offer.rows if at < len(row)] for at in range(max(map(len, offer.rows)))]
        groups = [[*filter(None, group)] for group in (*offer.rows, *columns)]
        groups = [group for group in groups if 0 < len(group) < sum(map(len, offer.rows))]
        self.rng.shuffle(groups)
        turns = {held: cycle([group for group in groups if (wanted in group) == held]) for held in (True, False)}
        start, flashes = self._position / self.rate, self._flashes[self._next :][:limit]
        markers = [(time - start, "flash:" + ",".join(next(turns[held]))) for time, held in flashes]
        samples = self._samples[self._position :][: round(self.rate * (markers[-1][0] + 1 + PAUSE_SECONDS))]
        label, seconds = self.decide(samples, markers, offer.prior)
        self._position += round(self.rate * (seconds + PAUSE_SECONDS))
        self._next = sum(time < self._position / self.rate for time, _ in self._flashes)
        # The recording had 12 groups. On a board with more, the wanted item flashes less often.
        return label, seconds * max(1, len(groups) / 12)


def best_item(talk, sentence, cleared):
    state, text, items = talk.notebook.state, talk.notebook.text, talk.offer.items
    if state.asleep:
        return next(iter(items))
    if state.calling or "Letters" in items:
        return "✕ Call" if state.calling else "Letters"
    if cleared or not sentence.startswith(text):
        return "Undo"
    word = sentence[text.rfind(" ") + 1 :].split()[0]
    offered = (name for name, item in items.items() if item.action == "word" and item.text == word)
    return next(offered, sentence[len(text)].strip() or "Space")


def write(person, sentence, words, prior):
    """Characters written, seconds, selections and wrong ones. No sentence teaches the predictor the next."""
    with tempfile.TemporaryDirectory() as folder:
        talk = Conversation(Path(folder))
        if not words:
            lines = (SHIPPED / "en" / "letters.txt").read_text(encoding="utf-8").splitlines()
            cells = [cell for line in lines if line[0] != "#" for cell in line.split(" | ") if cell != "{word}"]
            rows = (" | ".join(cells[at : at + 6]) for at in range(0, len(cells), 6))
            Path(folder, "boards", "en", "letters.txt").write_text("\n".join(rows), encoding="utf-8")
            talk.refresh()
        seconds, selections, wrong, label = 0.0, 0, 0, None
        while talk.notebook.text != sentence and selections < GIVE_UP_AFTER * len(sentence):
            wanted = best_item(talk, sentence, label == "Clear")
            offer = talk.offer if prior else type(talk.offer)(talk.offer.rows, talk.offer.items)
            label, took = person.select(offer, wanted)
            if label:
                talk.choose(label)
            seconds, selections, wrong = (
                seconds + took + PAUSE_SECONDS,
                selections + 1,
                wrong + (label not in (wanted, None)),
            )
        return len(os.path.commonprefix([talk.notebook.text, sentence])), seconds, selections, wrong  # noqa: RUF071


def measure(title, kind, paths, sentences):
    """Each person writes their own share of the sentences, in each way."""
    rows, ways = {}, {"No prediction": (False, False), "Words only": (True, False), "Words and prior": (True, True)}
    people = [kind(path) for path in paths]
    for way, (words, prior) in ways.items():
        sums = []
        for number, person in enumerate(people):
            person.rewind()
            sums.append(np.sum([write(person, each, words, prior) for each in sentences[number :: len(paths)]], 0))
        characters, seconds, selections, wrong = np.array(sums).T
        speeds = 60 * characters / seconds
        rows[way] = [
            speeds.mean(),
            ", ".join(f"{speed:.1f}" for speed in speeds),
            speeds.mean() / rows.get("No prediction", [speeds.mean()])[0],
            selections.sum() / characters.sum(),
            (seconds / selections).mean() - PAUSE_SECONDS,
            wrong.sum() / selections.sum(),
        ]
    columns = ["Characters a minute", "By person", "Times as fast", "Selections a character", "Seconds", "Wrong"]
    print_table(title, columns, rows, ".2f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--paradigm", choices=["cvep", "p300"])
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("sentences.txt"))
    arguments = parser.parse_args()
    lines = [" ".join(line.upper().split()) for line in arguments.sentences.read_text(encoding="utf-8").splitlines()]
    if not all(line.replace(" ", "").isalpha() and line.isascii() for line in filter(None, lines)):
        parser.error("the sentences may hold only the letters A to Z, and spaces")
    texts = [f"{line} " for line in lines if line]
    if arguments.paradigm != "p300":
        measure("c-VEP", CodePerson, sorted((arguments.data / "cvep").glob("*.npz")), texts)
    if arguments.paradigm != "cvep":
        measure("P300", FlashPerson, sorted((arguments.data / "speller").glob("*.mat")), texts[:P300_SENTENCES])
