"""What flows into the pipeline."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from numpy.typing import NDArray

CLOCK_RESET_SECONDS = 3.0  # A step back in time this long is a new clock, not jitter.


@dataclass(frozen=True, slots=True)
class Chunk:
    """Consecutive EEG: `samples` is (n_samples, n_channels) in µV, `times` (n_samples,) in seconds.

    >>> import numpy as np
    >>> Chunk(np.zeros((250, 8)), np.arange(250) / 250).samples.shape  # One second of eight channels.
    (250, 8)
    """

    samples: NDArray[Any]
    times: NDArray[Any]


class Marker(Struct, frozen=True):
    """An event on the EEG's clock. A `duration` of zero means that none is known."""

    time: float
    text: str
    duration: float = 0.0


class Channel(Struct, frozen=True):
    """A channel as its source declares it. Anything undeclared is empty."""

    name: str = ""
    kind: str = ""
    unit: str = ""


class Source(Struct, frozen=True):
    """An amplifier's stream or a recording of one. `sample_format` is LSL's name for the number type."""

    name: str
    rate: float
    channels: tuple[Channel, ...]
    sample_format: str = "float32"
