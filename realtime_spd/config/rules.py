"""The constants that decisions depend on, beyond the user's settings.

Every model file stores them, so a default may change here without changing what an old model decides.
"""

from typing import Literal

from msgspec import Struct


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """Times are in seconds."""

    # Contacts and gaps.
    dead_after: float = 0.1
    dead_after_samples: int = 8
    filter_settling: float = 0.25
    most_missing_share: float = 0.25
    railed_microvolts: float = 1000.0
    gap_memory: float = 3.0
    clock_reset: float = 3.0

    # The gate.
    flat_ratio: float = 0.01
    usual_spread: float = 1.5  # Clean windows lie within this multiple of their median distance.
    suspect_power: float = 5.0  # A whitened channel this strong may be loose.
    loose_share: float = 0.5  # Of `noisy_ratio`, for the power that no other channel explains.
    logarithm_order: int = 3
    logarithm_products_from: int = 20

    # Anchoring on a signal that has changed for good.
    anchor_stride: float = 0.5
    new_signal: float = 5.0  # Until this much has passed the gate, the model's reference is in doubt,
    new_signal_patience: float = 0.2  # and only this share of `reanchor_after` is waited.
    steady_for: float = 5.0
    steady_share: float = 0.5  # Of the gate's limit, within which a steady signal stays.
    detached_correlation: float = 0.35
    attached_correlation: float = 0.6
    unremarkable_gain: float = 5.0
    anchor_settling: float = 30.0

    # Recentering and learning.
    pool: float = 1.0
    held_after: float = 10.0
    held_at_first: float = 10.0
    leader_memory: float = 2.0
    gains_are_drift: bool = True
    self_teaching: Literal["window", "depth"] = "depth"
    lesson_stride: float = 0.25
    latest_marker: float = 20.0
    most_waiting_markers: int = 1000
    pulse: float = 0.2  # A marker's duration under this is a trigger pulse's, not the cue's.

    # Flicker. A target's log score against rest is its harmonics' weighted contrasts, less the bias.
    harmonic_weights: tuple[float, ...] = (1.1, 1.0)
    flicker_bias: float = 2.0
    line_neighbours: tuple[float, ...] = (1.0, 2.0, 3.0)  # In steps of the window's resolution, either side.
    line_loading: float = 1e-4
    line_spill: float = 1.5  # In such steps, around a target
    spilling_contrast: float = 3.5  # whose weighted contrast is over this.
    line_floor: float = -0.5  # A line's own low quantile, in spreads, where it has no peak.
    floor_quantile: float = 0.3
    floor_pace: float = 0.15
    few_channels_margin: float = 0.3
    background_stride: float = 0.5
    background_memory: float = 60.0
    background_prior: float = 4.0
    flicker_weights: tuple[float, float, float] = (0.5, 0.5, 0.5)  # Untrained, lines, covariances.

    # Flashes.
    epoch_bins: int = 48
    epoch_clip: float = 4.0
    latest_flash: float = 10.0
    surest_flash: float = 1e-4  # No one flash is believed beyond this probability,
    least_flashes: int = 2  # nor chooses an item alone.
    inattention_odds: float = 20.0  # Before any flash, looking away is as likely as this many items together.
    excess_share: float = 0.5

    # Corrections. They are off only to replay a recording made without them.
    patient_after_restart: bool = True
    learns_when_degraded: bool = True
    splits_close_cues: bool = True
