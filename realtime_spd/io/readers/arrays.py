"""EEG that is in memory or already cut into trials, as a recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import UserError
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Channel, Marker, Source

ARRAY_FORMS = (
    "Give trials of (trials, channels, samples) with a label for each, as (trials, labels), or continuous EEG of "
    "(channels, samples) with its cues, as (eeg, [(seconds, marker), ...])."
)
_SECONDS_BETWEEN_TRIALS = 10.0


def from_arrays(samples: Any, cues: Sequence[Any], rate: float | None, channels: str | list[str]) -> Recording:
    """`channels` is the setting. It names the rows if it has a name for each."""
    if rate is None:
        raise UserError("An array does not say how fast it was sampled. Give that as rate=, in Hz.")
    try:
        values = np.asarray(samples, dtype=float)
        markers = []
        if values.ndim == 2:
            markers = [Marker(float(time), str(text), *map(float, duration)) for time, text, *duration in cues]
        elif values.ndim != 3 or np.shape(cues) != values.shape[:1]:
            raise ValueError(f"there are {len(cues)} labels for an array of {values.shape}")
    except (TypeError, ValueError) as error:
        raise UserError(f"These arrays cannot be read: {error}. {ARRAY_FORMS}") from None
    count, names = values.shape[-2], channels.split(",") if isinstance(channels, str) else channels
    named = tuple(map(Channel, names if len(names) == count else [""] * count))
    source = Source("the array", float(rate), named, "double64")
    rows = np.moveaxis(values, -2, -1).reshape(-1, count)
    recording = Recording(source, rows, np.arange(len(rows)) / rate, sorted(markers, key=lambda each: each.time))
    return recording if values.ndim == 2 else as_trials(recording, list(map(str, cues)))


def as_trials(joined: Recording, labels: Sequence[str], first: float = 0.0) -> Recording:
    """`joined` holds a trial for each label, end to end. They begin `first` seconds after their cues.

    A gap in time parts each from the next, so the filters start afresh and no window spans two trials.
    """
    source, samples = joined.source, len(joined.times) // max(1, len(labels))
    length = samples / source.rate
    onsets = np.arange(len(labels)) * np.ceil(length + abs(first) + _SECONDS_BETWEEN_TRIALS) + max(0.0, -first)
    times = onsets[:, None] + first + np.arange(samples) / source.rate
    markers = [Marker(float(onset), label, first + length) for onset, label in zip(onsets, labels, strict=True)]
    hint = (
        f"{source.name} holds cut trials, from {first:g} to {first + length:g} s after their cues. A whole window must "
        "fit into that after training.start. P300 and c-VEP need the continuous recording."
    )
    return replace(joined, times=times.ravel(), markers=markers, marker_hints=(hint,), started=None)
