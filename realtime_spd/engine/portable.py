"""Models that are not one person's, and so take on the stream that they meet."""

from collections.abc import Sequence

import numpy as np

from ..geometry import Array, expm, logm, sqrtm, whiten
from ..interface.settings import DecodingSettings, Settings
from ..signal.eeg.channels import ChannelMap, canonical, eeg_names, map_channels, same_rate, select_channels
from ..signal.eeg.stream import Source
from ..signal.framing import Framing
from ..signal.gate import most_bad_channels
from .model import Model, ModelInfo
from .registry import paradigm_of

_UNTIL_CONNECTED = (("O1", "O2"), 256.0)


def untrained_model(settings: Settings) -> Model | None:
    """A model that needs no calibration, if the paradigm can make one. `fitted_to` gives it its channels and rate."""
    return paradigm_of(settings).uncalibrated(settings.decoding(), *_UNTIL_CONNECTED, None)


def fitted_to(model: Model, source: Source, channels: str | list[str] = "auto") -> Model:
    """The same object, unless the model is uncalibrated or pooled and this source calls for a change."""
    if not model.info.people:
        paradigm = paradigm_of(model.settings)
        names = select_channels(source.name, eeg_names(source), channels, {}, paradigm.sites)
        if model.calibration and (
            set(names) == set(model.channels) or (channels == "auto" and _mostly_in(model, source))
        ):
            return model if source.rate == model.rate else _at_rate(model, source.rate)
        if (names, source.rate) != (model.channels, model.rate):
            return paradigm.uncalibrated(model.settings, names, source.rate, model) or model
    elif model.info.people > 1 and not same_rate(source.rate, model.rate):
        return model.with_info(rate=source.rate)
    return model


def _mostly_in(model: Model, source: Source) -> bool:
    lacking = set(map(canonical, model.channels)) - set(map(canonical, eeg_names(source)))
    return len(lacking) <= most_bad_channels(model.settings.quality, len(model.channels))


def _at_rate(model: Model, rate: float) -> Model:
    """With what it has learned, which is in recentered coordinates and so holds at any rate."""
    blank = paradigm_of(model.settings).uncalibrated(model.settings, model.channels, rate, model)
    return model.with_info(rate=rate, settings=blank.settings if blank else model.settings)


def uncalibrated_info(
    settings: DecodingSettings, channels: Sequence[str], rate: float, classes: Sequence[str]
) -> ModelInfo:
    Framing.of(settings.signal, rate)
    # How far a window of noise lies from its own mean, by the number of its independent samples.
    low, high = settings.signal.band
    typical = float(len(channels) / np.sqrt((high - low) * settings.signal.window / 2))
    return ModelInfo(settings, tuple(channels), rate, {name: (name,) for name in classes}, typical, people=0)


def carried(model: Model, channels: Sequence[str]) -> tuple[Array, Array]:
    """The model's reference and patterns on other channels. The patterns are NaN for a channel that it lacks."""
    keys = [canonical(name) for name in model.channels]
    own = np.array([index for index, name in enumerate(channels) if canonical(name) in keys], dtype=int)
    theirs = np.array([keys.index(canonical(channels[index])) for index in own], dtype=int)
    # A pattern is relative to all of its channels, so go back to covariances before leaving any out.
    root, size = sqrtm(model.reference), len(channels)
    shared = model.reference[..., theirs[:, None], theirs]
    covariances = (root @ expm(model.patterns) @ root)[..., theirs[:, None], theirs]
    reference = np.tile(np.eye(size), (len(shared), 1, 1))
    patterns = np.full((*model.patterns.shape[:2], size, size), np.nan)
    reference[..., own[:, None], own], patterns[..., own[:, None], own] = shared, logm(whiten(covariances, shared))
    return reference, patterns


def map_to_model(source: Source, model: Model) -> ChannelMap:
    may_lack = most_bad_channels(model.settings.quality, len(model.channels))
    return map_channels(source, model.channels, model.rate, may_lack)
