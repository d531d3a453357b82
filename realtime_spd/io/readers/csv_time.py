"""The rate of a table of samples, and the time of each row."""

import logging
import re
import warnings

import numpy as np
import pandas as pd

from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.channels import same_rate
from .csv_cells import NumberColumn
from .csv_layout import Layout
from .stamps import without_strays

log = logging.getLogger(__name__)

TIME_NAME = re.compile(
    r"(lsl[ _]?|unix[ _]?)?(time[ _-]?stamps?|times?|t|seconds|secs?|date[ _]?time)([ _]?[(\[]?m?s[)\]]?|:[\d.]+hz)?"
)
_USUAL_RATES = (100, 125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
_SLOWEST_EEG_HZ = 20


class TimeColumn:
    """Numbers in any unit, or dates."""

    def __init__(self, layout: Layout, index: int) -> None:
        self._layout, self._numbers = layout, NumberColumn(layout, index)
        self._stamps: list[Array] = []
        self._first_date: pd.Timestamp | None = None

    def take(self, block: pd.DataFrame) -> None:
        stamps = self._numbers.take(block)
        if not self._numbers.count:
            with warnings.catch_warnings(action="ignore"):
                dates = pd.to_datetime(block[self._numbers.index], errors="coerce", format="mixed", utc=True)
            if dates.notna().any():
                for line, text in block[self._numbers.index][dates.isna()].dropna().items():
                    raise UserError(f"{self._layout.path}, line {line}: {text!r} in the time column is not a date.")
                self._first_date = self._first_date or dates.min()
                stamps = (dates - self._first_date).dt.total_seconds().to_numpy(dtype=float)
        self._stamps.append(stamps)

    def seconds(self) -> Array:
        stamps = np.concatenate(self._stamps)
        if self._numbers.count:
            self._numbers.refuse_stray_text()
        if (known := np.isfinite(stamps)).mean() < 0.5:
            found = next(iter(self._numbers.texts), "")
            raise UserError(f"{self._layout.path}: the time column holds neither numbers nor dates, but {found!r}.")
        if not known.all():
            stamps = np.interp(np.arange(len(stamps)), np.flatnonzero(known), stamps[known])
        if self._first_date:
            return stamps
        # No EEG is sampled so slowly, so a longer period is in milli-, micro- or nanoseconds.
        return stamps / next((unit for unit in (1, 1e3, 1e6) if period_of(stamps) * _SLOWEST_EEG_HZ <= unit), 1e9)


def clock(stamps: Array | None, rate: float | None, rows: int, layout: Layout) -> tuple[float, Array]:
    """The rate, and each row's time in seconds."""
    path, rate, measured = layout.path, rate or layout.declared_rate, None
    if stamps is not None and (period := period_of(stamps)) > 0:
        measured = 1 / period
        if measured < _SLOWEST_EEG_HZ and not rate:
            raise UserError(
                f"{path} has {measured:.2g} rows a second, too few for EEG. Record every sample: "
                "in Mind Monitor, set the recording interval to Constant."
            )
        if np.count_nonzero(np.diff(stamps)) < 5 * (stamps[-1] - stamps[0]) and not rate:
            measured = None  # Whole seconds cannot give the rate.
    if rate is None:
        if measured is None:
            raise UserError(f"{path} has no usable time column, so its rate is unknown. Give it with --rate.")
        rate = float(next((usual for usual in _USUAL_RATES if same_rate(measured, usual)), round(measured, 1)))
    if stamps is not None and measured is not None and abs(measured / rate - 1) < 0.05:
        return rate, without_strays(stamps, path)
    if measured is not None:
        log.warning("%s: its timestamps give %.1f Hz, not %g Hz, so they are ignored.", path, measured, rate)
    return rate, np.arange(rows) / rate


def period_of(stamps: Array) -> float:
    """Over long strides jitter averages out, and the median passes over gaps."""
    stride = max(1, min(len(stamps) // 4, 1000))
    return float(np.median(stamps[stride:] - stamps[:-stride])) / stride if len(stamps) > 1 else 0.0
