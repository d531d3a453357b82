"""A recording of another program's speller, with its markers translated into ours."""

from dataclasses import replace

from ...signal.eeg.channels import names_of
from ...signal.eeg.flashes import FLASH
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import SpellerTranslator, StateReader, state_columns
from .cues import blocks_of, merged, with_channel_cues


def with_speller_markers(recording: Recording, translator: SpellerTranslator, read_states: bool) -> Recording:
    """BCI2000's states are not read if the file has their translation already."""
    markers = [each for marker in recording.markers for each in translator.marker(marker)]
    names = [channel.name for channel in recording.source.channels]
    if (states := state_columns(names)) and read_states and not any(e.text.startswith(FLASH) for e in markers):
        reader, done, flashes = StateReader(names), 0, []
        for block in blocks_of(recording):
            flashes += reader.read(block, recording.times[done : (done := done + len(block))])
        code = next(names_of(recording.source)[at] for at, state in states.items() if state == "stimuluscode")
        found = translator.recorded_states(flashes, reader.items) or with_channel_cues(recording, code).markers
        markers = merged(markers, found)
    return replace(recording, markers=sorted(markers, key=lambda marker: marker.time))
