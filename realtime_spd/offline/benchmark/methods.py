"""The methods of a benchmark: a decoder or an estimator, with its settings and its scheme of training."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from ...errors import UserError
from ...interface.settings import Settings, merged, normalized, override

OTHERS = "others"
_AFTER_READING = ("decoder", "takes", "adaptation", "commands", "quality")


@dataclass(frozen=True)
class Method:
    """`changes` are the user's settings. `realtime_spd.benchmark` explains the other fields."""

    name: str
    changes: dict[str, Any]
    classifier: Any = None
    start_from: Any = None
    train_on: int | str | None = None
    warm_up: int = 0
    hide_cues: bool = False

    def __post_init__(self) -> None:
        if self.train_on not in (None, OTHERS) and not (
            isinstance(self.train_on, Integral) and int(self.train_on) >= 0
        ):
            raise UserError(f"train_on is a number of runs, or {OTHERS}; got {self.train_on!r}.")
        if not (isinstance(self.warm_up, Integral) and self.warm_up >= 0):
            raise UserError(f"warm_up is a number of runs; got {self.warm_up!r}.")

    @property
    def reading(self) -> dict[str, Any]:
        """The settings that may change what is read of a person's runs."""
        return {key: value for key, value in self.changes.items() if key not in _AFTER_READING}

    def start_for(self, person: Any) -> Any:
        if isinstance(self.start_from, Mapping) and person not in self.start_from:
            raise UserError(f"The method {self.name} has no model for {person} in start_from.")
        start = self.start_from[person] if isinstance(self.start_from, Mapping) else self.start_from
        return Path(start).absolute() if isinstance(start, str | os.PathLike) and Path(start).is_file() else start


def methods_of(given: Any, shared: Mapping[str, Any]) -> list[Method]:
    """A method that is not named goes by its decoder's name or its estimator's class."""
    if not isinstance(given, Mapping):
        usual = shared.get("decoder", "tslda") if shared.get("classifier") is None else shared["classifier"]
        listed = given if isinstance(given, list | tuple) else [usual if given is None else given]
        given = {each if isinstance(each, str) else type(each).__name__: each for each in listed}
        if len(given) < len(listed):
            raise UserError(
                'Two methods would have the same name. Name them, as in methods={"first": ..., "second": ...}.'
            )
    if not given:
        raise UserError("Give one or more methods.")
    return [_method(name, each, shared) for name, each in given.items()]


def _method(name: str, given: Any, shared: Mapping[str, Any]) -> Method:
    if not isinstance(given, str | Mapping) and not hasattr(given, "fit"):
        raise UserError(f"The method {name} must be a decoder's name, an estimator, or a dictionary of keywords.")
    own = given if isinstance(given, Mapping) else {"decoder" if isinstance(given, str) else "classifier": given}
    keywords = merged(shared, own) | ({"start_from": own["start_from"]} if "start_from" in own else {})
    if own.get("decoder", "custom") != "custom" and "classifier" not in own:
        keywords.pop("classifier", None)  # A method that names its decoder is that decoder.
    scheme = {
        key: keywords.pop(key) for key in Method.__dataclass_fields__.keys() - {"name", "changes"} & keywords.keys()
    }
    if scheme.get("classifier") is not None:
        keywords["decoder"] = "custom"
    changes = normalized(Settings(), keywords)
    override(Settings(), changes)  # A mistyped setting is refused now, and not once for each person.
    return Method(name, changes, **scheme)
