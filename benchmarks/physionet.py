"""The twelve PhysioNet tasks, and the A09 covariances."""

from pathlib import Path

from scipy.io import loadmat

from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.training.dataset import Dataset, build_dataset

LEFT_RIGHT = [(subject, runs) for subject in (1, 2, 3, 15) for runs in ((4, 8, 12), (3, 7, 11))]
FISTS_FEET = [(subject, runs) for subject in (1, 15) for runs in ((6, 10, 14), (5, 9, 13))]
TASKS = LEFT_RIGHT + FISTS_FEET


def run_path(data: Path, subject: int, run: int) -> Path:
    return data / "eegmmidb" / f"S{subject:03}" / f"S{subject:03}R{run:02}.edf"


def load_task(data: Path, subject: int, runs: tuple[int, ...], rest: bool = False, **changes: object) -> Dataset:
    classes = {"first": "T1", "second": "T2"} | ({"rest": "T0"} if rest else {})
    recordings = [read_recording(run_path(data, subject, run)) for run in runs]
    return build_dataset(recordings, settings_from({"classes": classes, **changes}))


def load_a09(data: Path):
    """Matrices and labels of day 1, then of day 2."""
    content = loadmat(data / "bciiv2a" / "A09_covariances.mat", simplify_cells=True)["data"]
    matrices, labels = content["data"].transpose(2, 0, 1), content["labels"]
    return matrices[:288], labels[:288], matrices[288:], labels[288:]
