"""Judging a few seconds of raw signal, with no model: electrodes, rate and clocks."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..geometry import Array
from ..interface.feed import Electrode
from .contacts import ContactConstants
from .eeg.channels import eeg_names, microvolts_per_unit, names_of, steps_like_a_counter
from .eeg.stream import Source
from .faults import LARGEST_SAMPLE, power_faults, still_fault

_EEG_BAND = (1.0, 40.0)
_PLAUSIBLE_MICROVOLTS = (0.5, 1000.0)
_MAINS_MULTIPLE = 5.0
_HARMLESS_MAINS_MICROVOLTS = 20.0
_BURST_SECONDS = 0.015
_LEAST_BURSTS = 4
_BRIDGED_SHARE = 1e-3
_RATE_TOLERANCE = 0.1
_NOTABLE_LOSS = 0.025  # Amplifiers' own clocks are off by up to about one percent.
CLOCK_TOLERANCE_SECONDS = 2.0
CLOCK_REMEDY = (
    "Make every program stamp with LSL's local_clock(). For a Muse, run `muselsl stream --lsltime`, "
    "or choose the timestamp format LSL Local Clock in BlueMuse."
)


@dataclass(frozen=True)
class SignalCheck:
    """`problems` make a calibration pointless; `warnings` deserve attention; `notes` need no action."""

    electrodes: list[Electrode]
    not_eeg: list[str]
    measured_rate: float
    problems: list[str]
    warnings: list[str]
    notes: list[str]


def centred_electrodes(source: Source, raw: Array, wanted: Collection[str]) -> tuple[list[str], Array, Array, Array]:
    """The names, the samples in µV less their mean, where they are missing (and so zero), and the samples in µV."""
    names, wanted = names_of(source), set(wanted)
    picks = [index for index, name in enumerate(names) if name in wanted]
    samples = raw[:, picks] * np.array([microvolts_per_unit(source.channels[index]) for index in picks])
    missing = ~(np.abs(samples) < LARGEST_SAMPLE)
    samples[missing] = 0.0
    level = samples.sum(axis=0) / np.maximum(1, (~missing).sum(axis=0))
    return [names[index] for index in picks], np.where(missing, 0.0, samples - level), missing, samples


def inspect_electrodes(source: Source, raw: Array, used: Collection[str] | None = None) -> list[Electrode]:
    """The channels in `used`, or else all that are declared as EEG."""
    names, centred, missing, samples = centred_electrodes(source, raw, eeg_names(source) if used is None else used)
    if not names:
        return []
    taper = np.hanning(len(samples) + 2)[1:-1]
    spectrum = np.fft.rfft(centred * taper[:, None], axis=0) * np.sqrt(2 / (len(taper) * (taper**2).sum()))
    frequencies = np.fft.rfftfreq(len(samples), 1 / source.rate)

    def within(low: float, high: float) -> Array:
        return spectrum[(frequencies >= low) & (frequencies <= high)]

    eeg = within(*_EEG_BAND)
    amplitude = np.linalg.norm(eeg, axis=0)
    mains = np.max([np.linalg.norm(within(hertz - 1.5, hertz + 1.5), axis=0) for hertz in (50, 60)], axis=0)
    at_extreme = ((samples == samples.max(axis=0)) | (samples == samples.min(axis=0))).mean(axis=0)
    stepping = steps_like_a_counter(samples)
    by_power = power_faults((amplitude**2).tolist(), np.flatnonzero(stepping).tolist())
    odd = np.array([by_power.get(index, "") for index in range(len(names))])
    contacts = ContactConstants()
    extreme = np.array([still_fault(peak, contacts.railed_microvolts) for peak in np.abs(samples).max(axis=0)])
    tests = {
        "missing": missing.mean(axis=0) > contacts.most_missing_share,
        "railed": (at_extreme > 0.1) & (extreme == "railed"),
        "flat": stepping | (odd == "flat"),
        "noisy": odd == "noisy",
        "bridged": _bridged(eeg),
        "mains": mains > _MAINS_MULTIPLE * amplitude,
    }
    faults = [next((fault for fault, hits in tests.items() if hits[index]), None) for index in range(len(names))]
    return [
        Electrode(
            name, float(f"{size:.3g}"), float(f"{hum:.3g}"), fault, bool(hum > max(size, _HARMLESS_MAINS_MICROVOLTS))
        )
        for name, size, hum, fault in zip(names, amplitude, mains, faults, strict=True)
    ]


def _bridged(spectrum: Array) -> Array:
    """Gel between two electrodes leaves almost nothing of their difference."""
    products = (spectrum.conj().T @ spectrum).real
    power = products.diagonal()
    difference = power[:, None] + power - 2 * products
    np.fill_diagonal(difference, np.inf)
    return difference.min(axis=1) < _BRIDGED_SHARE * power


def check_signal(
    source: Source, raw: Array, times: Array, arrival_rate: float, age: float, used: Collection[str] | None = None
) -> SignalCheck:
    """`arrival_rate` is in samples per second of this machine's clock; `age` is how old new samples look."""
    electrodes = inspect_electrodes(source, raw, used)
    eeg = set(eeg_names(source))
    not_eeg = [name for name in names_of(source) if name not in eeg]
    problems, warnings = [], []
    stamped_rate = _stamped_rate(times) or arrival_rate
    # Arrival is bursty, so it gets twice the tolerance. It may be fast: a file can be played at speed.
    measured = arrival_rate if arrival_rate < (1 - 2 * _RATE_TOLERANCE) * source.rate else stamped_rate
    if abs(measured / source.rate - 1) > _RATE_TOLERANCE:
        problems.append(
            f"{measured:.0f} samples a second arrive, but the stream declares {source.rate:g} Hz. "
            "Check the wireless link and the driver's rate."
        )
    elif loss := loss_warning(1 - stamped_rate / source.rate):
        warnings.append(loss)
    faulty = [f"{each.name} {each.fault}" for each in electrodes if each.fault]
    dead = [each for each in electrodes if each.fault not in (None, "mains", "bridged")]
    if too_few_work(len(electrodes), len(dead)):
        problems.append(
            f"Only {len(electrodes) - len(dead)} of {len(electrodes)} EEG channels work: {listing(faulty)}."
            + ("" if any(each.name for each in source.channels) else " If some are not EEG, say so with --names.")
        )
    elif faulty:
        warnings.append(f"Check these electrodes: {listing(faulty)}.")
    if humming := [f"{each.name} {each.mains:g} µV" for each in electrodes if each.hums and not each.fault]:
        warnings.append(
            f"The mains hum is stronger than the EEG at {listing(humming)}. Improve the contact of these electrodes "
            "and of the reference and ground, run the computer on its battery, and move away from power cables."
        )
    usual = float(np.median([each.amplitude for each in electrodes])) if electrodes else 0.0
    if usual and not _PLAUSIBLE_MICROVOLTS[0] < usual < _PLAUSIBLE_MICROVOLTS[1]:
        warnings.append(
            f"The usual amplitude is {usual:.3g}, which is not EEG in µV. "
            "The stream's unit may be wrong; correct it with --unit."
        )
    if abs(age) > CLOCK_TOLERANCE_SECONDS:
        warnings.append(f"The EEG's timestamps are {abs(age):,.0f} s off this machine's LSL clock. {CLOCK_REMEDY}")
    notes = []
    if burst := _burst_seconds(times, source.rate):
        notes.append(
            f"The samples are stamped on arrival, in bursts of about {1000 * burst:.0f} ms. The decoder gives them "
            "even times from their count, but cannot know their delay. For P300 and c-VEP, read the amplifier with "
            "--board or a driver that stamps each sample, or choose the smallest chunk size or latency in its driver."
        )
    return SignalCheck(electrodes, not_eeg, measured, problems, warnings, notes)


