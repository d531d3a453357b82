"""BCI2000's own files. MNE reads their samples and states, but leaves out the names, the gains and most states."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ...errors import UserError
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import state_columns
from ...signal.eeg.stream import Channel, Source

_OTHER_CUES = ("StimulusCode", "TargetCode", "ResultCode")
_GAIN = re.compile(r"(.+?)(muV|uV|mV|V)?")
_MICROVOLTS = {"mV": 1e3, "V": 1e6}


def is_bci2000(path: Path) -> bool:
    with path.open("rb") as file:
        return b"HeaderLen=" in file.read(80)


def read_bci2000(path: Path) -> Recording:
    from mne.io.bci2k import bci2k

    if not is_bci2000(path):
        raise UserError(f"{path} is not a BCI2000 file. For BrainVision, give the .vhdr file.")
    layout = bci2k._parse_bci2k_header(path)
    stored, state_bytes = bci2k._read_bci2k_data(path, layout)
    states = bci2k._decode_bci2k_states(state_bytes, layout["state_defs"])
    with path.open("rb") as file:
        header = file.read(layout["header_len"]).decode("latin-1")

    def listed(parameter: str, usual: str) -> list[str]:
        """A list is its length, or its labels in braces, and then its values."""
        found = re.search(rf"\s{parameter}= *(\d+|\{{.*?\}})(.*)", header)
        values = found[2].partition("//")[0].split()[: len(stored)] if found and found[1] != "0" else []
        return values if len(values) == len(stored) else [usual] * len(stored)

    gains = [float(m[1]) * _MICROVOLTS.get(m[2], 1) for m in map(_GAIN.fullmatch, listed("SourceChGain", "1")) if m]
    eeg = (stored.T - np.array(listed("SourceChOffset", "0"), dtype=float)) * gains
    speller = state_columns(list(states))
    kept = [name for at, name in enumerate(states) if at in speller or name in _OTHER_CUES]
    channels = [Channel(unquote(name).strip("%"), "eeg", "microvolts") for name in listed("ChannelNames", "")]
    source = Source(path.name, layout["sfreq"], (*channels, *(Channel(name, "state") for name in kept)), "double64")
    samples = np.column_stack([eeg, *(states[name] for name in kept)])
    return Recording(source, samples, np.arange(len(samples)) / source.rate, [])
