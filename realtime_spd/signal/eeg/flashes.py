"""The markers of a selection: which items are lit, when a selection begins, and what the person attends to."""

from collections.abc import Sequence

from ...errors import UserError, listing
from .trials import marker_key

FLASH, LIGHT = "flash:", "light:"
SELECT, ATTEND, PRIOR = "select", "attend:", "prior:"
TARGET, NONTARGET = "target", "nontarget"


def after_prefix(text: str, prefix: str) -> str | None:
    text = text.strip()
    return text[len(prefix) :].strip() if text[: len(prefix)].casefold() == prefix else None


def is_grid_marker(text: str) -> bool:
    return marker_key(text).startswith((FLASH, LIGHT, ATTEND, PRIOR)) or marker_key(text) == SELECT


def target_label(classes: Sequence[str]) -> int:
    keys = [marker_key(name).replace("non-", "non") for name in classes]
    if sorted(keys) != [NONTARGET, TARGET]:
        raise UserError(
            f"The classes of P300 are target and nontarget, as in --class target=2 --class nontarget=1; "
            f"got {listing(classes)}."
        )
    return keys.index(TARGET)
