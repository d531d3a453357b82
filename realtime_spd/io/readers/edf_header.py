"""What MNE does not tell of an EDF or BDF file: each signal's own rate, and when each record began."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...geometry import Array
from ...signal.eeg.stream import Marker

log = logging.getLogger(__name__)

_ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
_NOTE = re.compile(r"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\0]*)")


@dataclass(frozen=True)
class EdfHeader:
    """A file that may have pauses (EDF+D) gives its records' `onsets`, and its `notes`: MNE drops the last ones."""

    samples_per_record: dict[str, int]
    record_seconds: float
    onsets: Array | None
    notes: list[Marker] | None


def read_edf_header(path: Path, encoding: str) -> EdfHeader:
    """Raises ValueError for a damaged one."""
    width = 3 if path.suffix.lower() == ".bdf" else 2
    with path.open("rb") as file:
        fixed = file.read(256)
        count = _number(fixed[252:256])
        fields = file.read(256 * count)
        labels = [fields[16 * at :][:16].strip().decode("latin-1") for at in range(count)]
        sizes = [_number(fields[216 * count + 8 * at :][:8]) for at in range(count)]
        first, record_bytes = 256 * (count + 1), width * sum(sizes)
        records, promised = (path.stat().st_size - first) // max(1, record_bytes), _number(fixed[236:244])
        if records < promised:
            log.warning("%s is cut short: it holds %d of its %d records.", path, records, promised)
        places = [at for at, label in enumerate(labels) if label in _ANNOTATIONS]
        lists = []
        for record in range(records if places and fixed[195:197] == b"+D" else 0):
            lists.append(b"")
            for at in places:
                file.seek(first + record * record_bytes + width * sum(sizes[:at]))
                lists[-1] += file.read(width * sizes[at])
    signals = {label: size for label, size in zip(labels, sizes, strict=True) if label not in _ANNOTATIONS}
    onsets, notes = _timed([each.decode(encoding) for each in lists]) if lists else (None, None)
    return EdfHeader(signals, float(fixed[244:252].partition(b"\0")[0]), onsets, notes)


def _timed(lists: list[str]) -> tuple[Array, list[Marker]]:
    """Each record's annotations begin with its own time."""
    records = [_NOTE.findall(each) for each in lists]
    if not all(records):
        raise ValueError(f"record {records.index([]) + 1} of this EDF+D file does not say when it began")
    onsets = np.array([float(record[0][0]) for record in records])
    notes = [
        Marker(float(onset) - onsets[0].item(), text, float(duration or 0))
        for record in records
        for onset, duration, texts in record
        for text in filter(None, texts.split("\x14"))
    ]
    return onsets - onsets[0], notes


def _number(field: bytes) -> int:
    try:
        return int(field.partition(b"\0")[0])
    except ValueError:
        raise ValueError("its header is damaged, or is not that of an EDF or BDF file") from None