def _burst_seconds(times: Array, rate: float) -> float | None:
    """The usual time between bursts, if the timestamps jump again and again and make up for it in between."""
    steps = np.diff(times[np.isfinite(times)])
    jumps = steps[steps > 1 / rate + _BURST_SECONDS]
    squeezed = (1 / rate - steps[steps < 0.5 / rate]).sum()  # Lost samples make jumps too, but squeeze nothing.
    return float(np.median(jumps)) if len(jumps) >= _LEAST_BURSTS and squeezed > jumps.sum() / 3 else None


def too_few_work(electrodes: int, dead: int) -> bool:
    return electrodes - dead < max(2, 2 * electrodes / 3)


def lost_seconds(times: Array, rate: float) -> float:
    """How much EEG is missing between the first and the last of the newest three seconds.

    Each of the two seconds is placed by its earliest timestamp, so bursts and jitter do not look like a loss.
    """
    second = max(1, round(rate))
    leads = (times - np.arange(len(times)) / rate)[-3 * second :]
    return float(leads[-second:].min() - leads[:second].min()) if np.isfinite(leads).all() else 0.0


def loss_warning(lost_share: float) -> str | None:
    if lost_share < _NOTABLE_LOSS:
        return None
    percent = float(f"{100 * lost_share:.1g}")
    return f"About {percent:g}% of the samples are being lost. Move the wireless receiver closer."


def _stamped_rate(times: Array) -> float | None:
    """The slope of a line through the timestamps, which bursts and jitter do not bend."""
    known = np.isfinite(times)
    if known.sum() < 2:
        return None
    period = np.polyfit(np.flatnonzero(known), times[known] - times[known][0], 1)[0]
    return float(1 / period) if period > 1e-9 else None
