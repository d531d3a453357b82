"""Every setting, with its default and its range. docs/settings.md explains them."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from .. import limits
from ..errors import UserError, listing
from .feed import DEFAULT_CONTROL, DEFAULT_FEED, AdaptMode

DecoderName = Literal["tslda", "mdrm", "fgmdrm", "rjdrdl", "custom"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=1000)]
MarkerTable = dict[str, str | int | list[str | int]]

REST = "rest"
LIVE_TABLES = ("quality", "adaptation", "commands", "selection")  # These may change after training.
_REPLACED_WHOLE = ("classes", "markers", "targets")
_PROTOCOL_SETTINGS = ("trials", "rounds", "fixation", "free_rest", "break_every", "break_length", "pause_jitter")
# Settings whose names would suit a target too.
_EVERYDAY_WORDS = {
    "start",
    "end",
    "mode",
    "record",
    "control",
    "player",
    "keys",
    "grid",
    "flash",
    "gate",
    "hop",
    "band",
}


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a TOML file."""


class SignalSettings(Table, frozen=True):
    band: tuple[Positive, Positive] = (8.0, 30.0)
    filter_order: Annotated[int, Meta(ge=1, le=8)] = 4
    window: Annotated[float, Meta(ge=0.1, le=limits.WINDOW_SECONDS)] = 2.0
    hop: Annotated[float, Meta(ge=0.002, le=limits.WINDOW_SECONDS)] = 0.05
    shrinkage: Annotated[float, Meta(ge=1e-6, le=0.5)] = 0.01
    bank: Annotated[tuple[tuple[Positive, Positive], ...], Meta(max_length=limits.BANDS)] | None = None
    bank_order: Annotated[int, Meta(ge=1, le=8)] = 4

    def __post_init__(self) -> None:
        if self.band[0] >= self.band[1]:
            raise UserError("band must be [low, high] in Hz, with low under high")
        if any(low >= high for low, high in self.bank or ()):
            raise UserError("bank must be a list of [low, high] in Hz, each with low under high")
        if self.hop > self.window:
            raise UserError("hop must not be longer than window")
        limits.require_at_most(self.window / self.hop, limits.HOPS_PER_WINDOW, "Hops in a window")


class TrainingSettings(Table, frozen=True):
    start: NonNegative = 0.5
    end: Annotated[float, Meta(gt=0, le=600)] = 4.0
    end_markers: tuple[str, ...] = ("pause", "break", "end", "rest", "T0", "Trial Ends")


class QualitySettings(Table, frozen=True):
    gate: Positive = 1.5
    noisy_ratio: Annotated[float, Meta(ge=2, le=1e9)] = 20.0
    max_bad_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.34
    gap: Positive = 0.25
    reanchor_after: Positive = 10.0


class AdaptationSettings(Table, frozen=True):
    mode: AdaptMode = "self"
    half_life: Positive = 90.0
    prior: Positive = 8.0
    centroid_half_life: Positive = 80.0
    self_confidence: Share = 0.8
    self_anchor: Share = 0.5


class CommandSettings(Table, frozen=True):
    smoothing: NonNegative = 0.25
    threshold: Share | None = None
    dwell: NonNegative = 0.5
    hysteresis: Share = 0.2
    refractory: NonNegative = 1.0
    false_per_minute: Annotated[float, Meta(gt=0, le=60)] = 1.5

    def __post_init__(self) -> None:
        if self.hysteresis >= (self.threshold if self.threshold is not None else 1):
            raise UserError("hysteresis must be under threshold")


