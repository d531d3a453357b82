"""A notice is a code, a severity and parameters. Code compares those, and never the words."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

Severity = Literal["error", "warning", "info"]
Parameter = str | int | float


class Notice(Struct, frozen=True):
    """Something that the operator should know. An `error` stops commands or loses data, and an `info` needs no action.

    `text` says what is the matter, and `remedy` what to do. `plain` is for a participant who knows no EEG, and is None
    if the notice does not concern them.
    """

    code: str
    severity: Severity
    text: str
    remedy: str = ""
    plain: str | None = None
    parameters: dict[str, Parameter] = {}

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}".strip()


class Wording(NamedTuple):
    """One kind of notice. Its sentences are format strings, and calling it with their parameters gives the notice."""

    code: str
    severity: Severity
    text: str
    remedy: str = ""
    plain: str | None = None

    def __call__(self, **parameters: Parameter) -> Notice:
        text, remedy = self.text.format(**parameters), self.remedy.format(**parameters)
        return Notice(
            self.code, self.severity, text, remedy, self.plain and self.plain.format(**parameters), parameters
        )


def worst_first(notices: Iterable[Notice | None]) -> list[Notice]:
    return sorted(filter(None, notices), key=lambda notice: get_args(Severity).index(notice.severity))
