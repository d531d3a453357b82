"""The last seconds of each electrode, or of one raw channel: the replies to `traces` and `samples`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import signal

from ..errors import UserError, listing
from ..geometry import Array
from ..interface.feed import Electrode
from ..signal.eeg.channels import canonical, names_of
from ..signal.eeg.stream import Marker, Source
from ..signal.eeg.trials import marker_key
from ..signal.inspection import centred_electrodes

_HIGH_PASS_HZ = 1.0
_HIGHEST_HZ = 70
_COLUMNS = 250
_SCREEN_MARKERS = ("patch:", "light:", "flash:")


def traces(source: Source, raw: Array, electrodes: list[Electrode]) -> dict[str, Any]:
    """Each trace is the `low` and `high` of every column, so that mains show as a thick line at any sampling rate.

    Only the slow drift is filtered out. A column with missing samples is None. `spectrum` is in dB of µV²/Hz.
    """
    _, samples, missing, _ = centred_electrodes(source, raw, [each.name for each in electrodes])
    high_pass = signal.butter(2, _HIGH_PASS_HZ, "highpass", fs=source.rate, output="sos")
    samples = signal.sosfiltfilt(high_pass, samples, axis=0, padtype="even", padlen=len(samples) - 1)
    hertz, power = signal.welch(samples, source.rate, nperseg=min(len(samples), round(source.rate)), axis=0)
    shown = (hertz > 0) & (hertz <= _HIGHEST_HZ)
    decibels = (10 * np.log10(power[shown] + 1e-12)).round(1)
    starts = np.unique(np.linspace(0, len(samples), _COLUMNS, endpoint=False).astype(int))
    samples[missing] = np.nan
    low, high = (_rounded(extreme.reduceat(samples, starts)) for extreme in (np.minimum, np.maximum))
    return {
        "seconds": len(samples) / source.rate,
        "frequencies": hertz[shown].round(2).tolist(),
        "channels": [
            {"electrode": each, "low": low[index], "high": high[index], "spectrum": decibels[:, index].tolist()}
            for index, each in enumerate(electrodes)
        ],
    }


def raw_channel(
    source: Source, raw: Array, times: Array, markers: Iterable[Marker], wanted: str, since: float | None
) -> dict[str, Any]:
    """Any channel, as it arrived, with the markers that say what the screen did meanwhile."""
    names = names_of(source)
    if (index := next((at for at, name in enumerate(names) if canonical(name) == canonical(wanted)), None)) is None:
        raise UserError(f"{source.name} has no channel {wanted[:80]}. It has {listing(names, 80)}.")
    after = -np.inf if since is None else since
    shown = (each for each in markers if each.time > max(after, times[0]))
    return {
        "channel": names[index],
        "rate": source.rate,
        "times": times[times > after].tolist(),
        "values": raw[times > after, index].tolist(),
        "markers": [{"time": m.time, "text": m.text} for m in shown if marker_key(m.text).startswith(_SCREEN_MARKERS)],
    }


def _rounded(columns: Array) -> list[list[float]]:
    """To about three digits, whatever the stream's unit. JSON has null for NaN."""
    usual = np.median(np.abs(np.nan_to_num(columns)))
    return columns.round(2 - int(np.floor(np.log10(usual))) if usual else 1).T.tolist()
