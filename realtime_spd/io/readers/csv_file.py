"""Tables of samples: vendors' exports, and plain CSV with a marker column."""

import csv
import logging
import re
from pathlib import Path

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.channels import declared_eeg, declared_trigger, without_prefix
from ...signal.eeg.devices import DEVICES, Device
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import state_columns
from ...signal.eeg.stream import Channel, Marker, Source
from ...signal.eeg.stream_choice import marker_text
from ...signal.eeg.triggers import markers_from_levels, markers_from_trigger
from ..boards.saved_file import COUNTER_NAME
from .csv_cells import NumberColumn, TextColumn, blocks_of
from .csv_layout import NUMBER, Layout, find_layout, not_text
from .csv_packets import by_packet_counter
from .csv_time import TIME_NAME, TimeColumn, clock
from .cues import NoSuchCues, hint, merged
from .rows import RowCollector

log = logging.getLogger(__name__)

_UNIT = re.compile(r"(.*?)\s*[(\[]\s*([munµμ]?v)\s*[)\]]", re.IGNORECASE)
_COUNTERS = (COUNTER_NAME, "sample index")  # The second is the OpenBCI GUI's.
_PLAIN = Device("a plain table")


def read_csv(
    path: Path, marker_column: str | None, rate: float | None, encoding: str, board: str | None = None
) -> Recording:
    try:
        return _read(find_layout(path, encoding, board), marker_column, rate, encoding)
    except UnicodeError:
        raise not_text(path, encoding) from None
    except csv.Error as error:
        raise UserError(f"Cannot read {path}: {error}.") from None


def _read(layout: Layout, marker_column: str | None, rate: float | None, encoding: str) -> Recording:
    keys = [name.casefold() or f"#{at + 1}" for at, name in enumerate(layout.names)]
    device = next((each for each in DEVICES if each.signature in keys), _PLAIN)
    time_at = next((at for at, key in enumerate(keys) if TIME_NAME.fullmatch(key)), None)
    if marker_column is None:
        cue_at = [at for at, key in enumerate(keys) if key == device.events or declared_trigger(Channel(key))]
        cue_at = [at for at in cue_at if at not in state_columns(keys)]
    elif not (cue_at := [at for at, key in enumerate(keys) if key == marker_column.casefold()]):
        raise NoSuchCues(f"{layout.path} has no column {marker_column}. It has {listing(layout.names, 80)}.")
    texts = {at: TextColumn(at) for at, key in enumerate(keys) if at in cue_at or key in device.event_times}
    numbers = [NumberColumn(layout, at) for at in range(len(keys)) if at != time_at and at not in texts]
    time = None if time_at is None else TimeColumn(layout, time_at)

    counter = next((at for at, each in enumerate(numbers) if keys[each.index] in _COUNTERS), None)
    collector, is_sample, counts = RowCollector(len(numbers), float), [], []
    for block in blocks_of(layout, encoding, list(texts)):
        values = np.array([column.take(block) for column in numbers]).reshape(-1, len(block)).T
        # A vendor may give an event a row of its own, which is no sample.
        is_sample.append(~np.isnan(values).all(axis=1) if device.events and time else np.ones(len(block), dtype=bool))
        collector.add(values[is_sample[-1]])
        counts += [] if counter is None else [values[:, counter].copy()]
        for each in texts.values():
            each.take(block)
        if time:
            time.take(block)

    channels, hints = _channels(layout, numbers, device)
    sampled, stamps = np.concatenate(is_sample), time.seconds() if time else None
    rows, known_rate, placed = collector.rows(list(channels)), rate or layout.declared_rate, None
    if counts and stamps is not None and known_rate:
        placed = by_packet_counter(rows, np.concatenate(counts), stamps, known_rate, layout.path)
    if placed and known_rate:
        rate, (rows, times, row_times) = known_rate, placed
    else:
        rate, times = clock(None if stamps is None else stamps[sampled], rate, int(sampled.sum()), layout)
        row_times = times if sampled.all() else times[np.minimum(np.cumsum(sampled) - sampled, len(times) - 1)]
    markers: list[Marker] = []
    for at in cue_at:
        if keys[at] == device.events:
            timing = [texts[keys.index(name)] for name in device.event_times if name in keys]
            found = _events(texts[at], timing, device, row_times, layout)
        else:
            found = _held_codes(texts[at], row_times, layout, asked=marker_column is not None)
        markers = merged(markers, found)
    source = Source(layout.path.name, rate, tuple(channels.values()), "double64")
    return Recording(source, rows, times, markers, marker_hints=tuple(hints))