class SelectionSettings(Table, frozen=True):
    """How items flash, and when one is chosen."""

    grid: tuple[tuple[str, ...], ...] = tuple(map(tuple, ("ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "5678_<")))
    flash: Annotated[float, Meta(ge=0.02, le=2)] = 0.1
    gap: Annotated[float, Meta(ge=0.02, le=5)] = 0.075
    confidence: Annotated[float, Meta(ge=0.5, lt=1)] = 0.99
    limit: Annotated[int, Meta(ge=2, le=10_000)] = 180
    least_confidence: Annotated[float, Meta(gt=0, lt=1)] | None = None
    seconds: Annotated[float, Meta(ge=0.5, le=60)] = 6.0

    def __post_init__(self) -> None:
        items = [item for row in self.grid for item in row]
        limits.require_at_most(len(items), limits.ITEMS, "Items in the grid")
        if len(items) < 2 or len(set(items)) < len(items) or not all(self.grid):
            raise UserError("grid needs two or more items, each once, and no empty row")
        if bad := [i for i in items if "," in i or i != i.strip() or not 0 < len(i) <= limits.NAME_CHARACTERS]:
            raise UserError(
                f"the item {listing(map(repr, bad))} must have 1 to {limits.NAME_CHARACTERS} characters, "
                "no comma, and no space at either end"
            )


class RJDRDLSettings(Table, frozen=True):
    """The arguments of `RJDRDL`."""

    dimension: Count = 12
    atoms_per_class: Count = 2
    cross_weight: NonNegative = 0.01
    code_graph_weight: NonNegative = 0.01
    projection_graph_weight: NonNegative = 30.0
    sparsity_weight: NonNegative = 0.01
    ridge_weight: NonNegative = 0.01
    atom_weight: Positive = 0.1
    mean_code_weight: NonNegative = 1.0
    within_neighbours: Count = 15
    between_neighbours: Count = 10
    rule: Literal["joint", "per_class"] = "per_class"
    alternations: Count = 5
    coding_iterations: Count = 15
    seed: Annotated[int, Meta(ge=0)] = 0


class DecodingSettings(Table, frozen=True):
    """The settings that a model carries."""

    decoder: DecoderName = "tslda"
    signal: SignalSettings = SignalSettings()
    training: TrainingSettings = TrainingSettings()
    quality: QualitySettings = QualitySettings()
    adaptation: AdaptationSettings = AdaptationSettings()
    commands: CommandSettings = CommandSettings()
    rjdrdl: RJDRDLSettings = RJDRDLSettings()
    paradigm: str = "imagery"
    targets: dict[str, Positive] = {}
    selection: SelectionSettings = SelectionSettings()
    takes: Literal["covariances", "windows"] = "covariances"


class CodeSettings(Table, frozen=True):
    """The numeric markers of the grid's rows and columns, in order."""

    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()


class ServiceSettings(Table, frozen=True):
    pub: str = DEFAULT_FEED
    control: str = DEFAULT_CONTROL
    participant: str | None = None
    data_dir: str = "calibration"
    record: bool | str = True
    keys: str | None = None
    plain_feed: bool = False
    lsl_out: bool = False
    player: str | None = None


class Settings(DecodingSettings, frozen=True):
    """A whole settings file."""

    version: Literal[1, 2, 3] = 3
    classes: MarkerTable = {}
    channels: str | list[str] = "auto"
    stream: str | None = None
    markers: str | None = None
    rate: Positive | None = None
    names: str | list[str] | None = None
    encoding: str | None = None
    unit: Literal["volts", "millivolts", "microvolts", "nanovolts"] | None = None
    codes: CodeSettings = CodeSettings()
    service: ServiceSettings = ServiceSettings()

    def decoding(self) -> DecodingSettings:
        return DecodingSettings(**{name: getattr(self, name) for name in DecodingSettings.__struct_fields__})


TableT = TypeVar("TableT", bound=Table)


def override(base: TableT, changes: Mapping[str, Any]) -> TableT:
    """`base` with nested `changes` applied and checked. A change to None is no change."""
    try:
        return msgspec.convert(merged(msgspec.to_builtins(base), normalized(base, changes)), type(base), strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        place = place.rstrip("`")
        if choices := _choices(type(base), place):
            problem += f"; the choices are {listing(choices)}"
        raise UserError(f"Bad setting{f' {place}' if place else ''}: {problem.rstrip('.')}.") from None


def merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Two sets of changes as one, the second winning. Classes, markers and targets are replaced whole."""
    both = dict(first)
    for key, value in second.items():
        nested = isinstance(value, Mapping) and isinstance(both.get(key), Mapping) and key not in _REPLACED_WHOLE
        both[key] = merged(both[key], value) if nested else value
    return both


def normalized(base: Table, changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`changes` with names and choices spelled as `base` spells them, and without those that are None."""
    clean: dict[str, Any] = {}
    for typed, value in changes.items():
        key = _setting_name(typed)
        if key not in base.__struct_fields__:
            raise UserError(f"Unknown setting {prefix}{typed}. {_suggestion(key, base, prefix)}")
        if key in clean:
            raise UserError(f"The setting {prefix}{key} is given twice.")
        if key in ("targets", "classes") and isinstance(value, Mapping):
            _refuse_stray_settings(base, key, value)
        if isinstance(table := getattr(base, key), Table) and isinstance(value, Mapping):
            clean[key] = normalized(table, value, f"{prefix}{key}.")
        elif isinstance(value, str) and (key == "paradigm" or _choices(type(base), key)):
            clean[key] = value.strip().lower()
        elif value is not None:
            clean[key] = value
    return clean


def _setting_name(typed: str) -> str:
    return re.sub(r"[-\s]", "_", typed.strip().lower())


def _refuse_stray_settings(base: Table, table: str, entries: Mapping[str, Any]) -> None:
    """In TOML, a line that is added at the end of a file belongs to the file's last table."""
    homes = dict.fromkeys(_PROTOCOL_SETTINGS, "in a calibration protocol") if table == "targets" else {}
    for name in base.__struct_fields__:
        if isinstance(inner := getattr(base, name), Table):
            fields = set(inner.__struct_fields__) - _EVERYDAY_WORDS if table == "targets" else ()
            homes |= dict.fromkeys(fields, f"under [{name}]")
        elif not isinstance(inner, dict):
            homes[name] = "at the top of the file, above the first line in [brackets]"
    for typed in entries:
        if home := homes.get(_setting_name(str(typed))):
            raise UserError(
                f"{typed} is a setting, but it stands under [{table}]. That line belongs {home}. "
                f"If you do mean one of the {table}, give it another name."
            )


def _suggestion(key: str, table: Table, prefix: str) -> str:
    places = {name: prefix + name for name in table.__struct_fields__}
    for name in table.__struct_fields__:
        if isinstance(inner := getattr(table, name), Table):
            places = {field: f"{field} under [{name}]" for field in inner.__struct_fields__} | places
    close = difflib.get_close_matches(key, places, n=1)
    return f"Did you mean {places[close[0]]}?" if close else f"Known here: {listing(table.__struct_fields__, 20)}."


def _choices(table: type[Table], path: str) -> tuple[Any, ...]:
    """The values that the setting at a dotted path may take, if it is a choice."""
    kind: Any = msgspec.inspect.type_info(table)
    for name in path.split("."):
        kind = next((field.type for field in getattr(kind, "fields", ()) if field.name == name), None)
    return tuple(value for each in getattr(kind, "types", (kind,)) for value in getattr(each, "values", ()))


def is_rest(class_name: str) -> bool:
    return class_name.casefold() == REST


def check_class_names(names: Iterable[str]) -> None:
    names = list(names)
    if len(names) < 2 or len(set(names)) < len(names):
        raise UserError(f"Two or more different classes are needed; got {listing(names)}.")
    limits.require_at_most(len(names), limits.CLASSES, "Classes")
    if not all(0 < len(name.strip()) <= limits.NAME_CHARACTERS for name in names):
        raise UserError(f"A class name must have 1 to {limits.NAME_CHARACTERS} characters.")
