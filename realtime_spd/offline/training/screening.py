"""Putting training observations through the live gate, each recording against its own mean."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...classifiers.decoder import Examples
from ...errors import UserError, listing
from ...geometry import Array, distance, riemannian_mean, symmetrize
from ...interface.settings import is_rest
from ...signal.covariance import shrink
from ...signal.faults import power_faults
from ...signal.gate import QualityGate
from ...signal.observation import Observation
from ...signal.reference import Reference
from ...signal.setup import Setup
from .dataset import Dataset
from .observations import KeptObservations

_MOST_FAULTY_SHARE = 0.25
_MIDDLE_POWERS = (0.2, 0.8)  # Quantiles between which the search for a recording's mean begins.
_TOLERANCE = 1e-4
_LEAST_IDLE_STRETCHES = 6


@dataclass(frozen=True)
class Screened:
    """Usable training observations, recentered, and what was left out."""

    channels: list[str]
    examples: Examples
    reference: Array
    typical_distance: float
    dropped_channels: dict[str, str]
    rejected_windows: dict[str, int]


def screen(dataset: Dataset, collections: Sequence[KeptObservations]) -> Screened:
    groups: dict[int, list[KeptObservations]] = {}
    for collection in collections:
        if collection.background:
            groups.setdefault(id(collection.span.recording), []).append(collection)
    backgrounds = [[kept for each in group for kept in each.background] for group in groups.values()]
    dropped = {index: fault for background in backgrounds for index, fault in _unusable_channels(background).items()}
    good = [index for index in range(len(dataset.channels)) if index not in dropped]
    dropped_names = {dataset.channels[index]: fault for index, fault in sorted(dropped.items())}
    if len(good) < 2 or not groups:
        raise UserError(f"Too few channels have usable EEG: {listing(f'{k} {v}' for k, v in dropped_names.items())}.")

    setup = dataset.setup(len(good))
    centres = [_centre(setup, [_restricted(kept, good) for kept in background]) for background in backgrounds]
    means = np.array([mean for mean, _ in centres])
    typical = float(np.median(np.concatenate([distances for _, distances in centres])))
    pooled = _mean(means, [len(background) for background in backgrounds])
    needed = {label for label, name in enumerate(dataset.trained_classes) if not is_rest(name)}
    # Centring a run that lacks a class on its own mean would erase what sets its classes apart.
    references = [
        Reference(mean if needed <= {trial.label for each in group for trial in each.span.trials} else pooled)
        for group, mean in zip(groups.values(), means, strict=True)
    ]
    gate = QualityGate(setup, typical)
    examples, rejected = _recentered(list(groups.values()), references, good, gate, _cued)
    idle = _recentered(list(groups.values()), references, good, gate, _idle)[0]
    present = set() if examples is None else set(examples.labels.tolist())
    if lost := [name for label, name in enumerate(dataset.trained_classes) if label not in present]:
        causes = listing(f"{count} for {cause}" for cause, count in rejected.items())
        raise UserError(f"No usable window is left for class {listing(lost)}. Rejected windows: {causes}.")
    assert examples is not None
    is_enough = idle is not None and len(np.unique(idle.trials)) >= _LEAST_IDLE_STRETCHES
    examples = replace(examples, reference=pooled, idle=idle if is_enough else None)
    return Screened([dataset.channels[index] for index in good], examples, pooled, typical, dropped_names, rejected)


def _cued(collection: KeptObservations) -> list[tuple[Observation, int, int]]:
    return [(seen, collection.span.trials[trial].label, trial) for seen, trial in collection.cued]


def _idle(collection: KeptObservations) -> list[tuple[Observation, int, int]]:
    return [(seen, 0, stretch) for seen, stretch in collection.idle]


def _recentered(
    groups: list[list[KeptObservations]],
    references: list[Reference],
    good: list[int],
    gate: QualityGate,
    picked: Callable[[KeptObservations], list[tuple[Observation, int, int]]],
) -> tuple[Examples | None, dict[str, int]]:
    """`picked` gives the observations to take, each with its class and its trial."""
    rows: list[tuple[object, ...]] = []
    rejected: Counter[str] = Counter()
    first_trial = 0
    for recording, (group, reference) in enumerate(zip(groups, references, strict=True)):
        for collection in group:
            for observation, label, trial in (own := picked(collection)):
                kept = _restricted(observation, good)
                assessment = gate.assess(_matrices(kept), kept.faults, reference)
                if (measured := assessment.measured) is None or not assessment.usable:
                    rejected["artifact" if measured else "too many bad channels"] += 1
                    continue
                samples = None if kept.samples is None else reference.whiten_samples(kept.samples, assessment.faults)
                whitened = symmetrize(measured.whitened)
                rows.append(
                    (whitened, measured.logarithms, label, first_trial + trial, kept.features, samples, recording)
                )
            first_trial += max((trial + 1 for _, _, trial in own), default=0)
    columns = [None if column[0] is None else np.array(column) for column in zip(*rows, strict=True)]
    return Examples(*columns) if rows else None, dict(rejected)  # type: ignore[arg-type]


def _matrices(observation: Observation) -> Array:
    assert observation.matrices is not None
    return observation.matrices


def _unusable_channels(background: list[Observation]) -> dict[int, str]:
    """Channels that were faulty for much of a recording, so that no mean of theirs can be trusted."""
    verdicts = [power_faults(_matrices(kept)[0].diagonal().tolist(), kept.faults) | kept.faults for kept in background]
    # What hits every channel at once, such as a dropout, says nothing about any one of them.
    telling = [faults for faults in verdicts if len(faults) < _matrices(background[0]).shape[-1]]
    counts = Counter(index for faults in telling for index in faults)
    names = {index: fault for faults in telling for index, fault in faults.items()}
    return {index: names[index] for index, count in counts.items() if count > _MOST_FAULTY_SHARE * len(telling)}


def _restricted(kept: Observation, channels: list[int]) -> Observation:
    if len(channels) == _matrices(kept).shape[-1]:
        return kept
    return replace(
        kept,
        matrices=_matrices(kept)[:, channels][:, :, channels],
        faults={new: kept.faults[old] for new, old in enumerate(channels) if old in kept.faults},
        samples=None if kept.samples is None else kept.samples[:, channels],
    )


def _mean(stacks: Array, weights: list[int] | None = None) -> Array:
    return np.array([riemannian_mean(band, weights, tolerance=_TOLERANCE) for band in stacks.swapaxes(0, 1)])


def _centre(setup: Setup, background: list[Observation]) -> tuple[Array, Array]:
    """The Riemannian mean of the observations that pass the gate, and every sound one's distance to it."""
    sound = [_matrices(kept) for kept in background if not kept.faults and _matrices(kept)[0].trace() > 0]
    if not sound:
        raise UserError("A recording has no window in which every channel works. Choose others with --channels.")
    stacks = np.array([shrink(each, setup.settings.signal.shrinkage) for each in sound])
    broad = stacks[:, 0]
    power = np.trace(broad, axis1=1, axis2=2)
    low, high = np.quantile(power, _MIDDLE_POWERS, method="nearest")
    distances = distance(broad, riemannian_mean(broad[(power >= low) & (power <= high)], tolerance=_TOLERANCE))
    mean = _mean(stacks[distances <= QualityGate(setup, float(np.median(distances))).limit])
    return mean, distance(broad, mean[0])
