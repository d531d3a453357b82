"""A simulated run, saved as other programs would save it."""

import struct

import numpy as np

from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf import container as xdf
from realtime_spd.io.xdf.stream_xml import stream_header, xml_document
from realtime_spd.signal.eeg.stream import Channel, Source

RATE, SECONDS = 100, 30
NAMES = ["C3", "Cz", "C4"]
EEG = np.random.default_rng(0).normal(0, 20, (RATE * SECONDS, 3)).round().astype("f4")
TIMES = np.arange(len(EEG)) / RATE
CUES = [(2.0, "1"), (6.5, "2"), (11.0, "2"), (16.25, "1"), (22.0, "1"), (28.0, "2")]


def read(given, **settings):
    return read_recording(given, settings_from(settings))


def trigger(rest=0, added=0, cues=CUES, samples=3):
    values = np.full(len(EEG), float(rest))
    for time, code in cues:
        values[round(time * RATE) :][:samples] = int(code)
    return values + added


def cues_of(recording):
    """Each marker by the time of the sample that it falls on."""
    times = recording.times - recording.times[0]
    return [(round(times[recording.index_at(each.time - 1e-4)], 3), each.text) for each in recording.markers]


def write_edf(path, signals, notes=(), onsets=None, encoding="utf-8"):
    """`signals` maps labels to values, at whatever rate fills the run. `onsets` make it EDF+D."""
    width = 3 if path.suffix == ".bdf" else 2
    top = 2 ** (8 * width - 1)
    sizes = {**{label: len(values) // SECONDS for label, values in signals.items()}, "EDF Annotations": 60}
    head = f"{'X X X X':80}{'':80}02.05.2410.00.00{256 * (len(sizes) + 1):<8}"
    head += f"{'EDF+D' if onsets else 'EDF+C':44}{SECONDS:<8}{1:<8}{len(sizes):<4}"
    head += "".join(f"{label:16}" for label in sizes)
    for value, size in (("", 80), ("uV", 8), (-top, 8), (top - 1, 8), (-top, 8), (top - 1, 8), ("", 80)):
        head += f"{value:<{size}}" * len(sizes)
    head += "".join(f"{size:<8}" for size in sizes.values()) + " " * 32 * len(sizes)
    content = (b"0       " if width == 2 else b"\xffBIOSEMI") + head.encode()
    for record, onset in enumerate(onsets or range(SECONDS)):
        for values in signals.values():
            content += b"".join(
                int(v).to_bytes(width, "little", signed=True) for v in np.split(values, SECONDS)[record]
            )
        listed = "".join(f"+{time}\x14{text}\x14\0" for time, text in notes if onset <= time < onset + 1)
        content += f"+{onset}\x14\x14\0{listed}".encode(encoding).ljust(60 * width, b"\0")
    path.write_bytes(content)
    return path


def signal_stream(values=EEG, times=TIMES, names=NAMES, name="amp", kind="EEG", rate=RATE):
    return Source(name, rate, tuple(map(Channel, names))), kind, np.asarray(values, "f4"), np.asarray(times)


def marker_stream(cues=CUES, name="task", kind="Markers"):
    return Source(name, 0, (Channel(),), "string"), kind, [text for _, text in cues], np.array([t for t, _ in cues])


def write_xdf(path, *streams, epoch=1000.0, offsets=None):
    """In chunks of a second, with clock offsets that are measured in uptime and jitter."""
    jitter = np.random.default_rng(0)
    content = xdf.MAGIC + xdf.chunk(xdf.FILE_HEADER, xml_document("info", {"version": "1.0"}))
    for key, (source, kind, values, times) in enumerate(streams, 1):
        content += xdf.chunk(xdf.STREAM_HEADER, stream_header(source, kind, source.name), key)
        for time, offset in offsets or [(1000 + at, jitter.normal(0, 1e-5)) for at in range(0, SECONDS, 5)]:
            content += xdf.chunk(xdf.CLOCK_OFFSET, struct.pack("<dd", time, offset), key)
        for start in range(0, len(times), RATE):
            rows, stamps = values[start : start + RATE], times[start : start + RATE] + epoch
            if source.sample_format == "string":
                content += xdf.text_chunk(key, list(zip(stamps, map(str.encode, rows), strict=True)))
            else:
                content += xdf.numeric_chunk(key, rows, stamps)
        content += xdf.chunk(xdf.STREAM_FOOTER, xml_document("info", {"sample_count": len(times)}), key)
    path.write_bytes(content)
    return path


def write_table(path, *rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path
