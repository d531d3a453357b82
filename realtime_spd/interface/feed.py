"""The messages of the feed. Light enough for clients: no NumPy here."""

from typing import Literal

import msgspec
from msgspec import Struct

from .notices import Notice

VERSION = 1
DEFAULT_FEED = "tcp://127.0.0.1:5556"
DEFAULT_CONTROL = "tcp://127.0.0.1:5557"

AdaptMode = Literal["off", "recenter", "supervised", "self"]
DecisionState = Literal["ok", "degraded", "warming_up", "bad_signal"]
ServiceState = Literal["waiting", "idle", "calibrating", "running", "paused"]
Hold = Literal["signal", "screen", "resume"]
CuePhase = Literal["ready", "fixation", "cue", "imagery", "pause", "break", "end"]


class Message(Struct, kw_only=True):
    v: int = VERSION
    seq: int = 0
    time: float = 0.0


class Decision(Message, kw_only=True):
    """One window's result. `label` and `probabilities` are None unless `state` is ok or degraded.

    `axis` is for continuous control in imagery. It is smoothed, runs from -1 (left) to 1 (right), and is 0 at rest.

    >>> Decision(sample=500, state="ok", label="left", probabilities={"left": 0.8, "right": 0.2}, model="3f9a1c").label
    'left'
    """

    sample: int
    state: DecisionState
    label: str | None = None
    probabilities: dict[str, float] | None = None
    bad_channels: list[str] = []
    reason: str | None = None
    model: str
    axis: float | None = None


class Command(Message, kw_only=True):
    """One deliberate action. `player` is the name that the service was started with, if any.

    >>> msgspec.json.decode(b'{"label": "left", "confidence": 0.9}', type=Command).label
    'left'
    """

    label: str
    confidence: float
    player: str | None = None


class Cue(Message, kw_only=True):
    """The start of a phase of a calibration. `instruction` says in words what to do."""

    phase: CuePhase
    label: str | None = msgspec.field(name="class")
    duration: float
    trial: int
    total: int
    instruction: str | None = None
    feedback: bool = False


class Score(Message, kw_only=True):
    """How a feedback trial went, before it taught anything, and its block so far.

    `accuracy` is the share of its windows that were right; `hit` says that the trial as a whole was.
    """

    trial: int
    total: int
    label: str = msgspec.field(name="class")
    hit: bool
    accuracy: float
    block: int
    block_trials: int
    block_hits: int
    block_done: bool


class AdaptationStatus(Struct):
    """Shifts are Riemannian distances from the loaded model. The service counts `trials_learned` over all visits.

    `lag_ms` is how much later than in the calibration the EEG follows a stimulus marker. `score` and `frozen_score`
    run from 0 to 1, for the learning model and for the model as it was loaded, on the same recent signal.
    `fallbacks` counts the times that learning made things worse and was undone.
    """

    mode: AdaptMode
    reference_shift: float
    centroid_shifts: dict[str, float]
    trials_learned: int
    reanchors: int
    lag_ms: float | None = None
    score: float | None = None
    frozen_score: float | None = None
    fallbacks: int = 0


class LearningPoint(Struct):
    """The state of learning at one `time`, on the clock of the service that noted it. `centroids` is always empty."""

    time: float
    model: str
    adaptation: AdaptationStatus
    centroids: dict[str, tuple[float, float]] = {}


class SignalStatus(Struct):
    """How the EEG of the last seconds looks, whether or not it is being decoded."""

    state: DecisionState
    reason: str | None = None
    bad_channels: list[str] = []


class RecordingStatus(Struct):
    state: Literal["on", "off", "stopped"]
    path: str | None = None
    reason: str | None = None


class Latency(Struct):
    """From the newest sample's timestamp to publishing, over recent decisions."""

    p50_ms: float
    p99_ms: float


class Verdict(Struct):
    """How a model did on held-out trials. Unless `trusted`, something other than the task may explain the score."""

    above_chance: bool
    accuracy: float
    trial_accuracy: float
    chance_bound: float
    trials: int
    text: str
    trusted: bool = True


