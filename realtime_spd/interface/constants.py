"""The constants that decisions depend on, beyond the user's settings.

Each part declares its own beside its code, and gets them from `Setup.constants`. Every model stores their values,
so a default may change without changing what an old model decides.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec


class Constants(msgspec.Struct, frozen=True):
    """One part's constants. Times are in seconds. A name must be unique among all the parts of a paradigm."""


ConstantsT = TypeVar("ConstantsT", bound=Constants)


def default_values(kinds: Iterable[type[Constants]]) -> dict[str, Any]:
    """Today's values by name, as they read back from a model file."""
    return {name: value for kind in kinds for name, value in msgspec.json.decode(msgspec.json.encode(kind())).items()}


def from_values(kind: type[ConstantsT], values: Mapping[str, Any]) -> ConstantsT:
    """A constant that the model lacks is a `KeyError`, so that no default of today can reach an old model."""
    return msgspec.convert({name: values[name] for name in kind.__struct_fields__}, kind)
