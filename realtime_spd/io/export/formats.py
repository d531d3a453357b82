"""Writing a grid as FIF, BrainVision or EDF."""

import logging
import re
from collections.abc import Callable
from datetime import UTC
from pathlib import Path

import mne
import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.channels import declared_eeg
from ...signal.eeg.recording import GAP_NOTE
from ...signal.eeg.stream import Channel
from .grid import Annotation, Grid

log = logging.getLogger(__name__)

_EDF_RANGE = (-32768, 32767)
_EDF_LARGEST_VALUE = 9_999_999  # A header field has eight characters.
_EDF_LABEL_CHARACTERS = 16
_EDF_YEARS = range(1985, 2085)
_COARSE_MICROVOLTS = 0.5


def described(raw: mne.io.BaseRaw, grid: Grid) -> mne.io.BaseRaw:
    """Give `raw` the grid's date, participant and annotations."""
    raw.set_meas_date(grid.started and grid.started.astimezone(UTC))
    raw.info["bads"] = grid.bad_channels
    if grid.participant:
        raw.info["subject_info"] = {"his_id": grid.participant}
    onsets, lengths = np.array([(note.start, note.length) for note in grid.notes]).reshape(-1, 2).T / grid.rate
    return raw.set_annotations(mne.Annotations(onsets, lengths, [note.text for note in grid.notes]), verbose="error")


def write_fif(grid: Grid, path: Path) -> None:
    if unfit := [name for name in grid.names if not all(ord(each) < 256 for each in name)]:
        raise UserError(f"FIF cannot hold the name {listing(unfit)}. Give another with --names.")
    raw = mne.io.RawArray(grid.in_volts(), mne.create_info(grid.names, grid.rate, grid.kinds), verbose="error")
    described(raw, grid).save(path, verbose="error")


def write_brainvision(grid: Grid, path: Path) -> None:
    import pybv

    events = [
        {"onset": note.start, "duration": note.length, "type": "Comment", "description": note.text.replace(",", r"\1")}
        for note in grid.notes
    ]
    pybv.write_brainvision(
        data=grid.in_volts(),
        sfreq=grid.rate,
        ch_names=grid.names,
        fname_base=path.stem,
        folder_out=path.parent,
        events=events or None,
        resolution=1.0,
        unit=["µV" if voltage else "n/a" for voltage in grid.in_microvolts],
        meas_date=grid.started and grid.started.astimezone(UTC),
    )


def write_edf(grid: Grid, path: Path) -> None:
    import edfio

    record = round(grid.rate)
    seconds = round(record / grid.rate, 6)
    rate, size = record / seconds, grid.values.shape[1]
    padding = -size % record
    signals = []
    for name, kind, voltage, row in zip(_edf_labels(grid), grid.kinds, grid.in_microvolts, grid.values, strict=True):
        row, span = _fitted(np.pad(row, (0, padding), "edge"))
        if (
            kind == "eeg"
            and (step := (span[1] - span[0]) / np.ptp(_EDF_RANGE)) > _COARSE_MICROVOLTS
            and span != _EDF_RANGE
        ):
            log.warning("EDF's 16 bits round %s to steps of %.2g µV. FIF and BrainVision keep it whole.", name, step)
        signals.append(edfio.EdfSignal(row, rate, label=name, physical_dimension="uV" * voltage, physical_range=span))
    notes = grid.notes + [Annotation(size, padding, GAP_NOTE)] * (padding > 0)
    started = grid.started if grid.started and grid.started.year in _EDF_YEARS else None
    code = re.sub(r"\s", "_", grid.participant or "X")
    edfio.Edf(
        signals,
        patient=edfio.Patient(code=code if code.isascii() else "X"),
        recording=edfio.Recording(startdate=started and started.date()),
        starttime=started.time().replace(microsecond=0) if started else None,
        data_record_duration=seconds,
        annotations=[edfio.EdfAnnotation(note.start / rate, note.length / rate, note.text) for note in notes],
    ).write(path)


def _fitted(row: Array) -> tuple[Array, tuple[float, float]]:
    """The values and their range. Whole numbers that fit, such as trigger codes, stay exact."""
    row = np.clip(row, -_EDF_LARGEST_VALUE, _EDF_LARGEST_VALUE - 1)
    if (row == np.rint(row)).all() and row.min() >= _EDF_RANGE[0] and row.max() <= _EDF_RANGE[1]:
        return row, _EDF_RANGE
    return row, (row.min(), row.max() if np.ptp(row) else row.min() + 1)


def _edf_labels(grid: Grid) -> list[str]:
    """EDF has no channel types, so a label must say that it is not EEG."""
    labels = [
        f"AUX {name}"[:_EDF_LABEL_CHARACTERS] if kind != "eeg" and declared_eeg(Channel(name)) else name
        for name, kind in zip(grid.names, grid.kinds, strict=True)
    ]
    if unfit := [label for label in labels if len(label) > _EDF_LABEL_CHARACTERS or not label.isascii()]:
        raise UserError(f"EDF's labels have 16 ASCII characters, so it cannot hold {listing(unfit)}. Use --names.")
    return labels


WRITERS: dict[str, tuple[Callable[[Grid, Path], None], tuple[str, ...]]] = {
    ".fif": (write_fif, ()),
    ".vhdr": (write_brainvision, (".eeg", ".vmrk")),
    ".edf": (write_edf, ()),
}
"""By suffix: the writer, and the suffixes of the other files that it makes."""
