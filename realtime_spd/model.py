"""A trained model: all that is needed to reproduce a decision."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from msgspec import Struct

from .classifiers import DECODERS, Decoder
from .data.messages import Verdict
from .data.settings import DecodingSettings
from .geometry import Array


class ModelInfo(Struct, frozen=True):
    """`class_markers` lists the classes in order, each with the markers that cue it."""

    settings: DecodingSettings
    channels: tuple[str, ...]
    rate: float
    class_markers: dict[str, tuple[str, ...]]
    typical_distance: float
    participant: str | None = None
    versions: dict[str, str] = {}
    created: str | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Model:
    """`reference` is the mean covariance in µV². `patterns` are the classes' mean recentered logarithms.

    The decoder works on recentered matrices and numbers the classes from zero. `id` names what was
    learned, so it stays when settings are overridden.
    """

    info: ModelInfo
    reference: Array
    patterns: Array
    decoder: Decoder

    @property
    def settings(self) -> DecodingSettings:
        return self.info.settings

    @property
    def channels(self) -> list[str]:
        return list(self.info.channels)

    @property
    def rate(self) -> float:
        return self.info.rate

    @property
    def classes(self) -> list[str]:
        return list(self.info.class_markers)

    @cached_property
    def id(self) -> str:
        digest = hashlib.sha256(msgspec.json.encode([self.channels, float(self.rate), self.classes]))
        for _, array in sorted(self.arrays().items()):
            digest.update(np.ascontiguousarray(array, dtype="<f8").tobytes())
        return digest.hexdigest()[:6]

    def arrays(self) -> dict[str, Array]:
        decoder = {f"decoder.{name}": array for name, array in self.decoder.to_arrays().items()}
        return {"reference": self.reference, "patterns": self.patterns, **decoder}

    def with_settings(self, settings: DecodingSettings) -> "Model":
        """Take on the settings that may change after training: quality, adaptation and commands."""
        changed = msgspec.structs.replace(
            self.settings, quality=settings.quality, adaptation=settings.adaptation, commands=settings.commands
        )
        return Model(msgspec.structs.replace(self.info, settings=changed), self.reference, self.patterns, self.decoder)


def new_decoder(settings: DecodingSettings) -> Decoder:
    """An unfitted decoder for recentered matrices. A settings table named after it holds its arguments."""
    table = getattr(settings, settings.decoder, None)
    decoder = DECODERS[settings.decoder](**(msgspec.structs.asdict(table) if table else {}))
    return decoder.set_params(centered=True) if "centered" in decoder.get_params() else decoder
