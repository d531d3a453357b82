"""Putting training windows through the live quality stage, each recording against its own mean."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..alignment.gate import QualityGate
from ..alignment.reference import Reference
from ..data.errors import UserError, listing
from ..data.settings import is_rest
from ..features.covariance import shrink
from ..geometry import Array, distance, riemannian_mean
from .collection import Collection, Kept
from .dataset import Dataset

_MOST_FAULTY_SHARE = 0.25
_POWER_RANGE = (1e-4, 200.0)  # Of a channel, as a multiple of the median channel.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Screened:
    """Usable training windows, recentered, and what was left out."""

    channels: list[str]
    matrices: Array
    labels: Array
    trials: Array
    reference: Array
    typical_distance: float
    dropped_channels: dict[str, str]
    rejected_windows: dict[str, int]


def screen(dataset: Dataset, collections: Sequence[Collection]) -> Screened:
    groups: dict[int, list[Collection]] = {}
    for collection in collections:
        if collection.background:
            groups.setdefault(id(collection.span.recording), []).append(collection)
    backgrounds = [[kept for each in group for kept in each.background] for group in groups.values()]
    dropped = {index: fault for background in backgrounds for index, fault in _unusable_channels(background).items()}
    good = [index for index in range(len(dataset.channels)) if index not in dropped]
    dropped_names = {dataset.channels[index]: fault for index, fault in sorted(dropped.items())}
    if len(good) < 2 or not groups:
        raise UserError(f"Too few channels have usable EEG: {listing(f'{k} {v}' for k, v in dropped_names.items())}.")

    centres = [_centre(dataset, list(_restricted(background, good))) for background in backgrounds]
    means = np.array([mean for mean, _ in centres])
    typical = float(np.median(np.concatenate([distances for _, distances in centres])))
    needed = {label for label, name in enumerate(dataset.classes) if not is_rest(name)}
    complete = [needed <= {t.label for each in group for t in each.span.trials} for group in groups.values()]
    pooled = riemannian_mean(means, [len(background) for background in backgrounds], tolerance=_TOLERANCE)

    gate = QualityGate(dataset.settings, len(good), typical)
    matrices, labels, trials = [], [], []
    rejected: Counter[str] = Counter()
    first_trial = 0
    for group, mean, has_every_class in zip(groups.values(), means, complete, strict=True):
        # Centring a run that lacks a class on its own mean would erase what sets its classes apart.
        reference = Reference(mean if has_every_class else pooled)
        for collection in group:
            for kept in _restricted(collection.cued, good):
                assessment = gate.assess(kept.covariance, kept.faults, reference)
                if assessment.measured is None or not assessment.usable:
                    rejected["artifact" if assessment.measured else "too many bad channels"] += 1
                    continue
                matrices.append(assessment.measured.whitened)
                labels.append(collection.span.trials[kept.trial].label)
                trials.append(first_trial + kept.trial)
            first_trial += len(collection.span.trials)
    if lost := [name for label, name in enumerate(dataset.classes) if label not in labels]:
        causes = listing(f"{count} for {cause}" for cause, count in rejected.items())
        raise UserError(f"No usable window is left for class {listing(lost)}. Rejected windows: {causes}.")
    channels = [dataset.channels[index] for index in good]
    arrays = np.array(matrices), np.array(labels), np.array(trials)
    return Screened(channels, *arrays, pooled, typical, dropped_names, dict(rejected))


def _unusable_channels(background: list[Kept]) -> dict[int, str]:
    """Channels that were faulty for much of a recording, so that no mean of theirs can be trusted."""
    counts = Counter(index for kept in background for index in kept.faults)
    faults = {index: fault for kept in background for index, fault in kept.faults.items()}
    power = np.array([kept.covariance.diagonal() for kept in background])
    level = np.median(power, axis=1, keepdims=True)
    # What hits every channel at once, such as a dropout, says nothing about any one of them.
    shared = min(counts.values()) if len(counts) == power.shape[1] else 0
    allowed = _MOST_FAULTY_SHARE * (len(background) - shared)
    unusable: dict[int, str] = {}
    for fault, hits in (("flat", power < _POWER_RANGE[0] * level), ("noisy", power > _POWER_RANGE[1] * level)):
        unusable |= dict.fromkeys(np.flatnonzero(hits.sum(axis=0) > allowed).tolist(), fault)
    return unusable | {index: faults[index] for index, count in counts.items() if count - shared > allowed}


def _restricted(windows: list[Kept], channels: list[int]) -> Iterable[Kept]:
    for kept in windows:
        faults = (
            {new: kept.faults[old] for new, old in enumerate(channels) if old in kept.faults} if kept.faults else {}
        )
        yield Kept(kept.covariance[np.ix_(channels, channels)], faults, kept.trial)


def _centre(dataset: Dataset, background: list[Kept]) -> tuple[Array, Array]:
    """The Riemannian mean of the windows that pass the gate, and every sound window's distance to it."""
    sound = [kept.covariance for kept in background if not kept.faults and kept.covariance.trace() > 0]
    if not sound:
        raise UserError("A recording has no window in which every channel works. Choose others with --channels.")
    shrinkage = dataset.settings.signal.shrinkage
    matrices = np.array([shrink(each, shrinkage, each.trace() / len(each)) for each in sound])
    power = np.trace(matrices, axis1=1, axis2=2)
    low, high = np.quantile(power, [0.2, 0.8], method="nearest")
    passing = (power >= low) & (power <= high)
    for _ in range(2):
        mean = riemannian_mean(matrices[passing], tolerance=_TOLERANCE)
        distances = distance(matrices, mean)
        passing = distances <= QualityGate(dataset.settings, len(mean), float(np.median(distances))).limit
    return mean, distances
