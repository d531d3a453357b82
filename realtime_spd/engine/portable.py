"""Models that are not one person's, and so take on the stream that they meet."""

from collections.abc import Sequence

import numpy as np

from ..interface.settings import DecodingSettings, Settings
from ..signal.eeg.channels import canonical, eeg_names, same_rate, select_channels
from ..signal.eeg.stream import Source
from ..signal.gate import most_bad_channels
from .model import Model, ModelInfo
from .registry import paradigm_of

_UNTIL_CONNECTED = (("O1", "O2"), 256.0)


def untrained_model(settings: Settings) -> Model | None:
    """A model that needs no calibration, if the paradigm has one. `fitted_to` gives it its channels and rate."""
    return _untrained(settings.decoding(), *_UNTIL_CONNECTED)


def fitted_to(model: Model, source: Source, channels: str | list[str] = "auto") -> Model:
    """The same object, unless the model is untrained or pooled and this source calls for a change."""
    if not model.info.people:
        names = select_channels(source.name, eeg_names(source), channels, {}, paradigm_of(model.settings).sites)
        has_learned = model.patterns.any()
        if has_learned and (set(names) == set(model.channels) or (channels == "auto" and _mostly_in(model, source))):
            return model if source.rate == model.rate else _at_rate(model, source.rate)
        if (names, source.rate) != (model.channels, model.rate):
            return _untrained(model.settings, names, source.rate) or model
    elif model.info.people > 1 and not same_rate(source.rate, model.rate):
        return model.with_info(rate=source.rate)
    return model


def _mostly_in(model: Model, source: Source) -> bool:
    lacking = set(map(canonical, model.channels)) - set(map(canonical, eeg_names(source)))
    return len(lacking) <= most_bad_channels(model.settings.quality, len(model.channels))


def _at_rate(model: Model, rate: float) -> Model:
    """With what it has learned, which is in recentered coordinates and so holds at any rate."""
    setup = paradigm_of(model.settings).untrained(model.settings, rate)
    return model.with_info(rate=rate, settings=setup.settings if setup else model.settings)


def _untrained(settings: DecodingSettings, channels: Sequence[str], rate: float) -> Model | None:
    paradigm, size = paradigm_of(settings), len(channels)
    if (setup := paradigm.untrained(settings, rate)) is None:
        return None
    # How far a window of noise lies from its own mean, by the number of its independent samples.
    low, high = setup.settings.signal.band
    typical = float(size / np.sqrt((high - low) * setup.settings.signal.window / 2))
    info = ModelInfo(
        setup.settings,
        tuple(channels),
        rate,
        setup.class_markers,
        typical,
        paradigm.usual_threshold,
        people=0,
    )
    patterns = np.zeros((len(setup.classes), 1, size, size))
    return Model(info, np.eye(size)[None], patterns, paradigm.decoder(info.setup()))
