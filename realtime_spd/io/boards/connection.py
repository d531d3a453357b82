"""One board and the options to reach it. Every failure is a `UserError` with the likely remedy."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...errors import UserError, listing
from ...geometry import Array
from ..files.writing import require_file
from .catalog import RELAYS, board_ids, board_name, eeg_board, library

_COMMAND = "config"  # The option whose value is sent to the board once it is connected.
_EXTRA_ELECTRODE_PRESET = "p50"
_MISSING_LIBRARY = re.compile(r"([\w.+-]+\.so[\d.]*): cannot open shared|Library not loaded: (\S+)")
_UNLOADED_LIBRARY = re.compile(r"failed to load.*lib", re.IGNORECASE)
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
        if self.name not in RELAYS and self.board.has_extra_electrode and not self._commands:
            self._commands = [_EXTRA_ELECTRODE_PRESET]
        self._shim: Any = None

    def open(self) -> float:
        """Start the board's stream, and return its rate, which a `config` may have changed."""
        self._shim = shim = library().BoardShim(board_ids()[self.name], self._parameters)
        with _brainflow_log() as log:
            try:
                shim.prepare_session()
            except library().BrainFlowError as error:
                self._shim = None  # Releasing it could end another connection's session with the same options.
                raise self._failure(error, log.read_text(errors="replace")) from None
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

    def _failure(self, error: Exception, log: str = "") -> UserError:
        code = str(error).partition(":")[0]
        remedy = _remedy(code, log, self._parameters.serial_port)
        return UserError(f"Cannot read the board {self.name}: BrainFlow says {code}. {remedy}")


@contextmanager
def _brainflow_log() -> Iterator[Path]:
    """BrainFlow's error codes are too coarse to name a cause, and only its log has more."""
    shim = library().BoardShim
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shim.set_log_file(str(path := Path(folder, "brainflow.log")))
        shim.enable_board_logger()
        try:
            yield path
        finally:
            shim.disable_board_logger()


def _remedy(code: str, log: str, port: str) -> str:
    if missing := _MISSING_LIBRARY.search(log):
        return f"It needs the system library {missing[1] or missing[2]}. Install the package that has it."
    if _UNLOADED_LIBRARY.search(log):
        return "Its driver cannot be loaded. On Linux, Bluetooth boards need the system library libdbus-1."
    if port.startswith("/dev/tty."):
        return f"On macOS, give the port as {port.replace('/dev/tty.', '/dev/cu.')}."
    if Path(port).is_absolute() and not Path(port).exists():
        return f"There is no port {port}. Check its name, and that the dongle is plugged in."
    if Path(port).is_absolute() and not os.access(port, os.R_OK | os.W_OK):
        return f"You lack the permission for {port}. On Linux, run `sudo usermod -aG dialout $USER` and log in again."
    if "INVALID_ARGUMENTS" in code:
        return "It needs other connection options, such as --board-option serial_port=COM3."
    if "PORT" in code and "UNSUPPORTED" not in code:
        return "Check the port's name, that the dongle is plugged in, and that no other program has it open."
    said = re.findall(r"\[error\] (.+)", log)
    advice = "" if "UNSUPPORTED" in code else _USUAL_REMEDY
    return f"Its log says: {said[-1].strip(' .')}. {advice}".strip() if said else advice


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
