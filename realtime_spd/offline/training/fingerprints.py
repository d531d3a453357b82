"""Recognising samples that were seen before, so that no model is scored on what it was trained on."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ...engine.model import Model
from ...errors import UserError
from ...geometry import Array
from ...io.files.starter import load_starter
from ...signal.eeg.channels import map_channels
from ...signal.fingerprint import ENOUGH_MATCHES, MOST_CHANNELS, as_text, hashed_columns, hashes_of
from .dataset import Dataset, Span

log = logging.getLogger(__name__)

_BLOCK_SECONDS = 60
_KEPT_PER_SECOND = 2
_MOST_KEPT = 3000


def fingerprints(dataset: Dataset, channels: Sequence[str]) -> tuple[str, ...]:
    """The lowest hashes, which lie evenly over the runs, and then those of the model that training started from."""
    hashes = np.unique(np.concatenate([_hashes(run, channels) for run in dataset.runs]))
    count = min(_MOST_KEPT, round(_KEPT_PER_SECOND * sum(run.seconds for run in dataset.runs)))
    start = dataset.start_from
    learned = start.info.learned_fingerprints if isinstance(start, Model) else ()
    trained = start.info.fingerprints[:_MOST_KEPT] if isinstance(start, Model) and start.info.people else ()
    return tuple(dict.fromkeys([*as_text(hashes[:count]), *learned, *trained]))


def require_unseen(model: Model, runs: Sequence[Span]) -> str | None:
    """A person is so small a part of the starter that its score is given, with a warning, which is also returned."""
    _require_not_learned(model, runs, "This model", "Score it on later recordings, or score")
    if (name := _first_seen(model.info.fingerprints, model.channels, runs)) and not model.info.people:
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


def _require_not_learned(model: Model, runs: Sequence[Span], subject: str, remedy: str) -> None:
    if name := _first_seen(model.info.learned_fingerprints, model.channels, runs):
        raise UserError(
            f"{subject} has learned from the EEG in {name} while it was in use, so the score there would be too high. "
            f"{remedy} the model that it began as."
        )


def _first_seen(fingerprints: Sequence[str], channels: Sequence[str], runs: Sequence[Span]) -> str | None:
    known = np.unique(np.array([int(each, 16) for each in fingerprints], dtype=np.uint64))
    seen = (run for run in runs if len(known) and _overlap(_hashes(run, channels), known))
    return next((run.recording.source.name for run in seen), None)


def check_samples(dataset: Dataset) -> str | None:
    """Before cross-validation: no run may share samples with another, or with the model that training starts from.

    Gives the warning of `require_unseen`, if there is one.
    """
    start = dataset.start_from
    if isinstance(start, Model):
        _require_not_learned(start, dataset.runs, "The model to start from", "Leave out that recording, or start from")
        if start.info.people and (name := _first_seen(start.info.fingerprints, start.channels, dataset.runs)):
            raise UserError(
                f"The model to start from was trained on the EEG in {name}, so the score there would be too high. "
                "Leave out that recording, or --start-from (in Python, start_from=)."
            )
    sides = {name.casefold().partition("_")[0] for name in dataset.classes} >= {"left", "right"}
    is_alone = dataset.estimator is not None or dataset.people > 1  # Neither of these gets the starter.
    has_starter = sides and dataset.paradigm.starts_from_others and start in (None, "starter") and not is_alone
    hashes = {run: _hashes(run, dataset.channels) for run in dataset.runs if len(dataset.runs) > 1}
    for first, second in combinations(hashes, 2):
        if _overlap(hashes[first], hashes[second], ENOUGH_MATCHES * MOST_CHANNELS):
            raise UserError(
                f"{first.recording.source.name} and {second.recording.source.name} hold the same recording, or a part "
                "of it, which would be tested on itself. Give only one of them."
            )
    return require_unseen(load_starter(), dataset.runs) if has_starter else None


def _overlap(first: Array, second: Array, enough: int = ENOUGH_MATCHES) -> bool:
    return len(np.intersect1d(first, second, assume_unique=True)) >= enough


def _hashes(run: Span, channels: Sequence[str]) -> Array:
    """Those of the samples from the run's first trial to its last, each once."""
    found, recording, rate = [np.zeros(0, np.uint64)], run.recording, run.recording.source.rate
    if run.trials:
        mapped = map_channels(recording.source, channels, rate, may_lack=len(channels))
        columns = hashed_columns(channels)
        start, stop = recording.index_at(run.trials[0].onset), recording.index_at(run.trials[-1].stop)
        for first in range(start, stop, size := round(_BLOCK_SECONDS * rate)):
            block = mapped.apply(recording.samples[first : min(first + size, stop)])
            found += [hashes_of(block[:, column], rate) for column in columns]
    return np.unique(np.concatenate(found))
