"""Leaving out of an export what a person wrote with the communicator."""

import logging
from dataclasses import replace

from ...signal.eeg.flashes import ATTEND, PRIOR, SELECT, after_prefix, is_grid_marker
from ...signal.eeg.recording import Recording
from ...signal.eeg.trials import marker_key

log = logging.getLogger(__name__)

_MEANT = "meant:"  # A program's word on what the person wanted, which names the item.


def without_text(recording: Recording, private: bool) -> Recording:
    """A recording is `private` if the service says so. In any other, `prior:` markers give the communicator away.

    Its markers name the words on offer, their odds follow from the last letters, and with the EEG they can be decoded
    again. So all markers of its selections go. It cues no item, so a calibration's selections stay.
    """
    if not (private or any(after_prefix(each.text, PRIOR) is not None for each in recording.markers)):
        return recording
    kept, cued, before = [], False, ""
    for marker in recording.markers:
        key = marker_key(marker.text)
        # A program may send both `attend:` and `select` for one selection.
        ends = key == "end" or key.startswith(PRIOR) or (key == SELECT and not before.startswith(ATTEND))
        cued, before = key.startswith(ATTEND) or (cued and not ends), key
        if cued or not (is_grid_marker(marker.text) or key.startswith(_MEANT)):
            kept.append(marker)
    if count := len(recording.markers) - len(kept):
        log.warning("%d markers are left out, as they tell what the person wrote. --with-text keeps them.", count)
    return replace(recording, markers=kept)
