"""Time and memory of the commands that work on files."""

import subprocess
import sys
import time

import mne
import psutil
from subjects import CLASSES
from tables import print_table

from realtime_spd.data.channels import names_of
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials


def write_recording(path, channels, minutes):
    recording = record_trials(SimulatedParticipant(channels=channels), CLASSES, round(minutes * 60 / 6.5))
    info = mne.create_info(names_of(recording.source), 250, "eeg")
    raw = mne.io.RawArray(recording.samples.T * 1e-6, info, verbose=False)
    raw.set_annotations(mne.Annotations(*zip(*((m.time, 0, m.text) for m in recording.markers), strict=True)))
    raw.save(path, verbose=False)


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
    rows = {}
    for channels, minutes in [(22, 6), (64, 60)]:
        write_recording(path := f"{channels}_raw.fif", channels, minutes)
        training = measure("train", path, "--channels", "all", "-o", "model.npz")
        seconds, memory = measure("replay", path, "--model", "model.npz")
        rows[f"{minutes} min, {channels} ch"] = [*training, seconds, 60 * minutes / seconds, memory]
    columns = ["`train` (s)", "Memory (MB)", "`replay` (s)", "Times real time", "Memory (MB)"]
    print_table("250 Hz", columns, rows, ".0f")
