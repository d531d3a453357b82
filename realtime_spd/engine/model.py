"""A model: all that is needed to reproduce a decision."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from ..classifiers.decoder import Decoder, prefixed
from ..geometry import Array
from ..interface.feed import Verdict
from ..interface.operating_point import OperatingPoint, point_within
from ..interface.settings import LIVE_TABLES, DecodingSettings
from ..signal.setup import Setup
from .registry import paradigm_of


class ModelInfo(Struct, frozen=True):
    """`class_markers` lists the classes in order, each with the markers that cue it.

    `people` is how many it was trained on: none, its owner, or a pool. `curve` is what each threshold did on
    held-out data, and `usual_threshold`, or else the paradigm's, stands in if there is none.
    It is `simulated` if the service's own simulator has taught it. `fingerprints` identify the samples that it was
    trained on, and `learned_fingerprints` the newest that it has learned from in use. `kept_ids` gives, for the
    checksum of a model that was migrated, the id that it had before.
    """

    settings: DecodingSettings
    channels: tuple[str, ...]
    rate: float
    class_markers: dict[str, tuple[str, ...]]
    typical_distance: float
    participant: str | None = None
    people: int = 1
    versions: dict[str, str] = {}
    created: str | None = None
    verdict: Verdict | None = None
    curve: tuple[OperatingPoint, ...] = ()
    simulated: bool = False
    fingerprints: tuple[str, ...] = ()
    idles: bool = False
    kept_ids: dict[str, str] = {}
    usual_threshold: float | None = None
    learned_fingerprints: tuple[str, ...] = ()

    def setup(self, estimator: Any = None) -> Setup:
        return Setup(self.settings, self.rate, len(self.channels), self.class_markers, estimator)


def checksum(channels: list[str], rate: float, classes: list[str], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(msgspec.json.encode([channels, float(rate), classes]))
    for _, array in sorted(arrays.items()):
        digest.update(np.ascontiguousarray(array, dtype="<f8").tobytes())
    return digest.hexdigest()[:6]


@dataclass(frozen=True)
class Model:
    """`reference` (bands, n, n) is the mean covariance in µV². `patterns` are the classes' mean recentered logarithms.

    If it `idles`, a last pattern beyond the classes is that of doing nothing. Once the decoder has learned,
    `calibration` is the one that it began from.
    `learned` holds what other parts have learned in use, such as the lag.
    `id` names what was learned, so it stays when settings are overridden.
    """

    info: ModelInfo
    reference: Array
    patterns: Array
    decoder: Decoder
    learned: dict[str, Array] = field(default_factory=dict)
    calibration: Decoder | None = None

    @property
    def settings(self) -> DecodingSettings:
        return self.info.settings

    @property
    def paradigm(self) -> str:
        return self.settings.paradigm

    @property
    def channels(self) -> list[str]:
        return list(self.info.channels)

    @property
    def rate(self) -> float:
        return self.info.rate

    @property
    def classes(self) -> list[str]:
        return list(self.info.class_markers)

    @property
    def classifier(self) -> Any:
        """The user's own classifier as it was fitted, or None."""
        return self.decoder.estimator

    @property
    def threshold(self) -> float:
        """As given in the settings, or else the lowest that keeps this person's false commands within budget."""
        commands = self.settings.commands
        if commands.threshold is not None:
            return commands.threshold
        curve = self.info.curve
        return (
            point_within(curve, commands.false_per_minute).threshold
            if curve
            else self.info.usual_threshold or paradigm_of(self.settings).usual_threshold
        )

    @cached_property
    def id(self) -> str:
        own = checksum(self.channels, self.rate, self.classes, self.arrays())
        return self.info.kept_ids.get(own, own)

    def arrays(self) -> dict[str, Array]:
        parts = prefixed("decoder", self.decoder.arrays()) | prefixed("learned", self.learned)
        parts |= prefixed("calibration", self.calibration.arrays()) if self.calibration else {}
        return {"reference": self.reference, "patterns": self.patterns, **parts}

    def with_info(self, **changes: Any) -> "Model":
        return replace(self, info=msgspec.structs.replace(self.info, **changes))

    def with_settings(self, settings: DecodingSettings) -> "Model":
        """Take on the settings that may change after training."""
        live = {table: getattr(settings, table) for table in LIVE_TABLES}
        return self.with_info(settings=msgspec.structs.replace(self.settings, **live))
