"""The EEG of an XDF file: one stream, or the parts of one that was restarted."""

import logging
from dataclasses import dataclass

import numpy as np

from ...geometry import Array
from ...signal.eeg.channels import canonical, microvolts_per_unit, names_of, same_rate, with_names
from ...signal.eeg.recording import Rows
from ...signal.eeg.stream import Source
from ...signal.eeg.stream_choice import choose_eeg, eeg_streams
from ..xdf.container import XdfFile, XdfStream
from ..xdf.samples import NUMBER_TYPES
from .rows import RowCollector
from .stamps import without_strays

log = logging.getLogger(__name__)

_LONGEST_OVERLAP_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Part:
    """One connection: its stream, the times of its samples, and how many of the first are `repeated`."""

    stream: XdfStream
    times: Array
    repeated: int = 0


def part_of(file: XdfFile, stream: XdfStream) -> Part:
    stamps = np.concatenate([np.zeros(0), *(stamps for _, stamps in file.blocks(stream))])
    return Part(stream, file.synchronized(stream, without_strays(stamps, file.path)))


def choose_parts(file: XdfFile, wanted: str | None) -> list[Part]:
    """Streams of one name that follow each other are one recording. Those at the same time are two amplifiers."""
    listings = [each.listing for each in file.streams]
    filled = [each.listing for each in file.streams if file.sample_count(each)]
    fitting = eeg_streams(filled, wanted)
    if len({each.name for each in fitting}) != 1:
        fitting = [choose_eeg(fitting or listings, wanted)]
    parts = [part for each in file.streams if each.listing in fitting and len((part := part_of(file, each)).times)]
    joined: list[Part] = []
    for part in sorted(parts, key=lambda part: part.times[0]):
        repeated = int(np.searchsorted(part.times, joined[-1].times[-1] + 1e-3)) if joined else 0
        if repeated > _LONGEST_OVERLAP_SECONDS * part.stream.source.rate and not _repeats(file, part, joined[-1]):
            choose_eeg(fitting, wanted)
        if repeated < len(part.times):
            joined.append(Part(part.stream, part.times, repeated))
    return joined


def joined(file: XdfFile, parts: list[Part]) -> tuple[Source, Rows, Array]:
    """The parts one after another, with the channels of the longest. The times show the gaps."""
    source = max(parts, key=lambda part: len(part.times)).stream.source
    alike = all(part.stream.source.channels == source.channels for part in parts)
    types = [NUMBER_TYPES[part.stream.source.sample_format] for part in parts]
    collector = RowCollector(len(source.channels), np.result_type(*types, *["f4"] * (not alike)))
    times = []
    for part in parts:
        if not same_rate(rate := part.stream.source.rate, source.rate):
            log.warning("%s: %d samples at %g Hz are left out.", file.path, len(part.times), rate)
            continue
        columns, scales = _matched(part.stream.source, source, file)
        skip = part.repeated
        for values, _ in file.blocks(part.stream):
            collector.add(values[skip:] if alike else values[skip:, columns] * scales)
            skip = max(0, skip - len(values))
        times.append(part.times[part.repeated :])
    return with_names(source, None), collector.rows(), np.concatenate(times)


def _matched(part: Source, whole: Source, file: XdfFile) -> tuple[list[int], Array]:
    """Where each of the whole's channels is in a part, and the factor to the whole's unit: NaN if it is absent."""
    have, wanted = ([canonical(name) for name in names_of(each)] for each in (part, whole))
    if len(have) == len(wanted) and not all(any(each.name for each in side.channels) for side in (part, whole)):
        have = wanted
    if absent := sum(key not in have for key in wanted):
        log.warning("%s: one connection lacks %d of the %d channels.", file.path, absent, len(wanted))
    columns = [have.index(key) if key in have else 0 for key in wanted]
    scales = [
        microvolts_per_unit(part.channels[column]) / microvolts_per_unit(channel) if key in have else np.nan
        for column, key, channel in zip(columns, wanted, whole.channels, strict=True)
    ]
    return columns, np.array(scales)


def _repeats(file: XdfFile, part: Part, earlier: Part) -> bool:
    """LabRecorder may take a restarted stream twice: on its recovered connection, and on a new one."""
    values, stamps = next(file.blocks(part.stream))
    return any(
        np.array_equal(row, values[0], equal_nan=True)
        for rows, times in file.blocks(earlier.stream)
        for row in rows[np.abs(times - stamps[0]) < 1e-3]
    )
