"""What another model's classes say about a new one's, whatever its rate and channels."""

import re

import numpy as np

from ...classifiers.decoder import Prior
from ...engine.model import Model, ModelInfo
from ...engine.portable import carried
from ...engine.registry import paradigm_of
from ...errors import UserError, listing
from ...interface.settings import REST
from ...io.files.starter import load_starter
from ...paradigms.imagery.others import OTHERS_TRIALS, suits
from ...signal.eeg.channels import canonical
from ...signal.eeg.trials import marker_key

# How many of a person's own trials of a class the other model is worth.
_ANOTHER_PERSON_TRIALS, _OWN_TRIALS = 5.0, 15.0
_SIDES = ("left", "right")


def check_start(start: Model, info: ModelInfo) -> None:
    paradigm = paradigm_of(info.settings)
    if not paradigm.starts_from_others:
        raise UserError(f"{paradigm.title} cannot start from another model. Leave out --start-from.")
    if start.paradigm != paradigm.name:
        raise UserError(f"The model to start from is for {start.paradigm}, not {paradigm.name}.")
    for what, own, other, key in (
        ("classes", info.class_markers, start.classes, _class_key),
        ("channels", info.channels, start.channels, canonical),
    ):
        if len(set(map(key, own)) & set(map(key, other))) < 2:
            raise UserError(
                f"The model to start from needs two or more of these {what}: {listing(own)}. It has {listing(other)}."
            )


def _class_key(name: str) -> str:
    """MOABB's `left_hand` and BCI2000's `left fist` are left."""
    side, _, limb = marker_key(re.sub(r"[_-]", " ", name)).partition(" ")
    return side if side in _SIDES and limb in ("hand", "fist") else marker_key(name)


def _start_model(start: Model | str | None, info: ModelInfo) -> Model | None:
    if isinstance(start, Model) or start == "nothing":
        return start if isinstance(start, Model) else None
    if start is None and not paradigm_of(info.settings).starts_from_others:
        return None
    starter = load_starter()
    fits = (
        info.settings.paradigm == starter.paradigm
        and set(_SIDES) <= set(map(_class_key, info.class_markers))
        and info.settings.signal.band == starter.settings.signal.band
        and suits(starter, info.channels)
    )
    if start and not fits:
        raise UserError(
            "The starter is for imagery of left against right in the usual band, with an electrode over each side of "
            "the motor cortex, such as C3 and C4. Leave out --start-from."
        )
    # A pool is made of other people already.
    return starter if fits and (start or info.people == 1) else None


def prior_from(given: Model | str | None, info: ModelInfo) -> Prior | None:
    """`given` is a model, "starter", "nothing", or None for the starter where it suits.

    Classes, bands and channels are matched by name. What the other model lacks is NaN.
    """
    if (start := _start_model(given, info)) is None:
        return None
    check_start(start, info)
    theirs = carried(start, info.channels)[1]
    bands, other_bands = ([band[:2] for band in each.setup().bands] for each in (info, start.info))
    if not set(bands) & set(other_bands):
        raise UserError("The model to start from was trained in other bands. Give the same signal.band.")
    unknown = np.full(theirs.shape[-2:], np.nan)
    in_own_bands = np.array(
        [[each[other_bands.index(band)] if band in other_bands else unknown for band in bands] for each in theirs]
    )
    # A pattern beyond the classes is that of being idle, which serves for rest.
    by_name = dict(zip([*map(_class_key, start.classes), REST], in_own_bands, strict=False))
    patterns = np.array([by_name.get(_class_key(name), np.nan * in_own_bands[0]) for name in info.class_markers])
    return Prior(patterns, _worth(start, info), by_name.get(REST))


def _worth(start: Model, info: ModelInfo) -> float:
    if start.info.people != 1:
        return OTHERS_TRIALS
    is_same = start.info.participant in (None, info.participant or start.info.participant)
    return _OWN_TRIALS if is_same else _ANOTHER_PERSON_TRIALS
