"""Judging a few seconds of raw signal, with no model: electrodes, rate and clocks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..geometry import Array
from ..interface.feed import Electrode
from ..interface.notices import Notice
from ..interface.notices import service as say
from ..interface.notices.decoding import NOT_EEG
from . import plausibility
from .contacts import MOST_MISSING_SHARE, RAILED_MICROVOLTS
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
_NOTABLE_LOSS = 0.015  # Amplifiers' own clocks are off by up to about one percent.
CLOCK_TOLERANCE_SECONDS = 2.0
DEAD = ("missing", "flat", "railed")


@dataclass(frozen=True)
class SignalCheck:
    """An error among the `notices` makes a calibration pointless."""

    electrodes: list[Electrode]
    not_eeg: list[str]
    measured_rate: float
    notices: list[Notice]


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
    extreme = np.array([still_fault(peak, RAILED_MICROVOLTS) for peak in np.abs(samples).max(axis=0)])
    tests = {
        "missing": missing.mean(axis=0) > MOST_MISSING_SHARE,
        "railed": (at_extreme > 0.1) & (extreme == "railed"),
        "flat": stepping | (odd == "flat"),
        "noisy": odd == "noisy",
        "bridged": _bridged(eeg),
        "mains": mains > _MAINS_MULTIPLE * amplitude,
    }
    alive = ~np.any([tests[fault] for fault in DEAD], axis=0)
    if alive.any() and len(samples) >= round(plausibility.SECONDS * source.rate):
        # Noise on every electrode makes none of them stand out.
        tests["noisy"] |= plausibility.is_noise(centred[:, alive], source.rate)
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
    notices: list[Notice | None] = []
    stamped_rate = _stamped_rate(times) or arrival_rate
    # Arrival is bursty, so it gets twice the tolerance. It may be fast: a file can be played at speed.
    measured = arrival_rate if arrival_rate < (1 - 2 * _RATE_TOLERANCE) * source.rate else stamped_rate
    if abs(measured / source.rate - 1) > _RATE_TOLERANCE:
        notices.append(say.WRONG_RATE(measured=round(measured), declared=source.rate))
    else:
        notices.append(loss_notice(1 - stamped_rate / source.rate))
    if problem := electrode_problem(electrodes, (*DEAD, "noisy")):
        notices.append(problem)
    elif any(each.fault for each in electrodes):
        notices.append(say.FAULTY_ELECTRODES(faults=faults_of(electrodes)))
    if humming := [f"{each.name} {each.mains:g} µV" for each in electrodes if each.hums and not each.fault]:
        notices.append(say.MAINS_HUM(electrodes=listing(humming)))
    usual = float(np.median([each.amplitude for each in electrodes])) if electrodes else 0.0
    if usual and not _PLAUSIBLE_MICROVOLTS[0] < usual < _PLAUSIBLE_MICROVOLTS[1]:
        notices.append(say.IMPLAUSIBLE_SIZE(size=usual))
    notices.append(clock_notice(age))
    if burst := _burst_seconds(times, source.rate):
        notices.append(say.STAMPED_IN_BURSTS(ms=round(1000 * burst)))
    return SignalCheck(electrodes, not_eeg, measured, list(filter(None, notices)))


def electrode_problem(electrodes: Sequence[Electrode], unusable: Collection[str] = DEAD) -> Notice | None:
    """Why nothing can be learned from these electrodes, if that is so."""
    if {each.fault for each in electrodes} - set(DEAD) == {"noisy"}:
        return NOT_EEG()
    working = sum(each.fault not in unusable for each in electrodes)
    if working < max(2, 2 * len(electrodes) / 3):
        return say.TOO_FEW_ELECTRODES(working=working, all=len(electrodes), faults=faults_of(electrodes))
    return None


def faults_of(electrodes: Sequence[Electrode]) -> str:
    return listing(f"{each.name} {each.fault}" for each in electrodes if each.fault)


def clock_notice(age: float) -> Notice | None:
    return say.EEG_CLOCK(seconds=float(f"{abs(age):.2g}")) if abs(age) > CLOCK_TOLERANCE_SECONDS else None


def _burst_seconds(times: Array, rate: float) -> float | None:
    """The usual time between bursts, if the timestamps jump again and again and make up for it in between."""
    steps = np.diff(times[np.isfinite(times)])
    jumps = steps[steps > 1 / rate + _BURST_SECONDS]
    squeezed = (1 / rate - steps[steps < 0.5 / rate]).sum()  # Lost samples make jumps too, but squeeze nothing.
    return float(np.median(jumps)) if len(jumps) >= _LEAST_BURSTS and squeezed > jumps.sum() / 3 else None


def lost_seconds(times: Array, rate: float) -> float:
    """How much EEG is missing between the first and the last of the newest three seconds.

    Each of the two seconds is placed by its earliest timestamp, so bursts and jitter do not look like a loss.
    """
    second = max(1, round(rate))
    leads = (times - np.arange(len(times)) / rate)[-3 * second :]
    return float(leads[-second:].min() - leads[:second].min()) if np.isfinite(leads).all() else 0.0


def loss_notice(lost_share: float) -> Notice | None:
    return say.SAMPLES_LOST(percent=float(f"{100 * lost_share:.1g}")) if lost_share >= _NOTABLE_LOSS else None


def _stamped_rate(times: Array) -> float | None:
    """The slope of a line through the timestamps, which bursts and jitter do not bend."""
    known = np.isfinite(times)
    if known.sum() < 2:
        return None
    period = np.polyfit(np.flatnonzero(known), times[known] - times[known][0], 1)[0]
    return float(1 / period) if period > 1e-9 else None
