"""What is known about particular devices and their programs. Patterns are matched in lower case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    """`others` matches the names of its channels that are not EEG, and `prefix` what it puts before an electrode's.

    A stream without labels is known by its `stream` name and its `unlabelled` counts: (EEG channels first, all).
    A table is known by its column `signature`. In it, each cell of the column `events` holds events of their own,
    joined by `event_separator` and timed by the columns `event_times` (onset, duration).
    `caps` are MNE's montages for electrodes labelled A1-A32, B1-B32 and so on, by their count.
    """

    name: str
    others: str = ""
    prefix: str = ""
    stream: str = ""
    unlabelled: tuple[int, int] = (0, 0)
    signature: str = ""
    events: str = ""
    event_separator: str | None = None
    event_times: tuple[str, ...] = ()
    caps: tuple[tuple[int, str], ...] = ()


DEVICES = (
    Device(
        "BioSemi",
        others=r"^exg?[1-8]$|^erg|^plet",
        caps=tuple((count, f"biosemi{count}") for count in (32, 64, 128, 160, 256)),
    ),
    Device(
        "Emotiv",
        others=r"interpolat|^(raw.?)?cq|^(eq|pow|pm|mot|fe|mc)[._]|^fw(buffer|clock)|^flag",
        prefix=r"eeg\.",
        signature="eeg.counter",
        events="markervalueint",
    ),
    Device(
        "Mind Monitor",
        others=r"^(delta|theta|alpha|beta|gamma|hsi)_|^headbandon|^mellow|^concentration|^optics",
        prefix="raw_",
        signature="raw_tp9",
        events="elements",
    ),
    Device("OpenBCI", others=r"other|analog|digital|not used"),
    Device(
        "OpenViBE",
        others=r"^epoch$|^sampling rate$",
        signature="event date",
        events="event id",
        event_separator=":",
        event_times=("event date", "event duration"),
    ),
    Device("Unicorn", others=r"valid", stream=r"^un-\d|unicorn", unlabelled=(8, 17)),
)
