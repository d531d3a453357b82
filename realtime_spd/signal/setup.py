"""What every part of the data path is built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..interface.constants import Constants, ConstantsT, from_values
from ..interface.settings import DecodingSettings
from .bandpass import Band, ringing_seconds
from .framing import Framing


class RingingConstants(Constants, frozen=True):
    ringing_fades_to: float = 1e-3  # A band has stopped ringing at this share of a jolt's amplitude.


@dataclass(frozen=True)
class Setup:
    """`class_markers` lists the classes in order. `estimator` is the user's own classifier, if there is one.

    `stored_constants` are a model's. Training has none yet, and uses today's.
    """

    settings: DecodingSettings
    rate: float
    channels: int
    class_markers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    stored_constants: Mapping[str, Any] | None = None
    estimator: Any = None

    def constants(self, kind: type[ConstantsT]) -> ConstantsT:
        return kind() if self.stored_constants is None else from_values(kind, self.stored_constants)

    @cached_property
    def framing(self) -> Framing:
        return Framing.of(self.settings.signal, self.rate)

    @property
    def classes(self) -> list[str]:
        return list(self.class_markers)

    @cached_property
    def bands(self) -> list[Band]:
        """The broad band, on which quality is judged, and then the bank."""
        signal = self.settings.signal
        return [
            Band(*signal.band, signal.filter_order),
            *(Band(*each, signal.bank_order) for each in signal.bank or ()),
        ]

    @cached_property
    def bank_ringing(self) -> float:
        """Seconds for which a jolt lingers in the bank. The narrower a band, the longer."""
        faded = self.constants(RingingConstants).ringing_fades_to
        return max((ringing_seconds(band, self.rate, faded) for band in self.bands[1:]), default=0.0)
