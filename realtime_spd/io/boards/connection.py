"""One board and the options to reach it. Every failure is a `UserError` with the likely remedy."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import UserError, listing
from ...geometry import Array
from ..files.writing import require_file
from .catalog import RELAYS, board_ids, board_name, eeg_board, library

_COMMAND = "config"  # The option whose value is sent to the board once it is connected.
_REMEDIES = {
    "INVALID_ARGUMENTS": "It needs other connection options, such as --board-option serial_port=COM3.",
    "PORT": "Check the port's name, that the dongle is plugged in, and that no other program has it open.",
}
_USUAL_REMEDY = "Check that it is switched on and in range, and that no other program is connected to it."


class Connection:
    """`options` are KEY=VALUE: the fields of BrainFlow's `BrainFlowInputParams`, and `config`."""

    def __init__(self, name: str, options: Sequence[str]) -> None:
        self.name = board_name(name)
        self._parameters, self._commands = _parsed(options)
        master = next((each for each, number in board_ids().items() if number == self._parameters.master_board), None)
        if self.name in RELAYS and master is None:
            raise UserError(f"Say which board's data {self.name} gives, as in --board-option master_board=cyton.")
        if self.name == "playback-file":
            if not self._parameters.file:
                raise UserError("Say which file to play, as in --board-option file=BrainFlow-RAW.csv.")
            require_file(Path(self._parameters.file))
        self.board = eeg_board(master if master and self.name in RELAYS else self.name)
        self._shim: Any = None

    def open(self) -> float:
        """Start the board's stream, and return its rate, which a `config` may have changed."""
        self._shim = shim = library().BoardShim(board_ids()[self.name], self._parameters)
        try:
            shim.prepare_session()
        except library().BrainFlowError as error:
            self._shim = None  # Releasing it could end another connection's session with the same options.
            raise self._failure(error) from None
        try:
            for command in self._commands:
                shim.config_board(command)
            shim.start_stream()
            return self.board.rate if self.name in RELAYS else float(shim.get_board_sampling_rate())
        except library().BrainFlowError as error:
            self.close()
            raise self._failure(error) from None

    def read(self) -> Array:
        """All that has come since the last call, as (rows, samples)."""
        try:
            return self._shim.get_board_data()
        except library().BrainFlowError as error:
            raise self._failure(error) from None

    def close(self) -> None:
        shim, self._shim = self._shim, None
        if shim:
            with suppress(library().BrainFlowError):
                shim.release_session()

    def _failure(self, error: Exception) -> UserError:
        code = str(error).partition(":")[0]
        remedy = next((remedy for part, remedy in _REMEDIES.items() if part in code), _USUAL_REMEDY)
        return UserError(f"Cannot read the board {self.name}: BrainFlow says {code}. {remedy}")


def _parsed(options: Sequence[str]) -> tuple[Any, list[str]]:
    parameters, commands = library().BrainFlowInputParams(), []
    keys = [*vars(parameters), _COMMAND]
    for option in options:
        typed, separator, value = (part.strip() for part in option.partition("="))
        key = typed.lower().replace("-", "_")
        if not separator or key not in keys:
            raise UserError(f"Give --board-option as KEY=VALUE; got {option!r}. The keys are {listing(keys, 20)}.")
        if key == _COMMAND:
            commands.append(value)
        elif key == "master_board":
            parameters.master_board = board_ids()[board_name(value)]
        elif isinstance(getattr(parameters, key), str):
            setattr(parameters, key, value)
        elif value.isdecimal() and len(value) < 10:
            setattr(parameters, key, int(value))
        else:
            raise UserError(f"The board option {key} must be a whole number; got {value!r}.")
    return parameters, commands
