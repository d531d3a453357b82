"""The samples and markers that a calibration will train on."""

import numpy as np

from ... import limits
from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.channels import ChannelMap, eeg_names, map_channels, names_of
from ...signal.eeg.recording import Recording, on_one_timeline
from ...signal.eeg.stream import Channel, Marker, Source

_BYTES_PER_MARKER = 200


class SampleBuffer:
    """Keeps the EEG channels of its first source, in µV. `arrivals` has each marker with the samples before it."""

    def __init__(self, source: Source) -> None:
        channels = tuple(Channel(name, "EEG", "microvolts") for name in eeg_names(source))
        self.source = Source(source.name, source.rate, channels)
        self.blocks: list[tuple[Array, Array]] = []
        self.arrivals: list[tuple[int, Marker]] = []
        self.samples = 0
        self._bytes = 0
        self._mapping: tuple[Source, ChannelMap] | None = None

    @property
    def is_full(self) -> bool:
        return self._bytes > limits.CALIBRATION_BYTES

    def add_samples(self, source: Source, samples: Array, times: Array) -> None:
        if self._mapping is None or self._mapping[0] is not source:
            names = names_of(self.source)
            try:
                self._mapping = (source, map_channels(source, names, self.source.rate, len(names) // 3))
            except UserError as error:
                raise UserError(f"The amplifier came back changed. {error}") from None
        with np.errstate(over="ignore"):
            self.blocks.append((self._mapping[1].apply(samples).astype(np.float32), times.astype(np.float64)))
        self._bytes += self.blocks[-1][0].nbytes + times.nbytes
        self.samples += len(times)

    def add_marker(self, marker: Marker) -> None:
        self.arrivals.append((self.samples, marker))
        self._bytes += _BYTES_PER_MARKER + len(marker.text)

    def recording(self) -> Recording:
        if not self.blocks:
            raise UserError("No EEG was collected, so there is nothing to train on.")
        samples, times = (np.concatenate(parts) for parts in zip(*self.blocks, strict=True))
        return Recording(self.source, samples, *on_one_timeline(times, self.arrivals))
