"""What channel names, types and units mean, and how a source's channels map onto a model's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ... import limits
from ...errors import UserError, listing
from ...geometry import Array
from .caps import sites_of
from .devices import DEVICES
from .spellers.states import state_columns
from .stream import Channel, Source

_DECORATION = re.compile(r"^eeg[\s_:-]+(?=[a-z])|[\s_:-]+(ref|le|ar|avg|a1|a2|m1|m2)$")
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_VENDOR_PREFIX = re.compile(f"^({'|'.join(each.prefix for each in DEVICES if each.prefix)})", re.IGNORECASE)
_TRIGGER_NAME = re.compile(
    r"trig|trg|marker|^status|^mk|^stim|^(sti|events?|labels?|class|cues?|annotations?|ttl|din|dio)(\b|[\d_])"
)
_ABOUT_A_TRIGGER = re.compile(r"time|date|onset|duration|index|count|markertype")
_TRIGGER_KINDS = {"stim", "trigger", "trg", "trig", "marker", "markers", "event", "events"}
_SENSOR_NAME = (
    r"stim|status|event|annot|label|count|^cnt|index|packet|^sample|time|^serial|batt|impedance|aux|^acc|gyr|^mag"
    r"|^quat|eog|ecg|ekg|emg|gsr|^eda|ppg|resp|temp\b|^s[ap]o2|pulse|heart|^audio|^photo|^[xyz]$|^[xyz]_dir"
)
_NOT_EEG_NAME = re.compile("|".join([_SENSOR_NAME, *(each.others for each in DEVICES if each.others)]))
_EXTERNAL_LEAD = re.compile(r"exg?\d")
MARKED_BAD = "marked as bad"  # The kind of an EEG channel that its file says not to use.
_SCALP = "scalp"  # The kind of a channel that is EEG whatever its name.
_EEG_KINDS = {"", "eeg", "exg", "signal", "unknown", "data", "ref"}
_MICROVOLTS_PER_UNIT = {
    **dict.fromkeys(("v", "volt", "volts", "0"), 1e6),
    **dict.fromkeys(("mv", "millivolt", "millivolts", "-3"), 1e3),
    **dict.fromkeys(("nv", "nanovolt", "nanovolts", "-9"), 1e-3),
}
_MICROVOLTS = ("uv", "µv".casefold(), "microvolt", "microvolts")
_RATE_TOLERANCE = 0.005


@dataclass(frozen=True)
class Sites:
    """A region of the scalp, as a pattern of canonical names. `auto` takes it alone if it has `enough` electrodes."""

    pattern: str
    enough: int

    def among(self, names: Sequence[str]) -> list[str]:
        sites = sites_of([canonical(name) for name in names])
        return [name for name, site in zip(names, sites, strict=True) if re.fullmatch(self.pattern, site)]


SENSORIMOTOR = Sites(r"(fc|c|cp|fcc|ccp)(z|[1-6]h?)", 6)


def canonical(name: str) -> str:
    """One spelling for `C3`, `c3`, `C3..`, `EEG.C3` and `EEG C3-REF`."""
    return _spelling(without_prefix(name.strip()))


def without_prefix(name: str) -> str:
    return _VENDOR_PREFIX.sub("", name)


def _spelling(name: str) -> str:
    plain = _DECORATION.sub("", name.strip(" .\t").casefold())
    return _OLD_NAMES.get(plain, plain)


def names_of(source: Source) -> list[str]:
    """Names without padding; a channel with no name gets its position, as in `#3`."""
    return [channel.name.strip(" .\t") or f"#{index + 1}" for index, channel in enumerate(source.channels)]


def with_names(source: Source, names: str | Sequence[str] | None) -> Source:
    """Apply the `names` setting: a name for each channel, or for each of EEG, in order, or `-` to leave it out.

    With None, only what is known about the device is applied.
    """
    if names is None:
        return _recognised(source)
    given = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    recognised = _recognised(source)
    electrodes = [at for at, channel in enumerate(recognised.channels) if is_electrode(channel)]
    if len(given) not in (len(source.channels), len(electrodes)):
        raise UserError(
            f"--names gives {len(given)} names, but {source.name} has {len(source.channels)} channels. "
            "Give one for each, in order, with - for a channel to leave out."
        )
    channels = list(recognised.channels)
    for at, name in zip(electrodes if len(given) < len(channels) else range(len(given)), given, strict=True):
        old = channels[at]
        kind = "left out" if name == "-" else MARKED_BAD if old.kind == MARKED_BAD else ""
        channels[at] = Channel(old.name if name == "-" else name, kind, old.unit)
    return Source(source.name, source.rate, tuple(channels), source.sample_format)


def with_unit(source: Source, unit: str | None) -> Source:
    """Apply the `unit` setting to the EEG channels of a source that declares the wrong one."""
    if unit is None:
        return source
    if (key := unit.strip().casefold()) not in (*_MICROVOLTS_PER_UNIT, *_MICROVOLTS):
        raise UserError(f"Unknown unit {unit!r}. Give --unit as volts, millivolts, microvolts or nanovolts.")
    unit = "microvolts" if key in _MICROVOLTS else key
    channels = (Channel(each.name, each.kind, unit) if is_electrode(each) else each for each in source.channels)
    return Source(source.name, source.rate, tuple(channels), source.sample_format)


def with_kinds(source: Source, kinds: Mapping[int, str]) -> Source:
    """Change the kind of the channels at these positions. Names stay, so every model maps them as before."""
    channels = (Channel(each.name, kinds.get(at, each.kind), each.unit) for at, each in enumerate(source.channels))
    return Source(source.name, source.rate, tuple(channels), source.sample_format)


def _recognised(source: Source) -> Source:
    names = [channel.name for channel in source.channels]
    if states := state_columns(names):
        return with_kinds(source, dict.fromkeys(states, "state"))
    for device in DEVICES:
        eeg, total = device.unlabelled
        if total == len(names) > 0 and not any(names) and re.search(device.stream, source.name.casefold()):
            return with_kinds(source, dict.fromkeys(range(eeg, total), "misc"))
    if not eeg_names(source):  # External leads are the EEG where there is no other.
        leads = [at for at, name in enumerate(names) if _EXTERNAL_LEAD.fullmatch(canonical(name))]
        return with_kinds(source, {at: _SCALP for at in leads if source.channels[at].kind.casefold() in _EEG_KINDS})
    return source


def declared_eeg(channel: Channel) -> bool:
    """False if the type or the name says that this is a trigger, counter or other sensor."""
    kind, key = channel.kind.strip().casefold(), canonical(channel.name)
    return kind == _SCALP or (kind in _EEG_KINDS and not _NOT_EEG_NAME.search(key) and not _TRIGGER_NAME.search(key))


def is_electrode(channel: Channel) -> bool:
    return channel.kind == MARKED_BAD or declared_eeg(channel)


def declared_trigger(channel: Channel) -> bool:
    """True if the type or the name says that this channel carries event codes."""
    key = canonical(channel.name)
    named = _TRIGGER_NAME.search(key) and not _ABOUT_A_TRIGGER.search(key)
    return bool(named) or channel.kind.strip().casefold() in _TRIGGER_KINDS


def eeg_names(source: Source) -> list[str]:
    return [name for name, channel in zip(names_of(source), source.channels, strict=True) if declared_eeg(channel)]


def steps_like_a_counter(samples: Array) -> Array:
    """Per channel: whether it repeats one step or holds a few levels, like a counter, trigger or dead input."""
    if len(samples) < 16:
        return np.zeros(samples.shape[1], dtype=bool)
    with np.errstate(invalid="ignore", over="ignore"):
        stepping = (np.diff(samples.astype(float), n=2, axis=0) == 0).mean(axis=0) > 0.8
    for index in np.flatnonzero(~stepping & ((samples[1:] == samples[:-1]).mean(axis=0) > 0.6)):
        levels, counts = np.unique(samples[:, index], return_counts=True)
        # Coarsely sampled EEG holds its value too, but then moves to a neighbouring level.
        moves = np.abs(np.diff(np.searchsorted(levels, samples[:, index])))
        stepping[index] = len(counts) <= 3 or (len(counts) <= 256 and np.median(moves[moves > 0]) > 1)
    return stepping


def select_channels(
    where: str, names: Sequence[str], choice: str | list[str], unusable: dict[str, str], sites: Sites = SENSORIMOTOR
) -> list[str]:
    """Apply the `channels` setting. `unusable` gives the reason for each name that no model may use."""
    keyword = choice.strip().lower() if isinstance(choice, str) else None
    if keyword in ("auto", "all"):
        chosen = [name for name in names if name not in unusable]
        near = [name for name in sites.among(names) if name not in unusable]
        chosen = near if keyword == "auto" and len(near) >= sites.enough else chosen
    else:
        by_key = {canonical(name): name for name in names}
        wanted = [name.strip() for name in (choice.split(",") if isinstance(choice, str) else choice) if name.strip()]
        if unknown := [name for name in wanted if canonical(name) not in by_key]:
            raise UserError(f"{where} has no channel {listing(unknown)}. It has {listing(names, 80)}.")
        chosen = list(dict.fromkeys(by_key[canonical(name)] for name in wanted))
        if refused := [f"{name} ({unusable[name]})" for name in chosen if name in unusable]:
            raise UserError(f"These channels cannot be part of a model: {listing(refused)}.")
    if len(chosen) < 2:
        left_out = listing(f"{name} ({why})" for name, why in unusable.items())
        raise UserError(f"Two or more EEG channels are needed; {len(chosen)} can be used. Left out: {left_out}.")
    limits.require_at_most(len(chosen), limits.MODEL_CHANNELS, "Channels in a model", "Choose with --channels.")
    return chosen


def same_rate(first: float, second: float) -> bool:
    return abs(first - second) <= _RATE_TOLERANCE * second


def microvolts_per_unit(channel: Channel) -> float:
    return _MICROVOLTS_PER_UNIT.get(channel.unit.strip().casefold(), 1.0)


@dataclass(frozen=True)
class ChannelMap:
    """Picks the wanted channels out of a source's samples, in µV. Absent channels read as NaN."""

    columns: Array
    scales: Array
    notice: str | None = None

    def apply(self, samples: Array) -> Array:
        return samples.take(self.columns, axis=1) * self.scales


