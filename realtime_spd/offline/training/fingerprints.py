"""Recognising samples that were seen before, so that no model is scored on what it was trained on.

A fingerprint is a hash of the intervals between eleven steep slopes in a row, on one channel. The intervals stay the
same in another format or unit, under rounding, and in any part of the file that holds them. No value is kept.
"""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from ...engine.model import Model
from ...errors import UserError
from ...geometry import Array
from ...io.files.starter import load_starter
from ...signal.eeg.channels import canonical, map_channels
from .dataset import Dataset, Span

log = logging.getLogger(__name__)

_SLOPE_SECONDS = 0.03  # A slope is taken between two means of this length, which rounding hardly moves.
_NEIGHBOURHOOD_SECONDS = 0.1
_INTERVALS = 10
_LEAST_DISTINCT_INTERVALS = 7  # Hum and test signals repeat theirs, and do so in every recording.
_BLOCK_SECONDS = 60
_MOST_CHANNELS = 8
_KEPT_PER_SECOND = 2
_MOST_KEPT = 3000
_ENOUGH_MATCHES = 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(dataset: Dataset, channels: Sequence[str]) -> tuple[str, ...]:
    """The lowest hashes, which lie evenly over the runs, and then those of the model that training started from."""
    hashes = np.unique(np.concatenate([_hashes(run, channels) for run in dataset.runs]))
    count = min(_MOST_KEPT, round(_KEPT_PER_SECOND * sum(run.seconds for run in dataset.runs)))
    start = dataset.start_from
    inherited = start.info.fingerprints[:_MOST_KEPT] if isinstance(start, Model) and start.info.people else ()
    return tuple(dict.fromkeys([*(f"{each:012x}" for each in hashes[:count].tolist()), *inherited]))


def require_unseen(model: Model, runs: Sequence[Span]) -> str | None:
    """A person is so small a part of the starter that its score is given, with a warning, which is also returned."""
    if (name := _first_seen(model, runs)) and not model.info.people:
        warning = (
            f"The starter was made from {name} among others, so scores with it are too high. "
            'Try --start-from nothing (in Python, start_from="nothing").'
        )
        log.warning("%s", warning)
        return warning
    if name:
        raise UserError(
            f"This model was trained on the EEG in {name}, so its score there would be too high. "
            "Score it on other recordings, or leave out --model (in Python, model=) to cross-validate."
        )
    return None


def _first_seen(model: Model, runs: Sequence[Span]) -> str | None:
    known = np.array([int(each, 16) for each in model.info.fingerprints], dtype=np.uint64)
    seen = (run for run in runs if len(known) and _overlap(_hashes(run, model.channels), known))
    return next((run.recording.source.name for run in seen), None)


def check_samples(dataset: Dataset) -> str | None:
    """Before cross-validation: no run may share samples with another, or with the model that training starts from.

    Gives the warning of `require_unseen`, if there is one.
    """
    start = dataset.start_from
    if isinstance(start, Model) and start.info.people and (name := _first_seen(start, dataset.runs)):
        raise UserError(
            f"The model to start from was trained on the EEG in {name}, so the score there would be too high. "
            "Leave out that recording, or --start-from (in Python, start_from=)."
        )
    sides = {name.casefold().partition("_")[0] for name in dataset.classes} >= {"left", "right"}
    is_alone = dataset.estimator is not None or dataset.people > 1  # Neither of these gets the starter.
    has_starter = sides and dataset.paradigm.starts_from_others and start in (None, "starter") and not is_alone
    hashes = {run: _hashes(run, dataset.channels) for run in dataset.runs if len(dataset.runs) > 1}
    for first, second in combinations(hashes, 2):
        if _overlap(hashes[first], hashes[second], _ENOUGH_MATCHES * _MOST_CHANNELS):
            raise UserError(
                f"{first.recording.source.name} and {second.recording.source.name} hold the same recording, or a part "
                "of it, which would be tested on itself. Give only one of them."
            )
    return require_unseen(load_starter(), dataset.runs) if has_starter else None


def _overlap(first: Array, second: Array, enough: int = _ENOUGH_MATCHES) -> bool:
    return len(np.intersect1d(first, second, assume_unique=True)) >= enough


def _hashes(run: Span, channels: Sequence[str]) -> Array:
    """Those of the samples from the run's first trial to its last, each once."""
    found, recording, rate = [np.zeros(0, np.uint64)], run.recording, run.recording.source.rate
    if run.trials:
        mapped = map_channels(recording.source, channels, rate, may_lack=len(channels))
        columns = np.argsort([canonical(name) for name in channels])[:_MOST_CHANNELS]
        start, stop = recording.index_at(run.trials[0].onset), recording.index_at(run.trials[-1].stop)
        for first in range(start, stop, size := round(_BLOCK_SECONDS * rate)):
            block = mapped.apply(recording.samples[first : min(first + size, stop)])
            found += [_channel_hashes(block[:, column], rate) for column in columns]
    return np.unique(np.concatenate(found))


def _channel_hashes(values: Array, rate: float) -> Array:
    width, reach = max(1, round(_SLOPE_SECONDS * rate)), round(_NEIGHBOURHOOD_SECONDS * rate)
    weights = np.r_[np.ones(width), -np.ones(width)]
    slopes = np.abs(np.nan_to_num(np.convolve(values, weights, "valid"), posinf=0, neginf=0))
    steepest = np.flatnonzero((slopes == maximum_filter1d(slopes, 2 * reach + 1)) & (slopes > 0))
    if len(steepest) <= _INTERVALS:
        return np.zeros(0, np.uint64)
    rows = sliding_window_view(np.diff(steepest).astype(np.uint64), _INTERVALS)
    rows = rows[np.count_nonzero(np.diff(np.sort(rows)), axis=1) >= _LEAST_DISTINCT_INTERVALS - 1]
    hashes = np.zeros(len(rows), np.uint64)
    for intervals in rows.T:
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ intervals) * _MIXER
    return hashes >> np.uint64(16)
