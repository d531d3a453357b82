"""What BrainFlow knows about each board: its name, its rate, and what each row of its data holds."""

import difflib
import re
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from ...errors import UserError, listing

INSTALL = 'In a clone of realtime-spd, run: pip install -e ".[boards]"'
EXTRA_ELECTRODE = "AUX"
_LOOSE_LEADS = ("cyton", "pieeg", "ntl")
_WITH_EXTRA_ELECTRODE = ("muse-2", "muse-2-bled", "muse-s", "muse-s-bled")
_SENSORS = "analog other accel gyro rotation emg eog ecg eda ppg temperature".split()  # noqa: SIM905
RELAYS = ("playback-file", "streaming")  # These pass on the data of another board, their `master_board`.


@dataclass(frozen=True)
class Board:
    """`electrodes` names each row that holds EEG, and `auxiliary` each other sensor's. `time_row` is in Unix time."""

    name: str
    rate: float
    rows: int
    electrodes: dict[int, str]
    time_row: int
    marker_row: int
    counter_row: int
    auxiliary: dict[int, str]

    @property
    def unit(self) -> str:
        return "volts" if self.name.startswith("ant-neuro") else "microvolts"

    @property
    def is_simulated(self) -> bool:
        return self.name == "synthetic"

    @property
    def has_extra_electrode(self) -> bool:
        return EXTRA_ELECTRODE in self.auxiliary.values()

    @property
    def assumes_names(self) -> bool:
        """Whether the user places the electrodes, though BrainFlow names them."""
        return self.name.startswith(_LOOSE_LEADS) and self.electrodes != numbered(list(self.electrodes))


@cache
def library() -> Any:
    try:
        from brainflow import board_shim
    except ModuleNotFoundError:
        raise UserError(f"Reading a BrainFlow board needs BrainFlow. {INSTALL}") from None
    # BrainFlow looks for its library beside a module, which Python 3.11 can do only for a package. It would then
    # fall back on pkg_resources, which setuptools no longer has.
    board_shim.files = lambda module: resources.files("brainflow")
    try:
        board_shim.BoardShim.disable_board_logger()
    except OSError as error:
        raise UserError(f"BrainFlow's library cannot be loaded on this system: {error}") from None
    return board_shim


def board_ids() -> dict[str, int]:
    """By name: `CYTON_DAISY_BOARD` is `cyton-daisy`."""
    return {_plain(each.name): each.value for each in library().BoardIds if each.name != "NO_BOARD"}


def board_names() -> list[str]:
    """Those of the boards that record EEG."""
    return sorted([*RELAYS, *(board.name for board in eeg_boards())])


def board_name(typed: str) -> str:
    """The name of a board that is given by its id, or by its name in any spelling."""
    spellings = {key: name for name, number in board_ids().items() for key in (name.replace("-", ""), str(number))}
    spellings["playback"] = "playback-file"
    if name := spellings.get(typed.strip()) or spellings.get(_plain(typed).replace("-", "")):
        return name
    close = difflib.get_close_matches(_plain(typed), board_names())
    advice = f"Did you mean {' or '.join(close)}?" if close else f"The boards are {listing(board_names(), 100)}."
    raise UserError(f"BrainFlow has no board {typed!r}. {advice}")


def eeg_board(name: str) -> Board:
    if board := next((each for each in eeg_boards() if each.name == name), None):
        return board
    raise UserError(f"The board {name} has no EEG channels.")


@cache
def eeg_boards() -> tuple[Board, ...]:
    described = {name: library().BoardShim.get_board_descr(number) for name, number in board_ids().items()}
    return tuple(_board(name, facts) for name, facts in described.items() if facts.get("eeg_channels"))


def _board(name: str, facts: dict[str, Any]) -> Board:
    rows, names = facts["eeg_channels"], facts.get("eeg_names", "").split(",")
    electrodes = dict(zip(rows, names, strict=True)) if len(names) == len(rows) and all(names) else numbered(rows)
    rate, special = float(facts["sampling_rate"]), (facts["timestamp_channel"], facts["marker_channel"])
    auxiliary = {facts["other_channels"][0]: EXTRA_ELECTRODE} if name in _WITH_EXTRA_ELECTRODE else {}
    for sensor in _SENSORS:  # BrainFlow lists a row under every use that it may have.
        own = [row for row in facts.get(f"{sensor}_channels", ()) if row not in electrodes | auxiliary]
        auxiliary |= {row: f"{sensor.capitalize()} {number}" for number, row in enumerate(own, 1)}
    return Board(name, rate, facts["num_rows"], electrodes, *special, facts["package_num_channel"], auxiliary)


def numbered(rows: list[int]) -> dict[int, str]:
    """Names for electrodes that the user places."""
    return {row: f"EEG {number}" for number, row in enumerate(rows, 1)}


def _plain(name: str) -> str:
    return "-".join(word for word in re.findall(r"[a-z0-9]+", name.lower()) if word != "board")
