"""Cues on a recording's own channels, and joining cues from several places."""

import logging
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.channels import canonical, declared_eeg, declared_trigger, names_of, steps_like_a_counter
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import state_columns
from ...signal.eeg.stream import Marker
from ...signal.eeg.triggers import markers_from_levels

log = logging.getLogger(__name__)

FEWEST_CUES = 4  # Two classes of two trials. Fewer markers are notes, and the cues are somewhere else.
_SAME_EVENT_SECONDS = 0.03
_VALUES_PER_BLOCK = 2**20
_MOST_CANDIDATES = 8
_NEUROMAG_SUMS = ("STI 014", "STI101")


class NoSuchCues(UserError):
    """`--markers` names nothing in the file."""


def merged(first: Sequence[Marker], second: Sequence[Marker], within: float = _SAME_EVENT_SECONDS) -> list[Marker]:
    """Both in order of time, without those of `second` that only repeat one of `first`."""
    times = defaultdict(list)
    for marker in sorted(first, key=_time):
        times[marker.text].append(marker.time)

    def is_new(marker: Marker) -> bool:
        known = times[marker.text]
        return bisect_left(known, marker.time - within) == bisect_left(known, marker.time + within)

    return sorted([*first, *filter(is_new, second)], key=_time)


def hint(what: str, name: str, markers: Sequence[Marker] | Sequence[str] = ()) -> str:
    texts = dict.fromkeys(repr((each if isinstance(each, str) else each.text)[:30]) for each in markers)
    holds = f"holds {listing(texts, 4)}" if texts else "could hold cues"
    quoted = name if re.fullmatch(r"[\w.:-]+", name) else f'"{name}"'
    return f"{what} {holds}: use --markers {quoted}."


def with_channel_cues(recording: Recording, wanted: str | None = None) -> Recording:
    """Add the codes of the trigger channels. A `wanted` channel replaces all other markers."""
    source, names = recording.source, names_of(recording.source)
    if wanted is not None:
        picks = [at for at, name in enumerate(names) if canonical(name) == canonical(wanted)][:1]
        if not picks:
            raise NoSuchCues(
                f"{source.name} has no channel {wanted} to take markers from. It has {listing(names, 80)}."
            )
        recording = replace(recording, markers=[])
    else:
        states = state_columns([channel.name for channel in source.channels])
        picks = [at for at, channel in enumerate(source.channels) if declared_trigger(channel) and at not in states]
        picks = [at for at in picks if names[at] in _NEUROMAG_SUMS][:1] or picks
    markers = recording.markers
    for at, found in zip(picks, _channel_markers(recording, picks), strict=True):
        if found is None:
            log.warning("%s: channel %s changes too often to be a trigger, so it is ignored.", source.name, names[at])
        markers = merged(markers, found or [])
    return replace(recording, markers=markers)


def with_likely_cues(recording: Recording) -> Recording:
    """Where no cues were found, look for a channel that behaves like a trigger, whatever its name."""
    if len(recording.markers) >= FEWEST_CUES:
        return recording
    source, names = recording.source, names_of(recording.source)
    moves, stepping = np.zeros(len(names)), np.ones(len(names), dtype=bool)
    for block in map(np.nan_to_num, blocks_of(recording)):
        moves += (block[1:] != block[:-1]).sum(axis=0)
        if not (stepping := stepping & (steps_like_a_counter(block) | (len(block) < 16))).any():
            return recording
    moving = np.flatnonzero(stepping & (moves > 0) & (moves < len(recording.times) / 2)).tolist()
    picks = [at for at in moving if not declared_trigger(source.channels[at])][:_MOST_CANDIDATES]
    found = {at: each for at, each in zip(picks, _channel_markers(recording, picks), strict=True) if each}
    unexplained = [at for at in found if declared_eeg(source.channels[at]) and _repeats(found[at])]
    if len(unexplained) == 1:
        log.warning("%s: cues are taken from channel %s, which holds codes.", source.name, names[unexplained[0]])
        recording = replace(recording, markers=merged(recording.markers, found.pop(unexplained[0])))
    hints = (hint(f"Channel {names[at]}", names[at], each) for at, each in found.items())
    return replace(recording, marker_hints=(*recording.marker_hints, *hints))


def _repeats(markers: list[Marker]) -> bool:
    return len(markers) >= FEWEST_CUES and 2 <= len({marker.text for marker in markers}) <= len(markers) / 2


def _channel_markers(recording: Recording, picks: list[int]) -> Iterator[list[Marker] | None]:
    columns = np.concatenate([block[:, picks] for block in blocks_of(recording)]) if picks else np.zeros((0, 0))
    for at, values in zip(picks, columns.T, strict=True):
        values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
        if values.any() and np.abs(values).max() > 0.5 and not (np.rint(values) % 1e6).any():
            values /= 1e6  # Codes that were taken for volts.
        elif 0 < np.ptp(values) < 0.1:
            values *= 1e6  # Codes that were stored as µV.
        if canonical(recording.source.channels[at].name) == "status":
            values = np.rint(values) % 2**16  # BioSemi keeps the amplifier's state in the high bits.
        yield markers_from_levels(values, recording.times)


def blocks_of(recording: Recording) -> Iterator[Array]:
    count, size = len(recording.times), max(4096, _VALUES_PER_BLOCK // len(recording.source.channels))
    return (recording.samples[start : min(start + size, count)] for start in range(0, count, size))


def _time(marker: Marker) -> float:
    return marker.time
