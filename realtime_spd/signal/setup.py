"""What every part of the data path is built from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..interface.settings import DecodingSettings
from .bandpass import Band, ringing_seconds
from .framing import Framing

_RINGING_FADES_TO = 5e-4  # A band has stopped ringing at this share of a jolt's amplitude.


@dataclass(frozen=True)
class Setup:
    """`class_markers` lists the classes in order. `estimator` is the user's own classifier, if there is one."""

    settings: DecodingSettings
    rate: float
    channels: int
    class_markers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    estimator: Any = None

    @cached_property
    def framing(self) -> Framing:
        return Framing.of(self.settings.signal, self.rate)

    @property
    def classes(self) -> list[str]:
        return list(self.class_markers)

    @property
    def takes_windows(self) -> bool:
        """Whether the user's own classifier is given filtered EEG, and not covariances."""
        return self.settings.decoder == "custom" and self.settings.takes == "windows"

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
        return max((ringing_seconds(band, self.rate, _RINGING_FADES_TO) for band in self.bands[1:]), default=0.0)
