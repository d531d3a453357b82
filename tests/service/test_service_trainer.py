"""The training process, and the recorder's last words."""

import os
import time
from contextlib import closing

import numpy as np
import pytest
from processes import wait_for
from simulated_lab import CAP, RATE
from simulated_service import lab_model

from realtime_spd import UserError, save_model
from realtime_spd.interface.settings import Settings
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.service.calibration.job import TrainingJob
from realtime_spd.service.calibration.trainer import Trainer
from realtime_spd.signal.eeg.stream import Channel, Source

SOURCE = Source("Amp", RATE, tuple(map(Channel, CAP)))


class _Acting:
    """In place of the trials: it makes this call in the training process, as it is handed over."""

    def __init__(self, *call):
        self._call = call

    def __reduce__(self):
        return self._call[0], self._call[1:]


@pytest.fixture
def trainer():
    with closing(Trainer()) as trainer:
        yield trainer


@pytest.fixture
def train_with(trainer, tmp_path):
    def train(*call):
        trainer.train(TrainingJob(Settings(), "p1", str(tmp_path / "m.npz")), lambda: _Acting(*call))
        return trainer

    return train


def test_the_process_is_ready_before_the_trials_are_and_a_saved_model_survives_its_death(trainer, train_with, tmp_path):
    is_loaded = "'realtime_spd.offline.report.page' in __import__('sys').modules"
    assert trainer.submit(os._exit, 9).exception(60)  # One that dies while the cues are given is replaced.
    wait_for(lambda: trainer.submit(eval, is_loaded, {}).result(60), "the libraries to load")
    save_model(lab_model(), saved := tmp_path / "saved.npz")
    train_with(exec, f"import os; os.rename({str(saved)!r}, {str(tmp_path / 'm.npz')!r}); os._exit(9)")
    model, outcome = trainer.result.result(60)
    assert model.id == lab_model().id and outcome.verdict is None and "saved, but not scored" in outcome.notes[0]


def test_a_cancelled_training_ends_and_an_older_model_in_its_place_is_not_taken_for_the_new_one(train_with, tmp_path):
    save_model(lab_model(), tmp_path / "m.npz")
    trainer = train_with(exec, f"import time; open({str(tmp_path / 'begun')!r}, 'w').close(); time.sleep(600)")
    wait_for((tmp_path / "begun").exists, "the training to begin")
    trainer.close()
    with pytest.raises(UserError, match="ended unexpectedly"):
        trainer.result.result(30)


def test_closing_waits_for_a_slow_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: time.sleep(0.8))
    recorder = Recorder(tmp_path / "a.xdf")
    stream = recorder.add_stream(SOURCE, "EEG")
    time.sleep(0.05)  # So that the samples miss the first write.
    recorder.samples(stream, np.zeros((50, len(CAP)), np.float32), np.arange(50.0))
    recorder.close()
    file = XdfFile(tmp_path / "a.xdf")
    assert len(file.load(file.streams[-1:], False)[0][1]) == 50
