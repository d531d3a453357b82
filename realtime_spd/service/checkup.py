"""Listening to an amplifier for a few seconds, and judging what came."""

import time
from dataclasses import dataclass

from ..data.errors import UserError, listing
from ..io.lsl.library import clock
from ..offline.dataset import describe_markers
from ..signal.inspection import SignalCheck
from .acquisition import PULL_SECONDS, Acquisition


@dataclass(frozen=True)
class Checkup:
    signal: SignalCheck
    facts: list[str]


def run_checkup(stream: str | None, markers: str | None, seconds: float, patience: float) -> Checkup:
    """Markers are counted for `seconds`; the signal is judged on the last five of them."""
    acquisition = Acquisition(stream, markers)
    try:
        _listen(acquisition, seconds, patience)
    finally:
        acquisition.supervisor.stop()
        acquisition.supervisor.join()
    if acquisition.eeg is None or not acquisition.flowing:
        remedy = (
            "" if "--stream" in str(acquisition.problem) else " Check that the amplifier's LSL program is streaming."
        )
        raise UserError(f"{acquisition.problem}{remedy}")
    signal, source = acquisition.check(), acquisition.eeg.source
    facts = [f"Rate of {source.name}: {signal.measured_rate:.1f} Hz measured, {source.rate:g} Hz declared."]
    if signal.not_eeg:
        facts.append(f"Not EEG, so left out: {listing(signal.not_eeg, 30)}.")
    if problem := acquisition.supervisor.marker_problem:
        signal.warnings.append(problem)
    elif acquisition.markers is None:
        facts.append("Markers: no stream. `calibrate` needs none, as it gives its own cues.")
    elif acquisition.marker_skew is None:
        facts.append(
            f"Markers: none came from {acquisition.markers.listing.name} in {seconds:g} s. Its clock is unchecked."
        )
    else:
        problem = acquisition.clock_problem()
        same_clock = "" if problem else ", on the EEG's clock"
        seen = describe_markers(acquisition.markers_seen)
        facts.append(f"Markers from {acquisition.markers.listing.name}{same_clock}: {seen}.")
        signal.problems.extend(filter(None, [problem]))
    return Checkup(signal, facts)


def _listen(acquisition: Acquisition, seconds: float, patience: float) -> None:
    deadline, started = clock() + patience, False
    while clock() < deadline:
        acquisition.take_new_markers()
        acquisition.take_new_eeg(replace=False)
        acquisition.pull_markers()
        if acquisition.eeg is None:
            time.sleep(PULL_SECONDS)
        elif acquisition.pull(max(1, round(acquisition.eeg.source.rate * PULL_SECONDS / 2))) and not started:
            deadline, started = clock() + seconds, True
