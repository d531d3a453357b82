"""Time and memory of the commands that work on files."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import mne
import pandas as pd
import psutil
from subjects import CLASSES, person
from tables import print_table

from realtime_spd.io.xdf import container
from realtime_spd.io.xdf.stream_xml import stream_header
from realtime_spd.service.calibration.job import TrainingJob
from realtime_spd.service.calibration.trainer import Trainer
from realtime_spd.signal.eeg.channels import names_of
from realtime_spd.signal.eeg.stream import Channel, Source
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

_XDF_CHUNK = 250


def simulated(channels, minutes, rate):
    return record_trials(SimulatedParticipant(channels=channels, rate=rate), CLASSES, round(minutes * 60 / 6.5))


def write_with_mne(recording, path):
    info = mne.create_info(names_of(recording.source), recording.source.rate, "eeg")
    raw = mne.io.RawArray(recording.samples.T * 1e-6, info, verbose=False)
    raw.set_annotations(mne.Annotations(*zip(*((m.time, 0, m.text) for m in recording.markers), strict=True)))
    raw.save(path, verbose="error") if path.endswith(".fif") else raw.export(path, verbose="error")


def write_csv(recording, path):
    table = (
        pd.DataFrame(recording.samples, columns=names_of(recording.source))
        .round(2)
        .assign(time=recording.times, marker="")
    )
    table.loc[[recording.index_at(m.time) for m in recording.markers], "marker"] = [m.text for m in recording.markers]
    table.to_csv(path, index=False)


def write_xdf(recording, path):
    with Path(path).open("wb") as file:
        file.write(container.MAGIC + container.chunk(container.FILE_HEADER, b"<info><version>1.0</version></info>"))
        for stream, source, kind in (
            (1, recording.source, "EEG"),
            (2, Source("Cues", 0, (Channel(),), "string"), "Markers"),
        ):
            file.write(container.chunk(container.STREAM_HEADER, stream_header(source, kind), stream))
        file.write(container.text_chunk(2, [(m.time, m.text.encode()) for m in recording.markers]))
        for start in range(0, len(recording.times), _XDF_CHUNK):
            rows = slice(start, start + _XDF_CHUNK)
            file.write(container.numeric_chunk(1, recording.samples[rows], recording.times[rows]))


def measure(*arguments):
    """Seconds, and the peak memory in MB of the command together with its workers."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "realtime_spd", *arguments], **quiet) as process:
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak / 2**20


def files():
    write_with_mne(simulated(22, 6, 250), path := "short_raw.fif")
    training = measure("train", path, "-o", "model.npz")
    seconds, memory = measure("replay", path, "--model", "model.npz")
    columns = ["`train` (s)", "Memory (MB)", "`replay`, times real time", "Memory (MB)"]
    print_table("250 Hz", columns, {"6 min, 22 ch, FIF": [*training, 360 / seconds, memory]}, ".0f")


def speller_training():
    participant, _ = person("p300", 8, selection={"limit": 96})
    write_with_mne(record_trials(participant, "QUICK_FOX_42", 12), path := "speller_raw.fif")
    before = sum(os.times()[2:4])
    seconds, _ = measure("train", path, "--paradigm", "p300", "-o", "speller.npz", "--report", "speller.html")
    print_table(
        "`train` with its report",
        ["Seconds", "Of CPU"],
        {"4 min of P300": [seconds, sum(os.times()[2:4]) - before]},
        ".1f",
    )


def to_play():
    """From the last trial of a c-VEP calibration until the service has the model, its verdict and its report."""
    participant, settings = person("cvep", 8, selection={"seconds": 4.2})
    rows = {}
    for trials in (3, 5):
        recording, seconds = record_trials(participant, "HELLO", trials), []
        for _ in range(3):
            with closing(Trainer()) as trainer:
                time.sleep(8)  # A calibration lasts longer than this.
                started = time.perf_counter()
                trainer.train(TrainingJob(settings, "p1", "cvep.npz"), lambda recording=recording: recording)
                assert trainer.result.result()[1].report
                seconds.append(time.perf_counter() - started)
        rows[f"{trials} trials"] = [median(seconds)]
    print_table("c-VEP, from the calibration's end", ["Seconds to play"], rows, ".1f")


def long_files():
    recording, rows = simulated(32, 100, 500), {}
    for path, write in (("long.edf", write_with_mne), ("long.xdf", write_xdf), ("long.csv", write_csv)):
        write(recording, path)
        rows[Path(path).suffix] = measure("train", path, "-o", "model.npz")
        Path(path).unlink()
    print_table("100 min, 32 ch, 500 Hz", ["`train` (s)", "Memory (MB)"], rows, ".0f")
