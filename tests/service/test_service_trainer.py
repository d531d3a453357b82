"""The training process, and the recorder's last words."""

import os
import sys
import time

import numpy as np
import pytest
from simulated_lab import CAP, RATE
from simulated_service import lab_model

from realtime_spd import UserError, save_model
from realtime_spd.interface.settings import Settings
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.service.calibration.buffer import SampleBuffer
from realtime_spd.service.calibration.job import TrainingJob
from realtime_spd.service.calibration.trainer import Trainer
from realtime_spd.signal.eeg.stream import Channel, Source

SOURCE = Source("Amp", RATE, tuple(map(Channel, CAP)))


@pytest.fixture
def train_with(tmp_path, monkeypatch):
    """A trainer whose process runs this code in place of training."""

    def start(code):
        monkeypatch.setattr(Trainer, "command", (sys.executable, "-c", code))
        collection = SampleBuffer(SOURCE)
        collection.add_samples(SOURCE, np.zeros((100_000, len(CAP))), np.arange(100_000) / RATE)
        return Trainer(TrainingJob(Settings(), "p1", str(tmp_path / "m.npz")), collection)

    return start


def test_a_model_that_was_saved_survives_the_death_of_its_process(train_with, tmp_path):
    save_model(lab_model(), saved := tmp_path / "saved.npz")
    trainer = train_with(f"import os; os.rename({str(saved)!r}, {str(tmp_path / 'm.npz')!r}); os._exit(9)")
    model, outcome = trainer.result.result(30)
    assert model.id == lab_model().id and outcome.verdict is None and "saved, but not scored" in outcome.notes[0]


def test_an_older_model_in_its_place_is_not_taken_for_the_new_one(train_with, tmp_path):
    save_model(lab_model(), tmp_path / "m.npz")
    with pytest.raises(UserError, match="ended unexpectedly"):
        train_with("raise SystemExit(9)").result.result(30)


def test_a_refusal_is_passed_on_and_a_cancelled_training_ends(train_with):
    with pytest.raises(UserError, match="Too few"):
        train_with("print('\"Too few trials.\"')").result.result(30)
    (trainer := train_with("import time; time.sleep(600)")).cancel()
    assert isinstance(trainer.result.exception(30), UserError)


def test_closing_waits_for_a_slow_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: time.sleep(0.8))
    recorder = Recorder(tmp_path / "a.xdf")
    stream = recorder.add_stream(SOURCE, "EEG")
    time.sleep(0.05)  # So that the samples miss the first write.
    recorder.samples(stream, np.zeros((50, len(CAP)), np.float32), np.arange(50.0))
    recorder.close()
    file = XdfFile(tmp_path / "a.xdf")
    assert len(file.load(file.streams[-1:], False)[0][1]) == 50
