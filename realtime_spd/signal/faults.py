"""The one judge of bad channels, for the live gate, for training and for `check`."""

from collections.abc import Collection, Sequence

LARGEST_SAMPLE = 1e15  # Beyond any amplifier's counts, and safe to square.
SILENCE = 1e-60
# With no reference to go by, channels are compared with each other. These are multiples of the usual power.
FLAT_AMONG_CHANNELS, NOISY_AMONG_CHANNELS = 0.02**2, 6.0**2


def still_fault(microvolts: float, railed_above: float) -> str:
    """What to call a channel that stands still at this value."""
    return "railed" if abs(microvolts) > railed_above else "flat"


def power_faults(
    powers: Sequence[float],
    known: Collection[int] = (),
    flat: float = FLAT_AMONG_CHANNELS,
    noisy: float = NOISY_AMONG_CHANNELS,
) -> dict[int, str]:
    """Channels whose power is under `flat` or over `noisy` times the median of those not `known` to be bad."""
    others = sorted(power for channel, power in enumerate(powers) if channel not in known)
    usual = others[(len(others) - 1) // 2] if others else 0.0
    return {
        channel: "noisy" if power > max(usual, SILENCE) else "flat"
        for channel, power in enumerate(powers)
        if not max(flat * usual, SILENCE) < power < noisy * usual
    }
