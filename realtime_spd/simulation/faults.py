"""The faults that `simulate --fault` injects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UserError, listing
from ..geometry import Array
from ..signal.eeg.channels import canonical

# How long each lasts by default, in seconds.
DURATIONS = {
    "nan": 0.04,
    "flat": 10.0,
    "rail": 10.0,
    "noise": 10.0,
    "artifact": 1.0,
    "gap": 0.5,
    "freeze": 5.0,
    "restart": 3.0,
    "shift": np.inf,
    "volts": np.inf,
}
_ON_ONE_CHANNEL = ("flat", "rail", "noise")
_FIRST_AT, _REPEAT_EVERY = 10.0, 30.0
_NUMBER = r"(\d+(?:\.\d+)?)"
_SPEC = re.compile(rf"([a-z]+)(?::([^@]+))?(?:@{_NUMBER}(?:\+{_NUMBER})?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Fault:
    kind: str
    channels: tuple[int, ...]
    start: float
    duration: float
    period: float = np.inf

    @classmethod
    def parse(cls, spec: str, names: Sequence[str]) -> "Fault":
        """KIND[:CHANNEL,...][@START[+SECONDS]]. With no start, it comes back every half minute."""
        match = _SPEC.fullmatch(spec.strip())
        if not match or (kind := match[1].lower()) not in DURATIONS:
            raise UserError(
                f"Unknown fault {spec}. Give KIND[:CHANNELS][@START[+SECONDS]]; kinds: {listing(DURATIONS)}."
            )
        keys = [canonical(name) for name in names]
        usual = "C3" if "c3" in keys else names[0]
        wanted = match[2].split(",") if match[2] else [usual] if kind in _ON_ONE_CHANNEL else names
        if unknown := [name for name in wanted if canonical(name) not in keys]:
            raise UserError(f"There is no channel {listing(unknown)}. The channels are {listing(names, 80)}.")
        channels = tuple(keys.index(canonical(name)) for name in wanted)
        duration = float(match[4] or DURATIONS[kind])
        if match[3]:
            return cls(kind, channels, float(match[3]), duration)
        return cls(kind, channels, 0.0 if kind == "volts" else _FIRST_AT, duration, _REPEAT_EVERY)

    def active(self, seconds: Array) -> Array:
        return (seconds >= self.start) & (np.fmod(seconds - self.start, self.period) < self.duration)


def inject(faults: Sequence[Fault], samples: Array, seconds: Array, rng: np.random.Generator) -> Array:
    """Spoil `samples` in place. Returns which rows are delivered at all."""
    delivered = np.ones(len(seconds), dtype=bool)
    for fault in faults:
        active = fault.active(seconds)
        place = np.ix_(active, np.array(fault.channels))
        shape = samples[place].shape
        match fault.kind:
            case "nan":
                samples[place] = np.nan
            case "flat":
                samples[place] = 0.0
            case "rail":
                samples[place] = 187_500.0
            case "noise":
                samples[place] = rng.normal(0, 300, shape)
            case "artifact":
                samples[place] += rng.normal(0, 200, shape) + rng.normal(0, 200, (shape[0], 1))
            case "shift":
                samples[place] = 4 * (samples[place] - samples[place].mean(axis=1, keepdims=True))
            case "volts":
                samples[place] *= 1e-6
            case _:
                delivered &= ~active
    return delivered
