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

OTHERS_TRIALS = 40.0
"""How many of a person's own trials of each class the other people are worth together."""


def suits(others: Model, channels: Sequence[str]) -> bool:
    """Left and right can be told apart only with a site of theirs over each hemisphere."""
    shared = set(map(canonical, channels)) & set(map(canonical, others.channels))
    return {int(number[0]) % 2 for name in shared if (number := re.search(r"\d+$", name))} == {0, 1}


def from_patterns(info: ModelInfo, reference: Array, patterns: Array, temperatures: Sequence[float]) -> Model:
    """`patterns` end with that of being idle. `temperatures` are those of the classes and of the idleness."""
    decoder = HeldDecoder(info.setup())
    decoder.idleness = decoder.new_idleness()
    by_part = patterns[:-1], np.array([patterns[:-1].mean(axis=0), patterns[-1]])
    for part, own, temperature in zip((decoder.classes, decoder.idleness), by_part, temperatures, strict=True):
        for band, classifier in part.classifiers.items():
            assert isinstance(classifier, TSLDA)
            classifier.set_patterns(own[:, band], temperature)
        part.begin_with(np.full(len(own), OTHERS_TRIALS))
    return Model(replace(info, idles=True), reference, patterns, decoder)


def on_montage(others: Model, settings: DecodingSettings, channels: Sequence[str], rate: float) -> Model:
    if not suits(others, channels):
        raise UserError(
            "Imagery with no calibration needs an electrode over each side of the motor cortex, such as C3 and C4. "
            f"These are at {listing(channels)}. Move them, or calibrate."
        )
    decoder = others.decoder
    assert isinstance(decoder, HeldDecoder) and decoder.idleness
    info = replace(
        uncalibrated_info(settings, channels, rate, others.classes),
        curve=others.info.curve,
        class_markers=others.info.class_markers,
    )
    reference, patterns = carried(others, channels)
    return from_patterns(
        info, reference, np.nan_to_num(patterns), list(map(_temperature, (decoder.classes, decoder.idleness)))
    )


def _temperature(part: BandDecoder) -> float:
    return part.classifiers[0].temperature_
