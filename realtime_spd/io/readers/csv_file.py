"""Tables of samples: muse-lsl, the OpenBCI GUI, and plain CSV with a marker column."""

import csv
import logging
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.channels import declared_eeg, same_rate
from ...data.errors import UserError, listing
from ...data.recording import Recording
from ...data.stream import Channel, Marker, Source
from ...data.stream_choice import marker_text
from ...data.triggers import markers_from_trigger
from ...geometry import Array
from .csv_layout import NUMBER, Layout, find_layout

log = logging.getLogger(__name__)

_TIME = re.compile(
    r"(lsl[ _]?|unix[ _]?)?(time[ _]?stamps?|times?|t|seconds|secs?|date[ _]?time)([ _]?[(\[]?m?s[)\]]?)?"
)
_MARKER = re.compile(r"(markers?|events?|triggers?|trg|stim|labels?|class|cues?|annotations?)([ _]?(channel|\d+))?")
_UNIT = re.compile(r"(.*?)\s*[(\[]\s*([munµμ]?v)\s*[)\]]", re.IGNORECASE)
_USUAL_RATES = (100, 125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
_MISSING = ["", "-", "--", "n/a", "N/A", "NA", "na", "nan", "NaN", "NAN", "null", "NULL", "None", "#N/A"]


def read_csv(path: Path, marker_column: str | None, rate: float | None, encoding: str) -> Recording:
    try:
        layout = find_layout(path, encoding)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                path,
                sep=layout.separator,
                decimal=layout.decimal,
                header=None,
                names=range(len(layout.names)),
                skiprows=layout.first_row,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=_MISSING,
                encoding=encoding,
            ).dropna(how="all")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Give its encoding, as in --encoding latin-1.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise UserError(f"Cannot read {path}: {str(error).strip()}") from None
    table.index += layout.first_row + 1
    keys = [name.casefold() for name in layout.names]
    time_column = next((index for index, key in enumerate(keys) if _TIME.fullmatch(key)), None)
    if marker_column is None:
        marker_columns = [index for index, key in enumerate(keys) if _MARKER.fullmatch(key)]
    elif not (marker_columns := [index for index, key in enumerate(keys) if key == marker_column.casefold()]):
        raise UserError(f"{path} has no column {marker_column}. It has {listing(layout.names, 80)}.")

    channels, columns = [], []
    for index, name in enumerate(layout.names):
        unit = _UNIT.fullmatch(name)
        channel = Channel(unit[1], "", unit[2]) if unit else Channel(name)
        if name and index != time_column and index not in marker_columns:
            values = _numbers(table[index], layout, path if declared_eeg(channel) else None)
            if values is not None:
                channels.append(channel)
                columns.append(values)
    if not columns:
        raise UserError(f"{path} holds no usable EEG: its columns are {listing(layout.names)}.")
    stamps = None if time_column is None else _stamps(table[time_column], layout, path)
    rate, times = _clock(stamps, rate or layout.declared_rate, len(table), path)
    markers = [marker for index in marker_columns for marker in _markers(table[index], layout, times)]
    source = Source(path.name, rate, tuple(channels), "double64")
    return Recording(source, np.column_stack(columns), times, sorted(markers, key=lambda marker: marker.time))


def _as_numbers(column: pd.Series, layout: Layout) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype(str).str.strip().str.replace(layout.decimal, ".").str.replace("\u2212", "-")
    return pd.to_numeric(text, errors="coerce")


def _numbers(column: pd.Series, layout: Layout, strict_for: Path | None) -> Array | None:
    """None for a column of text. Stray text among the numbers of an EEG column is an error."""
    numbers = _as_numbers(column, layout)
    if not numbers.notna().any():
        return None
    stray = column[numbers.isna() & column.notna()].astype(str).str.strip()
    if strict_for and len(stray := stray[~stray.isin(_MISSING)]):
        name = layout.names[int(str(column.name))]
        raise UserError(f"{strict_for}, line {stray.index[0]}: {stray.iloc[0]!r} in column {name} is not a number.")
    return numbers.to_numpy(dtype=float)


def _stamps(column: pd.Series, layout: Layout, path: Path) -> Array:
    stamps = _numbers(column, layout, path)
    if stamps is None:
        dates = pd.to_datetime(column, errors="coerce", format="mixed", utc=True)
        stamps = (dates - dates.min()).dt.total_seconds().to_numpy(dtype=float)
    if np.isnan(stamps).mean() > 0.5:
        raise UserError(f"{path}: the time column holds neither numbers nor dates, but {column.iloc[0]!r}.")
    return pd.Series(np.where(np.isfinite(stamps), stamps, np.nan)).interpolate(limit_direction="both").to_numpy()


def _clock(stamps: Array | None, rate: float | None, rows: int, path: Path) -> tuple[float, Array]:
    """The rate, and each row's time in seconds."""
    measured = None
    if stamps is not None:
        # Over long strides jitter averages out, and the median passes over gaps.
        stride = max(1, min(rows // 4, 1000))
        if (period := np.median(stamps[stride:] - stamps[:-stride]) / stride) > 0:
            # No EEG is sampled under 20 Hz, so a longer period is in milli-, micro- or nanoseconds.
            unit = next((unit for unit in (1, 1e3, 1e6) if unit / period >= 20), 1e9)
            stamps, measured = stamps / unit, unit / period
            if np.unique(stamps).size < 5 * (stamps[-1] - stamps[0]) and not rate:
                measured = None  # Whole seconds cannot give the rate.
    if rate is None and measured is None:
        raise UserError(f"{path} has no usable time column, so its rate is unknown. Give it with --rate.")
    if rate is None and measured is not None:
        rate = float(next((usual for usual in _USUAL_RATES if same_rate(measured, usual)), round(measured, 1)))
    assert rate is not None
    if stamps is not None and measured is not None and abs(measured / rate - 1) < 0.05:
        return rate, stamps
    if measured is not None:
        log.warning("%s: its timestamps give %.1f Hz, not %g Hz, so they are ignored.", path, measured, rate)
    return rate, np.arange(rows) / rate


def _markers(column: pd.Series, layout: Layout, times: Array) -> list[Marker]:
    codes, values = pd.factorize(column.fillna(0) if pd.api.types.is_numeric_dtype(column) else column.fillna(""))
    texts = [str(value).strip() for value in values]
    texts = [
        marker_text(float(text.replace(layout.decimal, "."))) if NUMBER.fullmatch(text) else text for text in texts
    ]
    return markers_from_trigger(np.array(texts, dtype=object)[codes], times)
