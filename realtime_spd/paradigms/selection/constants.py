"""The constants that P300 and c-VEP share. Each paradigm may give them its own values."""

from ...interface.constants import Constants


class TimingConstants(Constants, frozen=True):
    mends_timing: bool = True  # Models from before format version 3 take samples and markers as they are stamped.
    latest_flash: float = 10.0  # The signal is kept for this long, for markers that come late.
    clock_memory: float = 3.0
    repeats_within: float = 0.055  # The same marker again this soon is the next frame of the same flash.
    cue_lasts: float = 10.0  # A `select` this soon after an `attend:`, with nothing shown between, keeps its truth.
    quiet_after: float = 2.5  # A selection is over when its stimulus has stopped for this long.
    late_after: float = 2.0  # No command is sent on a stimulus that is decoded this much later than usual.


class LagConstants(Constants, frozen=True):
    """Lags are counted in the paradigm's own steps."""

    lag_reach: int = 10  # Each selection weighs this many lags on either side of the likeliest.
    lag_wander: float = 0.7  # The standard deviation of the lag's change from one selection to the next.
    lag_jumps: float = 0.05  # The probability that it has changed to any other, as with another screen.
    longest_lag: float = 2.0  # In seconds.


class EvidenceConstants(Constants, frozen=True):
    amplitude_spread: float = 0.3  # The response's size in one selection is its usual size, give or take this share.
    noise_prior: float = 12.0  # The trained noise level counts for this many observations.
    chance_items: float | None = None  # See `Evidence`.
    away_odds: float = 1.0  # Before a selection, the odds that the person attends to no item.
    away_odds_without_turns: float | None = None  # The same where no `select` came. None if there must be turns.
    gives_up_at: float = 5.0  # Without turns, evidence is dropped once it has multiplied those odds by this.
    least_size: float = 0.0  # No item is sure before so much stimulus, however well the first values fit.
    prior_doubt: float = 0.1  # This share of a `prior:` is spread evenly, so that every item stays within reach.
