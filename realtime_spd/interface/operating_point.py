"""What a threshold gives a person: commands that hit, and commands that they did not want."""

from collections.abc import Sequence

from msgspec import Struct


class OperatingPoint(Struct, frozen=True):
    """`false_per_minute` is an estimate, smoothed across thresholds; `false_commands` is the count behind it."""

    threshold: float
    false_per_minute: float
    false_commands: int
    hit_rate: float
    delay: float | None


def point_within(curve: Sequence[OperatingPoint], false_per_minute: float) -> OperatingPoint:
    """The lowest threshold from which on the budget holds, or the highest one if none does."""
    over = [index for index, point in enumerate(curve) if point.false_per_minute > false_per_minute]
    return curve[min(over[-1] + 1, len(curve) - 1) if over else 0]
