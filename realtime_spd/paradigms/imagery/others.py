"""A model of left against right that is made of other people's patterns alone, on any montage."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ...classifiers import TSLDA
from ...classifiers.bands import BandDecoder
from ...engine.model import Model, ModelInfo
from ...engine.portable import carried, uncalibrated_info
from ...errors import UserError, listing
from ...geometry import Array
from ...interface.settings import DecodingSettings
from ...signal.eeg.channels import canonical
from ..sustained.decoder import HeldDecoder
from ..sustained.idleness import Idleness, trying_or_idle

OTHERS_TRIALS = 40.0
"""How many of a person's own trials of each class the other people are worth together."""


def suits(others: Model, channels: Sequence[str]) -> bool:
    """Left and right can be told apart only with a site of theirs over each hemisphere."""
    shared = set(map(canonical, channels)) & set(map(canonical, others.channels))
    return {int(number[0]) % 2 for name in shared if (number := re.search(r"\d+$", name))} == {0, 1}


def from_patterns(info: ModelInfo, reference: Array, patterns: Array, temperatures: Sequence[float]) -> Model:
    """`patterns` end with that of being idle. `temperatures` are those of the classes and of the idleness."""
    decoder, both = HeldDecoder(info.setup()), np.array([patterns[:-1].mean(axis=0), patterns[-1]])
    _set_patterns(decoder.classes, patterns[:-1], temperatures[0])
    decoder.idleness = Idleness.of(_set_patterns(trying_or_idle(info.setup()), both, 1.0), temperatures[1])
    return Model(replace(info, idles=True), reference, patterns, decoder)


def _set_patterns(part: BandDecoder, patterns: Array, temperature: float) -> BandDecoder:
    for band, classifier in part.classifiers.items():
        assert isinstance(classifier, TSLDA)
        classifier.set_patterns(patterns[:, band], temperature)
    return part.begin_with(np.full(len(patterns), OTHERS_TRIALS))


def temperatures_of(others: Model) -> tuple[float, float]:
    decoder = others.decoder
    assert isinstance(decoder, HeldDecoder) and decoder.idleness
    return decoder.classes.classifiers[0].temperature_, decoder.idleness.temperature


def on_montage(others: Model, settings: DecodingSettings, channels: Sequence[str], rate: float) -> Model:
    if not suits(others, channels):
        raise UserError(
            "Imagery with no calibration needs an electrode over each side of the motor cortex, such as C3 and C4. "
            f"These are at {listing(channels)}. Move them, or calibrate."
        )
    info = replace(
        uncalibrated_info(settings, channels, rate, others.classes),
        curve=others.info.curve,
        class_markers=others.info.class_markers,
        learned_fingerprints=others.info.learned_fingerprints,
    )
    reference, patterns = carried(others, channels)
    return from_patterns(info, reference, np.nan_to_num(patterns), temperatures_of(others))
