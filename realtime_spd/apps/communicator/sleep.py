"""When the communicator falls asleep, and the sequence that wakes it."""

from .board import Item
from .offer import Offer

WAKE_STEPS = 3
_IDLE_SECONDS, _IDLE_SELECTIONS = 60.0, 3
_MISSES_WHILE_WAKING = 2
# These are in the markers and never on the screen. A false command then seldom falls on the one real target, and in
# P300 that target's flashes are rare, as they must be.
_DECOYS = [f"nothing {number}" for number in range(1, 8)]


class Sleep:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.steps, self._misses, self._idle = 0, 0, 0.0

    def offer(self) -> Offer:
        """One target, which the page moves at each step."""
        name = f"wake {self.steps + 1}"
        return Offer([[name, *_DECOYS]], {name: Item("☀", "wake")})

    def wakes(self, chose_target: bool) -> bool:
        """Take a choice that was made asleep. True at the last step of the sequence."""
        steps = self.steps + 1 if chose_target else 0
        self.restart()
        self.steps = steps % WAKE_STEPS
        return steps == WAKE_STEPS

    def nobody_attends(self, seconds: float) -> bool:
        """Take a selection of this length that chose nothing. True once there have been enough of them in a row."""
        self._misses, self._idle = self._misses + 1, self._idle + seconds
        if self._misses >= _MISSES_WHILE_WAKING:
            self.steps = 0
        return self._misses >= _IDLE_SELECTIONS and self._idle >= _IDLE_SECONDS