def map_channels(source: Source, wanted: Sequence[str], rate: float, may_lack: int = 0) -> ChannelMap:
    """Match by name, or by position if one side has no names and the counts agree."""
    if not same_rate(source.rate, rate):
        raise UserError(f"{source.name} runs at {source.rate:g} Hz, but the model needs {rate:g} Hz.")
    names = names_of(source)
    # A table may hold both `raw_C3` and `C3`.
    key_of = _spelling if {*map(_spelling, wanted)} <= {*map(_spelling, names)} else canonical
    keys = [key_of(name) for name in names]
    wanted_keys = [key_of(name) for name in wanted]
    notice = None
    source_unnamed, model_unnamed = (all(key[:1] == "#" for key in side) for side in (keys, wanted_keys))
    if source_unnamed != model_unnamed:
        side = source.name if source_unnamed else "The model"
        if len(names) != len(wanted):
            raise UserError(
                f"{side} has no channel names, and the counts differ: {len(names)} channels "
                f"in {source.name}, {len(wanted)} in the model."
            )
        keys, notice = wanted_keys, f"{side} has no channel names, so channels are matched by position."
    elif source_unnamed:
        notice = f"{source.name} has no channel names, so channels are matched by position."
    if doubled := [name for name, key in zip(wanted, wanted_keys, strict=True) if keys.count(key) > 1]:
        raise UserError(f"{source.name} has more than one channel named {listing(doubled)}.")
    keys = ["" if channel.kind == MARKED_BAD else key for key, channel in zip(keys, source.channels, strict=True)]
    absent = [name for name, key in zip(wanted, wanted_keys, strict=True) if key not in keys]
    names = [name if key else f"{name} ({MARKED_BAD})" for name, key in zip(names, keys, strict=True)]
    if len(absent) > may_lack:
        raise UserError(
            f"{source.name} has {len(wanted) - len(absent)} of the model's {len(wanted)} channels. "
            f"It lacks {listing(absent)}; it has {listing(names)}."
        )
    if absent:
        notice = f"{source.name} lacks {listing(absent)}, which will be rebuilt from the other channels."
    columns = [keys.index(key) if key in keys else 0 for key in wanted_keys]
    scales = [
        microvolts_per_unit(source.channels[column]) if key in keys else np.nan
        for column, key in zip(columns, wanted_keys, strict=True)
    ]
    return ChannelMap(np.array(columns), np.array(scales), notice)