class ModelStatus(Struct):
    """A model by its name in the participant's folder. `created` is in ISO 8601."""

    name: str | None
    created: str | None = None
    verdict: Verdict | None = None
    has_report: bool = False


class Stimulus(Struct):
    """What a screen must show. `kind` says which of the other fields apply.

    With `flicker`, the `targets` flicker at their frequencies in Hz. With `flashes`, the rows and columns of the `grid`
    flash, and a selection ends after `limit` flashes at the latest. With `codes`, each item of the `grid` flickers by
    its own code, and a selection ends after `seconds` at the latest.
    """

    targets: dict[str, float] = {}
    grid: list[list[str]] = []
    flash: float = 0.0
    gap: float = 0.0
    limit: int = 0
    kind: str = ""
    seconds: float = 0.0


class DisplayStatus(Struct):
    """What the participant's screen last said about itself."""

    refresh_hz: float
    dropped_share: float
    stimulating: bool


class Unfinished(Struct):
    """A calibration that a crash cut short."""

    participant: str
    recording: str
    trials: int
    total: int


class PlayerStatus(Struct):
    """The simulated player: what it intends among `labels`, and which of `known_faults` are on.

    Until it is steered, it tries the labels of its `plan` in turn.
    """

    intent: str
    labels: list[str]
    skill: float
    faults: list[str]
    known_faults: list[str]
    plan: list[str] = []


class Block(Struct):
    """The feedback trials between two breaks, with one entry of `hits` for each trial so far."""

    block: int
    hits: list[bool]
    done: bool


class CalibrationStatus(Struct):
    """The latest calibration. `name` is that of the model which it makes.

    `awaits_start` is true until a `start` request, and `waits_for` says why the cues are held, if they are.
    `held_back` means that the model was saved but not put to use. `awaits_choice` is then true until a `keep` or
    `load` request. `cued` has the items to select, from the first to the current one. `score` and `blocks` are the
    feedback so far, and are emptied when another model is loaded.
    """

    state: Literal["checking", "cueing", "training", "done", "failed", "cancelled"]
    trial: int = 0
    total: int = 0
    warnings: list[str] = []
    error: str | None = None
    verdict: Verdict | None = None
    model: str | None = None
    report: str | None = None
    awaits_start: bool = False
    held_back: bool = False
    name: str | None = None
    waits_for: Hold | None = None
    awaits_choice: bool = False
    cued: list[str] = []
    score: Score | None = None
    blocks: list[Block] = []


class Status(Message, kw_only=True):
    """The service's heartbeat. `alerts` are the notices as data, worst first, and `notices` their sentences.

    `visit` is an id that changes when the service starts and when the participant changes. `named` is false while no
    one has said who is in the chair. `asks_same_person` is true until a `person` request answers that question.
    `private` says that the communicator has been used in this visit, or is about to be.
    """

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
    paused: bool = False
    paradigm: str | None = None
    stimulus: Stimulus | None = None
    in_use: ModelStatus | None = None
    display: DisplayStatus | None = None
    unfinished: Unfinished | None = None
    other_amplifier: str | None = None
    player: PlayerStatus | None = None
    player_name: str | None = None
    signal: SignalStatus | None = None
    alerts: list[Notice] = []
    visit: str | None = None
    named: bool = False
    asks_same_person: bool = False
    private: bool = False


class Electrode(Struct):
    """`amplitude` is the RMS in µV between 1 and 40 Hz; `mains` that at 50 or 60 Hz.

    It `hums` if the mains are stronger than the EEG, which comes well before the fault `mains`.
    """

    name: str
    amplitude: float
    mains: float
    fault: str | None
    hums: bool = False


class Monitor(Message, kw_only=True):
    """What a display needs. `window` and `centroids` are always empty."""

    electrodes: list[Electrode]
    window: tuple[float, float] | None = None
    centroids: dict[str, tuple[float, float]] = {}


TOPICS: dict[str, type[Message]] = {
    "decision": Decision,
    "command": Command,
    "status": Status,
    "cue": Cue,
    "monitor": Monitor,
    "score": Score,
}
