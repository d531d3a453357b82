"""Spectra of whole trials and of rest: where a response really lies, and which frequencies would suit a person."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.signal import zoom_fft

from ...errors import UserError, listing
from ...geometry import Array, invsqrtm
from .targets import MAINS_WIDTH_HZ, check_targets, mains_lines

_STEP_HZ = 0.1
HERTZ = np.arange(40, 901) * _STEP_HZ
_BASELINE_HZ = 8.0
_CLEAR_PEAK = 2.0  # Times the power that the other classes have there.
_SAME_HZ = 0.25
_LEAST_TRIALS = 3

_CANDIDATES_HZ = np.arange(6, 36, 0.5)
_APART_HZ = (2.0, 1.0, 0.0)  # As far as the number of targets allows.
# A cost is the relative excess of resting power that would be as bad.
_COST_BY_HZ = {6.0: 0.5, 7.0: 0.6, 7.5: 1.5, 12.5: 1.5, 13.0: 0.0, 14.5: 0.0, 15.0: 0.1, 25.0: 0.15, 36.0: 0.6}


def line_spectrum(samples: Array, rate: float) -> Array | None:
    """The squared canonical correlation of (samples, channels) with a sine at each of `HERTZ`, over its local median.

    So it is near 1 wherever there is no peak. None if the signal is flat or not finite.
    """
    slopes = np.diff(samples, axis=0)
    covariance = slopes.T @ slopes
    if not np.isfinite(covariance).all() or not covariance.trace() > 0:
        return None
    covariance += 1e-4 * covariance.trace() / len(covariance) * np.eye(len(covariance))
    whitened = slopes @ invsqrtm(covariance)
    power = (np.abs(zoom_fft(whitened, HERTZ[[0, -1]], len(HERTZ), fs=rate, endpoint=True, axis=0)) ** 2).sum(axis=1)
    return np.where(rate / 2 > HERTZ, power / median_filter(power, round(_BASELINE_HZ / _STEP_HZ), mode="reflect"), 1)


def misplaced_peaks(targets: Mapping[str, float], spectra: Mapping[str, Sequence[Array]]) -> str | None:
    """Names each target whose trials peak clearly at another frequency than its own. `spectra` are by class."""
    means, found = {name: np.mean(own, axis=0) for name, own in spectra.items() if own}, []
    for name, hertz in targets.items():
        others = [mean for other, mean in means.items() if other != name]
        if len(spectra.get(name, ())) < _LEAST_TRIALS or not others:
            continue
        ratios = means[name] / np.maximum(np.mean(others, axis=0), 1)
        peak = HERTZ[ratios.argmax()]
        if ratios.max() < _CLEAR_PEAK or any(abs(peak / multiple - hertz) < _SAME_HZ for multiple in (1, 2, 3)):
            continue
        at_half, at_own = np.interp([peak / 2, hertz], HERTZ, ratios, left=0)
        if at_own - 1 < (ratios.max() - 1) / 2:
            found.append(f"{name} at {peak / 2 if at_half > np.sqrt(_CLEAR_PEAK) else peak:.1f} Hz, not {hertz:g}")
    if not found:
        return None
    return (
        f"The response peaks at other frequencies than were declared: {listing(found, 12)}. "
        "Check the targets, their markers, and the screen's refresh rate."
    )


def suited_targets(
    names: Sequence[str], resting: Array, rate: float, refresh_hz: float = 60.0, window: float = 2.0
) -> dict[str, float]:
    """A frequency for each name, clear of this person's rhythms and the mains, that the screen can draw.

    `resting` is (samples, channels) from the back of the head while nothing flickers; ten seconds or more serve best.
    It avoids the alpha band, and prefers frequencies under 15 Hz, which are less likely to provoke a seizure.
    """
    length = round(window * rate)
    pieces = (line_spectrum(resting[at : at + length], rate) for at in range(0, len(resting) - length + 1, length))
    spectrum = np.mean([piece for piece in pieces if piece is not None] or [np.ones(len(HERTZ))], axis=0)
    excess = maximum_filter1d(np.maximum(spectrum - 1, 0), round(2 / window / _STEP_HZ) + 1)
    hertz = _CANDIDATES_HZ[(min(refresh_hz / 2, 0.48 * rate) - 0.5) > _CANDIDATES_HZ]
    hertz = hertz[np.abs(hertz[:, None] - mains_lines(rate, 3)).min(axis=1) >= MAINS_WIDTH_HZ]
    costs = np.interp(hertz, list(_COST_BY_HZ), list(_COST_BY_HZ.values()))
    costs += np.interp(hertz, HERTZ, excess) + np.interp(2 * hertz, HERTZ, excess) / 2
    for apart in _APART_HZ:
        chosen: list[float] = []
        for candidate in hertz[costs.argsort(kind="stable")].tolist():
            if all(abs(candidate - other) >= apart for other in chosen) and _can_join(candidate, chosen, window):
                chosen.append(candidate)
        if len(chosen) >= len(names):
            return dict(zip(names, sorted(chosen[: len(names)]), strict=True))
    raise UserError(f"A screen at {refresh_hz:g} Hz has no room for {len(names)} targets. Use fewer, or a faster one.")


def _can_join(candidate: float, chosen: list[float], window: float) -> bool:
    try:
        for other in chosen:
            check_targets({"chosen": other, "candidate": candidate}, window)
    except UserError:
        return False
    return True
