"""The messages of the feed. Light enough for clients: no NumPy here."""

from typing import Literal

import msgspec
from msgspec import Struct

VERSION = 1
DEFAULT_FEED = "tcp://127.0.0.1:5556"
DEFAULT_CONTROL = "tcp://127.0.0.1:5557"

AdaptMode = Literal["off", "recenter", "supervised", "self"]
DecisionState = Literal["ok", "degraded", "warming_up", "bad_signal"]
ServiceState = Literal["waiting", "idle", "calibrating", "running", "paused"]
CuePhase = Literal["ready", "fixation", "cue", "imagery", "pause", "break", "end"]


class Message(Struct, kw_only=True):
    v: int = VERSION
    seq: int = 0
    time: float = 0.0


class Decision(Message, kw_only=True):
    """One window's result. `label` and `probabilities` are None unless `state` is ok or degraded."""

    sample: int
    state: DecisionState
    label: str | None = None
    probabilities: dict[str, float] | None = None
    bad_channels: list[str] = []
    reason: str | None = None
    model: str


class Command(Message, kw_only=True):
    """One deliberate action."""

    label: str
    confidence: float


class Cue(Message, kw_only=True):
    """The start of a phase of a calibration."""

    phase: CuePhase
    label: str | None = msgspec.field(name="class")
    duration: float
    trial: int
    total: int


class AdaptationStatus(Struct):
    """Shifts are Riemannian distances from the loaded model."""

    mode: AdaptMode
    reference_shift: float
    centroid_shifts: dict[str, float]
    trials_learned: int
    reanchors: int


class RecordingStatus(Struct):
    state: Literal["on", "off", "stopped"]
    path: str | None = None
    reason: str | None = None


class Latency(Struct):
    """From the newest sample's timestamp to publishing, over recent decisions."""

    p50_ms: float
    p99_ms: float


class Verdict(Struct):
    """How a model did on held-out trials."""

    above_chance: bool
    accuracy: float
    trial_accuracy: float
    chance_bound: float
    trials: int
    text: str


class CalibrationStatus(Struct):
    state: Literal["checking", "cueing", "training", "done", "failed", "cancelled"]
    trial: int = 0
    total: int = 0
    warnings: list[str] = []
    error: str | None = None
    verdict: Verdict | None = None
    model: str | None = None
    report: str | None = None


class Status(Message, kw_only=True):
    """The service's heartbeat."""

    state: ServiceState
    reason: str | None
    stream: str | None
    markers: str | None
    participant: str
    model: str | None
    classes: list[str]
    sample: int
    adaptation: AdaptationStatus | None
    recording: RecordingStatus
    latency: Latency | None
    calibration: CalibrationStatus | None
    notices: list[str]


class Electrode(Struct):
    """`amplitude` is the RMS in µV between 1 and 40 Hz; `mains` that at 50 or 60 Hz."""

    name: str
    amplitude: float
    mains: float
    fault: str | None


class Monitor(Message, kw_only=True):
    """What a display needs. `window` and `centroids` are points in a fixed plane of the tangent space."""

    electrodes: list[Electrode]
    window: tuple[float, float] | None
    centroids: dict[str, tuple[float, float]]


TOPICS: dict[str, type[Message]] = {
    "decision": Decision,
    "command": Command,
    "status": Status,
    "cue": Cue,
    "monitor": Monitor,
}
