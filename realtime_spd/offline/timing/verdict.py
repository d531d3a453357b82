"""What a measurement of timing means for each paradigm, and what may have caused it."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from ...engine.paradigm import Paradigm
from ...engine.registry import paradigms
from ...signal.eeg.flashes import LIGHT, after_prefix
from ...signal.eeg.stream import Marker
from .measurement import Timing

_SHORTEST_DELAY, _LONGEST_DELAY, _NOTABLE_DRIFT = -0.005, 0.15, 0.02
_NOTABLE_DROPPED_SHARE, _NOTABLE_JITTER = 0.02, 0.004
_FEWEST_PLANNED_FRAMES, _PLANNED_SHARE, _PLANNED_SECONDS = 200, 0.98, 5e-5
_STAMP_FLIPS = "Stamp each marker with the time at which its frame was really shown."


class Verdict(msgspec.Struct):
    title: str
    grade: Literal["good", "doubtful", "poor"]
    text: str


class Result(msgspec.Struct):
    """`dropped_frames` counts the `flashes` that came `late` or were `missing`. `verdicts` are by paradigm."""

    channel: str
    watched: str
    flashes: int
    delay_ms: float
    jitter_ms: float
    dropped_frames: int
    late: int
    missing: int
    summary: str
    verdicts: dict[str, Verdict]
    causes: list[str]


def result_of(timing: Timing) -> Result:
    delay, jitter = round(1000 * timing.delay, 1), round(1000 * timing.jitter, 1)
    flashes, late, missing = len(timing.marked), int(timing.late.sum()), timing.missing
    summary = (
        f"The light on {timing.channel} follows {timing.watched} with a delay of {delay} ms and a jitter of "
        f"{jitter} ms (SD). Dropped frames: of {flashes} flashes, {late} came a frame or more late, and {missing} "
        "did not show."
    )
    verdicts = {name: _verdict(paradigm, timing) for name, paradigm in paradigms().items()}
    figures = (flashes, delay, jitter, late + missing, late, missing)
    return Result(timing.channel, timing.watched, *figures, summary, verdicts, _causes(timing))


def _verdict(paradigm: Paradigm, timing: Timing) -> Verdict:
    excesses = {}
    if limit := paradigm.tolerated_jitter:
        excesses[f"The jitter should be under {1000 * limit:g} ms."] = timing.jitter / limit
    if limit := paradigm.tolerated_late_share:
        excesses[f"Under {limit:.0%} of the frames should be dropped."] = timing.dropped_share / limit
    if not excesses:
        return Verdict(paradigm.title, "good", "It needs no exact timing.")
    if (worst := max(excesses.values())) <= 1:
        return Verdict(paradigm.title, "good", "The timing is good enough.")
    needs = " ".join(text for text, excess in excesses.items() if excess > 1)
    if worst <= 2:
        return Verdict(paradigm.title, "doubtful", f"It may be slower. {needs}")
    return Verdict(paradigm.title, "poor", f"Expect it to be slow, or to fail. {needs}")


def _causes(timing: Timing) -> list[str]:
    causes = []
    if timing.piles_up:
        causes.append(
            "The markers carry the frames' planned times, and frames come late. Each late frame delays all that "
            f"follow it, so the light falls ever further behind the markers. {_STAMP_FLIPS}"
        )
    elif timing.dropped_share > _NOTABLE_DROPPED_SHARE:
        causes.append(
            "Frames come later than their markers say, because the markers carry planned times or the machine is "
            "busy. Close other programs, plug a laptop in, and use full screen on a single monitor."
        )
    elif timing.jitter > _NOTABLE_JITTER:
        causes.append(
            "The delay varies by less than a frame. Switch off variable refresh and the monitor's picture processing, "
            "stamp markers at the flip, and check the amplifier's timestamps."
        )
    if timing.drift > _NOTABLE_DRIFT:
        causes.append(f"The delay wanders by {1000 * timing.drift:.0f} ms, as when the amplifier's clock drifts.")
    if timing.delay < _SHORTEST_DELAY:
        causes.append("The light seems to come before its marker, so markers are stamped late or samples early.")
    elif timing.delay > _LONGEST_DELAY and not timing.piles_up:
        causes.append("The delay is long, as with a television or a radio link. Calibrate on this very equipment.")
    return causes


def planned_times_warning(markers: Sequence[Marker]) -> str | None:
    """A likely cause of a poor c-VEP score, where there is no photodiode: no real screen keeps time this exactly."""
    gaps = np.diff([marker.time for marker in markers if after_prefix(marker.text, LIGHT)])
    if (
        len(gaps) < _FEWEST_PLANNED_FRAMES
        or np.mean(np.abs(gaps - np.median(gaps)) < _PLANNED_SECONDS) < _PLANNED_SHARE
    ):
        return None
    return (
        "The light: markers are perfectly regular, so they may carry the frames' planned times. If frames come late, "
        f"the codes then fall behind their markers. {_STAMP_FLIPS} `realtime-spd timing` can check this."
    )
