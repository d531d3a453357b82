"""Which markers are the classes, when the user has not said."""

from collections import Counter
from collections.abc import Mapping

from ...errors import UserError
from ...interface.settings import DecodingSettings, check_class_names
from .trials import PHASE_MARKERS, describe_markers, end_keys, marker_key

_CLASS_WORDS = {"left", "right", "hand", "hands", "fist", "fists", "foot", "feet", "tongue", "up", "down", "rest"}


def candidates(counts: Mapping[str, int]) -> dict[str, int]:
    """The markers that come more than once and are no phase of a protocol, each in one spelling, with its count."""
    spelling: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for text in sorted(counts):
        spelling.setdefault(key := marker_key(text), text)
        totals[key] += counts[text]
    ignored = {"", *PHASE_MARKERS}
    return {spelling[key]: totals[key] for key in sorted(totals) if totals[key] > 1 and key not in ignored}


def infer_classes(counts: Mapping[str, int], settings: DecodingSettings) -> dict[str, tuple[str, ...]]:
    """The markers are the classes if there are only two, or if they are plainly names of movements."""
    found = candidates(counts)
    keys = set(map(marker_key, found))
    own_protocol = {"fixation", "pause"} <= set(map(marker_key, counts))
    named = all(set(key.replace("_", " ").replace("-", " ").split()) & _CLASS_WORDS for key in keys)
    if len(keys) >= 2 and not (end_keys(settings) - {"rest"}) & keys and (len(keys) == 2 or named or own_protocol):
        check_class_names(found)
        return {text: (text,) for text in found}
    raise which_markers(counts, "--class left=T1 --class right=T2")


def which_markers(counts: Mapping[str, int], example: str) -> UserError:
    if not counts:
        return UserError("The recordings hold no markers, so there are no cues to learn from.")
    return UserError(f"Say which markers are the classes, as in {example}. Markers found: {describe_markers(counts)}.")
