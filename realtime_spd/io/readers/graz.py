"""What the event codes of GDF files mean, and where the BCI Competitions keep the classes of their evaluation runs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from ...errors import UserError
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Marker

_TRIAL_START, _UNKNOWN_CUE, _REJECTED, _NEW_RUN = "768", "783", "1023", "32766"
_USUAL_TRIAL_SECONDS = 7.5


def with_gdf_notes(markers: list[Marker]) -> list[Marker]:
    """A rejected trial is a bad span from its start until the next trial's, and a new run is a join."""
    starts, notes = [each.time for each in markers if each.text == _TRIAL_START], []
    for marker in markers:
        if marker.text == _REJECTED:
            following = next((time - marker.time for time in starts if time > marker.time + 0.5), _USUAL_TRIAL_SECONDS)
            marker = Marker(marker.time, "BAD_trial", marker.duration if marker.duration > 1 else following)
        notes.append(Marker(marker.time, "boundary") if marker.text == _NEW_RUN else marker)
    return notes


def with_true_labels(recording: Recording, path: Path) -> Recording:
    """Class 1 becomes the cue 769, as in a training run, class 2 becomes 770, and so on."""
    count, labels_file = sum(each.text == _UNKNOWN_CUE for each in recording.markers), path.with_suffix(".mat")
    if not count:
        return recording
    if not labels_file.is_file():
        hint = (
            f"The cues of {path.name} are {_UNKNOWN_CUE}, which hides their classes. Put the competition's true labels "
            f"beside it as {labels_file.name}, with the variable classlabel. The cues are then 769, 770 and so on."
        )
        return replace(recording, marker_hints=(hint, *recording.marker_hints))
    try:
        labels = np.ravel(loadmat(labels_file)["classlabel"]).astype(int).tolist()
    except Exception:  # SciPy raises all sorts on a damaged file.
        raise UserError(f"{labels_file} has no variable classlabel. It must be the file of true labels.") from None
    if len(labels) != count:
        raise UserError(f"{labels_file} has {len(labels)} labels, but {path.name} has {count} cues of unknown class.")
    codes = (str(int(_TRIAL_START) + label) for label in labels)
    markers = [Marker(m.time, next(codes), m.duration) if m.text == _UNKNOWN_CUE else m for m in recording.markers]
    return replace(recording, markers=markers)
