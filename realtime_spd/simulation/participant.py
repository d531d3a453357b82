"""Simulated EEG of someone at a task."""

import numpy as np
from scipy import signal

from ..engine.registry import paradigm_of
from ..engine.response import RHYTHM_SITES
from ..geometry import Array
from ..interface.settings import DecodingSettings
from ..signal.eeg.positions import places, spread
from ..signal.eeg.stream import Channel, Source
from .head import Noise, cap, pink

_BACKGROUND_SOURCES = 40
_DRIFT_PERIODS = np.array([400.0, 1100.0, 3100.0])
_PATTERN_SHIFT = 0.2  # From one electrode of the 10-10 system to the next.


class SimulatedParticipant:
    """Mixed sources: a 1/f background, occipital alpha, mu and beta rhythms, and the response to the task.

    The rhythms wax and wane by themselves. `seed` fixes the head; `session` gives another day's signal from
    the same head. `drift` scales the slow change of each electrode's gain. `settings` give the paradigm.
    `pattern_drift` is how far each day's response differs from that of session 0, in where it lies on the head and in
    its course in time. At 1, a model of session 0 does clearly worse on other days until it has learned.
    """

    def __init__(
        self,
        seed: int = 0,
        channels: int | None = None,
        rate: float = 250,
        session: int = 0,
        drift: float = 1,
        settings: DecodingSettings | None = None,
        pattern_drift: float = 0,
    ) -> None:
        kind = paradigm_of(settings := settings or DecodingSettings()).task.response
        names = cap(channels or kind.usual_channels, kind.electrodes, kind.layout)
        self.source = Source("Simulated", rate, tuple(Channel(name, "EEG", "microvolts") for name in names))
        head, electrodes = np.random.default_rng([seed, 0]), places(names)
        trial_rng, self._sensor_rng, *rngs = np.random.default_rng([seed, 1, session]).spawn(7)

        day, change = np.random.default_rng([seed, 2, session]), pattern_drift * (session > 0)
        angles = day.uniform(0, 2 * np.pi, 1 + len(RHYTHM_SITES))
        shifts = change * _PATTERN_SHIFT * np.c_[np.cos(angles), np.sin(angles)]
        areas = places(RHYTHM_SITES) + shifts[1:]
        self._motor_mixing = spread(areas + head.normal(0, 0.03, areas.shape), electrodes, 0.2)
        background_mixing = 9 * spread(head.uniform(-0.9, 0.9, (_BACKGROUND_SOURCES, 2)), electrodes, 0.3)
        alpha_mixing = 9 * spread(places(["po3", "po4"]), electrodes, 0.35)
        self._offsets = head.normal(0, 200, len(names))
        phases = trial_rng.uniform(0, 2 * np.pi, (len(_DRIFT_PERIODS), len(names)))
        self._drift = 0.05 * drift * np.exp(1j * phases)

        def band(low: float, high: float) -> Array:
            return signal.butter(2, (low, high), "bandpass", fs=rate, output="sos")

        mu = head.uniform(9.5, 11.5)
        self._background = Noise(rngs[0], pink(rate), _BACKGROUND_SOURCES, rate, background_mixing)
        self._alpha = Noise(rngs[1], band(8.5, 11.5), 2, rate, alpha_mixing)
        self._mu = Noise(rngs[2], band(mu - 1.5, mu + 1.5), len(areas), rate)
        self._beta = Noise(rngs[3], band(17, 25), len(areas), rate)
        self._waxing = Noise(rngs[4], signal.butter(1, 0.2, fs=rate, output="sos"), len(areas), rate)
        self.response = kind(settings, electrodes - shifts[0], rate, trial_rng)
        self.response.reshape(change * day.choice([-1.0, 1.0]))
        self.gaze: str | None = None
        self.samples = 0

    def cue(self, text: str, seconds: float | None = None) -> None:
        """Respond to a marker, given now or at that second of the signal."""
        if self.gaze is None or self.response.is_stimulus(text):
            self.response.cue(text, self.samples / self.source.rate if seconds is None else seconds)

    def look_at(self, label: str | None) -> None:
        """Attend to this item, target or class from now on, whatever is cued. `rest` looks away; None obeys cues."""
        self.gaze = label
        self.response.cue("pause" if label is None else self.response.cue_for(label), self.samples / self.source.rate)

    def generate(self, size: int) -> Array:
        """The next (size, channels) samples in µV."""
        seconds = (self.samples + np.arange(size))[:, None] / self.source.rate
        self.samples += size
        rhythms = (7 * self._mu.next(size) + 4 * self._beta.next(size)) * np.exp(0.18 * self._waxing.next(size))
        brain = self._alpha.next(size) + self._background.next(size)
        rhythms = self.response.add_to(brain, rhythms, seconds[:, 0])
        brain += rhythms @ self._motor_mixing
        gains = np.exp((np.exp(2j * np.pi * seconds / _DRIFT_PERIODS) @ self._drift).imag)
        sensors = self._sensor_rng.normal(0, 2.0, brain.shape) + 2 * np.sin(2 * np.pi * 50 * seconds)
        return (brain * gains + sensors + self._offsets).astype(np.float32)
