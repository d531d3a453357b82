"""From each old version of the model file to the next. A value that stands here must never change."""

from collections.abc import Callable
from typing import Any

from ...geometry import Array
from ...interface.constants import default_values
from ...paradigms.ssvep.look_teacher import LookConstants
from ...paradigms.ssvep.response import ResponseConstants
from ...paradigms.ssvep.rhythms import RhythmConstants

Contents = tuple[dict[str, Any], dict[str, Array]]

# The constants of release 1, which its files did not store.
_RULES_OF_VERSION_1 = {
    "dead_after": 0.1,
    "dead_after_samples": 8,
    "filter_settling": 0.25,
    "most_missing_share": 0.25,
    "railed_microvolts": 1000.0,
    "gap_memory": 3.0,
    "clock_reset": 3.0,
    "flat_ratio": 0.01,
    "usual_spread": 1.5,
    "suspect_power": 5.0,
    "loose_share": 0.5,
    "logarithm_order": 4,
    "logarithm_products_from": 32,
    "anchor_stride": 0.5,
    "new_signal": 5.0,
    "new_signal_patience": 0.2,
    "steady_for": 5.0,
    "steady_share": 0.5,
    "detached_correlation": 0.35,
    "attached_correlation": 0.6,
    "unremarkable_gain": 5.0,
    "anchor_settling": 30.0,
    "pool": 1.0,
    "held_after": 10.0,
    "held_at_first": 0.0,
    "leader_memory": 0.0,
    "gains_are_drift": False,
    "self_teaching": "window",
    "lesson_stride": 0.25,
    "latest_marker": 20.0,
    "most_waiting_markers": 1000,
    "pulse": 0.2,
}

_CORRECTED_IN_VERSION_2 = {"patient_after_restart": True, "learns_when_degraded": True, "splits_close_cues": True}

# The values that version 2 behaved by, for the constants that its files did not store.
_CONSTANTS_OF_VERSION_2: dict[str, Any] = {
    "ringing_fades_to": 1e-3,
    "odd_powers": [0.02**2, 6.0**2],
    "falls_back": False,
    "score_memory": 10,
    "score_slack": 0.05,
    "score_deficit": 1.0,
    # Imagery and SSVEP.
    "most_kept_windows": 100,
    "dependent_loadings": 4.0,
    "background_settling": None,
    "background_resets": True,
    "mains_hertz": [50.0, 60.0],
    "mains_width": 1.0,
    **default_values((LookConstants, ResponseConstants, RhythmConstants)),  # Never read, given the next two values.
    "counts_trials": False,
    "doubts_rhythms": False,
    "own_decision_weight": 0.5,
    "attached_now_counts": False,
    "axis_smoothing": 0.5,
    "axis_range": [0.4, 0.85],
    "axis_range_without_rest": [0.6, 0.95],
    # P300.
    "toeplitz_shrinkage": 0.05,
    "mends_timing": False,
    "lag_reach": 0,
    "least_size": 0.0,
    # Version 2 uses none of these.
    **dict.fromkeys(("clock_memory", "repeats_within", "cue_lasts", "quiet_after", "late_after"), 1.0),
    **dict.fromkeys(("lag_wander", "lag_jumps", "longest_lag", "amplitude_spread", "noise_prior"), 1.0),
    **dict.fromkeys(("chance_items", "away_odds", "away_odds_without_turns", "gives_up_at", "prior_doubt"), 1.0),
}

# The corrections that a recording of each version was made without. Its models get them everywhere but in its replay.
UNCORRECTED = {1: dict.fromkeys(_CORRECTED_IN_VERSION_2, False), 2: {"background_resets": False}}


def _from_version_1(info: dict[str, Any], arrays: dict[str, Array]) -> Contents:
    """It was motor imagery in one band."""
    settings = info["settings"] | {"paradigm": "imagery", "signal": info["settings"]["signal"] | {"bank": []}}
    info = info | {
        "settings": settings,
        "rules": _RULES_OF_VERSION_1 | _CORRECTED_IN_VERSION_2,
        "usual_threshold": 0.7,
        "people": 1,
    }
    stacked = {"reference": arrays["reference"][None], "patterns": arrays["patterns"][:, None]}
    return info, {name.replace("decoder.", "decoder.0."): array for name, array in arrays.items()} | stacked


def _from_version_2(info: dict[str, Any], arrays: dict[str, Array]) -> Contents:
    return info | {"constants": _CONSTANTS_OF_VERSION_2 | info["rules"]}, arrays


UPGRADES: dict[int, Callable[[dict[str, Any], dict[str, Array]], Contents]] = {1: _from_version_1, 2: _from_version_2}
