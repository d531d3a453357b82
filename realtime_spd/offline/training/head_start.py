"""What another model's classes say about a new one's, whatever its rate and channels."""

import numpy as np

from ...engine.decoder import Prior
from ...engine.model import Model, ModelInfo
from ...engine.registry import paradigm_of
from ...errors import UserError, listing
from ...geometry import expm, logm, sqrtm, whiten
from ...signal.eeg.channels import canonical
from ...signal.eeg.trials import marker_key

# How many of a person's own trials of a class the other model is worth.
_POOL_TRIALS, _OWN_TRIALS = 5.0, 15.0


def check_start(start: Model, info: ModelInfo) -> None:
    paradigm = paradigm_of(info.settings)
    if not paradigm.starts_from_others:
        raise UserError(f"{paradigm.title} cannot start from another model. Leave out --start-from.")
    if start.paradigm != paradigm.name:
        raise UserError(f"The model to start from is for {start.paradigm}, not {paradigm.name}.")
    for what, own, other, key in (
        ("classes", info.class_markers, start.classes, marker_key),
        ("channels", info.channels, start.channels, canonical),
    ):
        if len(set(map(key, own)) & set(map(key, other))) < 2:
            raise UserError(
                f"The model to start from needs two or more of these {what}: {listing(own)}. It has {listing(other)}."
            )


def prior_from(start: Model, info: ModelInfo) -> Prior:
    """Classes, bands and channels are matched by name. What `start` lacks is NaN."""
    check_start(start, info)
    keys = [canonical(name) for name in start.channels]
    own = [index for index, name in enumerate(info.channels) if canonical(name) in keys]
    other = [keys.index(canonical(info.channels[index])) for index in own]
    root = sqrtm(start.reference)
    # A pattern is relative to all of its channels, so go back to covariances before leaving any out.
    covariances, reference = root @ expm(start.patterns) @ root, start.reference
    shared = logm(whiten(covariances[..., other, :][..., other], reference[:, other][..., other]))

    bands, other_bands = ([band[:2] for band in each.setup().bands] for each in (info, start.info))
    other_classes = [marker_key(name) for name in start.classes]
    patterns = np.full((len(info.class_markers), len(bands), len(info.channels), len(info.channels)), np.nan)
    for label, name in enumerate(map(marker_key, info.class_markers)):
        for index, band in enumerate(bands):
            if name in other_classes and band in other_bands:
                patterns[label, index][np.ix_(own, own)] = shared[other_classes.index(name), other_bands.index(band)]
    if np.isnan(patterns).all():
        raise UserError("The model to start from was trained in other bands. Give the same signal.band.")
    same_person = start.info.people == 1 and start.info.participant in (
        None,
        info.participant or start.info.participant,
    )
    return Prior(patterns, _OWN_TRIALS if same_person else _POOL_TRIALS)
