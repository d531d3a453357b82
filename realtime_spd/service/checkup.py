"""Listening to an amplifier for a few seconds, and judging what came."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..engine.registry import montage_advice, paradigms
from ..errors import UserError, listing
from ..interface.notices.service import MARKERS_NOT_TAKEN, NO_PARADIGM
from ..interface.settings import Settings
from ..io.lsl.supervisor import StreamSupervisor
from ..signal.eeg.caps import sites_of
from ..signal.eeg.channels import canonical, eeg_names, select_channels
from ..signal.eeg.positions import positions_of
from ..signal.eeg.trials import describe_markers
from ..signal.inspection import SignalCheck
from .acquisition import PULL_SECONDS, Acquisition
from .dependencies import Clock
from .marker_streams import MarkerStream

_PATIENCE_SECONDS = 4.0


@dataclass(frozen=True)
class Checkup:
    """`serves` has the paradigms that these electrodes are fit for, unless that is all of them."""

    signal: SignalCheck
    facts: list[str]
    serves: list[str] | None


def run_checkup(
    streams: StreamSupervisor, clock: Clock, sleep: Callable[[float], None], settings: Settings, seconds: float
) -> Checkup:
    """Markers are counted for `seconds`; the signal is judged on the last five of them."""
    acquisition = Acquisition(streams, clock, settings)
    _listen(acquisition, clock, sleep, seconds)
    if acquisition.eeg is None or not acquisition.flowing:
        remedy = "" if streams.sees_eeg else " Check that the amplifier's LSL program is streaming."
        raise UserError(f"{acquisition.problem}{remedy}")
    source = acquisition.eeg.source
    used = eeg_names(source)
    if settings.channels != "auto":
        used = select_channels(source.name, used, settings.channels, {})
    signal = acquisition.check(used)
    facts = [f"Rate of {source.name}: {signal.measured_rate:.1f} Hz measured, {source.rate:g} Hz declared."]
    if signal.not_eeg:
        facts.append(f"Not EEG, so left out: {listing(signal.not_eeg, 30)}.")
    markers = acquisition.markers
    signal.notices.extend(each for each in markers.notices() if each and each.code != MARKERS_NOT_TAKEN.code)
    facts += [_marker_fact(stream, seconds) for stream in markers.in_use]
    if not markers.in_use and not settings.markers:
        facts.append("Markers: no stream. `calibrate` needs none, as it gives its own cues.")
    facts += advice_on(used)
    serves = [each.title for each in paradigms().values() if not each.montage_warning(used)]
    if not serves:
        signal.notices.append(NO_PARADIGM())
    return Checkup(signal, facts, None if len(serves) == len(paradigms()) else serves)


def advice_on(channels: Sequence[str]) -> list[str]:
    """A paradigm can work with fewer sites than its guide asks for, so those that it lacks are named too."""
    if not (advice := montage_advice(channels)):
        return ["The channels' names do not say where they are. For advice, give --names."]
    present = set(sites_of([canonical(name) for name in channels]))
    for paradigm in (each for each in paradigms().values() if not each.montage_warning(channels)):
        asked = positions_of(re.findall(r"\w+", paradigm.site_remedy))
        if lacking := [name for name in asked if canonical(name) not in present]:
            advice.append(f"{paradigm.title} would do better with {listing(lacking)} too.")
    return advice


def _marker_fact(stream: MarkerStream, seconds: float) -> str:
    if stream.skew is None:
        return f"Markers: none came from {stream.name} in {seconds:g} s. Its clock is unchecked."
    clock = "another clock" if stream.clock_problem else "the EEG's clock"
    return f"Markers from {stream.name}, on {clock}: {describe_markers(stream.seen)}."


def _listen(acquisition: Acquisition, clock: Clock, sleep: Callable[[float], None], seconds: float) -> None:
    deadline, started = clock() + _PATIENCE_SECONDS, False
    while clock() < deadline:
        acquisition.take_new_eeg()
        if acquisition.eeg is None:
            sleep(PULL_SECONDS)
        elif acquisition.pull(max(1, round(acquisition.eeg.source.rate * PULL_SECONDS / 2))) and not started:
            deadline, started = clock() + seconds, True
        acquisition.markers.pull(acquisition.signal_clock.usual_age, lambda text: False, task="none")