def _channels(layout: Layout, columns: list[NumberColumn], device: Device) -> tuple[dict[int, Channel], list[str]]:
    """The named columns of numbers by their place among `columns`, and hints at those that could hold cues."""
    channels, hints, fullest = {}, [], max((column.count for column in columns), default=0)
    for at, column in enumerate(columns):
        name = layout.names[column.index]
        unit = _UNIT.fullmatch(name)
        channel = Channel(unit[1], "", unit[2]) if unit else Channel(without_prefix(name) if device.prefix else name)
        channel = layout.declared.get(column.index, channel)
        if column.has_grouped_digits and declared_eeg(channel):
            column.refuse_stray_text()
        sparse = column.count < fullest / 2
        unnamed_last = not any(layout.names[column.index :])
        may_be_cues = declared_eeg(channel) or declared_trigger(channel)
        if (sparse or unnamed_last) and (column.texts or column.count) and may_be_cues:
            label = name or f"#{column.index + 1}"
            hints.append(hint(f"Column {label}", label, list(column.texts)))
        if name and name != COUNTER_NAME and column.count:
            channels[at] = Channel(channel.name, "sparse", channel.unit) if sparse else channel
            if declared_eeg(channels[at]):
                column.refuse_stray_text()
    if not channels:
        raise UserError(f"{layout.path} holds no usable EEG: its columns are {listing(layout.names)}.")
    return channels, hints


def _number(text: str, layout: Layout) -> float | None:
    if not NUMBER.fullmatch(text) or (layout.decimal == "." and "," in text):
        return None
    return float(text.replace(",", ".").replace("\u2212", "-"))


def _cue_text(text: str, layout: Layout) -> str:
    return text if (number := _number(text, layout)) is None else marker_text(number)


def _held_codes(column: TextColumn, times: Array, layout: Layout, asked: bool) -> list[Marker]:
    """A marker may stand on one row, or on every row of its trial."""
    values = np.array([_number(text or "0", layout) for text in column.texts], dtype=float)
    if (values == np.rint(values)).all() and (found := markers_from_levels(values[column.codes()], times)) is not None:
        return found
    texts, codes = np.unique([_cue_text(text, layout) for text in column.texts], return_inverse=True)
    if not asked and np.count_nonzero(np.diff(codes[column.codes()])) > len(times) / 2:
        name = layout.names[column.index]
        log.warning("%s: column %s changes too often to hold cues, so it is ignored.", layout.path.name, name)
        return []
    return markers_from_trigger(texts.astype(object)[codes[column.codes()]], times)


def _events(column: TextColumn, timing: list[TextColumn], device: Device, times: Array, layout: Layout) -> list[Marker]:
    tables = [(list(each.texts), each.codes()) for each in (column, *timing)]
    markers = []
    for row in np.flatnonzero(tables[0][1]):
        cells = [texts[codes[row]] for texts, codes in tables]
        names, *given = (cell.split(device.event_separator) if device.event_separator else [cell] for cell in cells)
        for at, name in enumerate(names):
            onset, duration, *_ = *(_number(each[at], layout) if at < len(each) else None for each in given), None, None
            # An event is written at or near its own row. A date further off is on some other clock.
            time = onset if onset is not None and abs(onset - times[row]) < 10 else times[row]
            if (text := _cue_text(name.strip(), layout)) not in ("", "0"):
                markers.append(Marker(float(time), text, duration or 0.0))
    return markers
