"""Where P300 and c-VEP differ in the parts that they share."""

from typing import NamedTuple


class Rules(NamedTuple):
    """Times are in seconds. Lags are counted in the paradigm's own steps."""

    prefix: str
    """How its stimulus markers begin."""
    repeats_within: float
    """The same marker again this soon is the next frame of the same flash."""
    quiet_after: float
    """A selection is over when its stimulus has stopped for this long."""
    lag_reach: int
    """Each selection weighs this many lags on either side of the likeliest."""
    lag_wander: float
    """The standard deviation of the lag's change from one selection to the next."""
    lag_jumps: float
    """The probability that the lag has changed to any other, as with another screen."""
    least_size: float = 0.0
    """No item is sure before so much stimulus, however well the first values fit."""
    chance_items: float | None = None
    """See `Evidence`."""
    may_be_shifted: bool = False
    """Whether one item's stimulus may be another's at a delay, so that a lag can pass for a neighbour."""
    needs_turns: bool = False
    """Whether a stimulus that begins after a pause is one selection, even with no `select`."""
