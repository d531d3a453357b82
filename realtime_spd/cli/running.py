"""What `start`, `serve`, `calibrate` and `check` share: finding the EEG, and turning a launched service."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError
from .detached import detached_output
from .narration import Narrator
from .terminal import stop_on_signal

if TYPE_CHECKING:
    from ..service.launch import Launched


@dataclass(frozen=True)
class Board:
    """The `--board` and `--board-option` flags."""

    name: str | None = None
    options: list[str] | None = None

    @contextmanager
    def connected(self, changes: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Callable[[], str | None]]]:
        """The settings that choose the board's stream, and a function that says why it is disconnected, if it is."""
        if self.name is None:
            if self.options:
                raise UserError("--board-option needs --board.")
            yield changes, lambda: None
            return
        if changes.get("stream"):
            raise UserError("Give --board or --stream, not both.")
        from ..io.boards import published_board

        with published_board(self.name, self.options or ()) as board:
            yield changes | {"stream": board.source_id}, lambda: board.problem


def service_flags(record: Path | None, no_record: bool, **flags: object) -> dict[str, Any]:
    if record and no_record:
        raise UserError("Give --record or --no-record, not both.")
    given = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items() if value}
    return given | {"record": str(record) if record else False if no_record else None}


class Running:
    """A launched service that narrates its calibrations, and stops at a signal."""

    def __init__(self, launched: "Launched") -> None:
        self.launched, self.service = launched, launched.loop.service
        self.stop = stop_on_signal()
        self.narrator = Narrator(self.service)

    @property
    def greeting(self) -> str:
        return f"Feed on {self.launched.feed_address} and control on {self.launched.control_address}"

    def turn(self) -> None:
        self.launched.loop.turn()
        self.narrator.catch_up()

    def until(self, finished: Callable[[], bool] = lambda: False) -> None:
        while not (self.stop.is_set() or finished()):
            self.turn()


@contextmanager
def run(
    changes: dict[str, Any], model: Path | None, board: Board, lsl_config: Path | None = None, **options: Any
) -> Iterator[Running]:
    from ..io.lsl.library import use_config
    from ..service.launch import launch

    use_config(lsl_config)
    with detached_output(), board.connected(changes) as (changes, problem):
        with launch(changes, model, source_problem=problem, **options) as launched:
            yield (running := Running(launched))
        running.narrator.catch_up()
