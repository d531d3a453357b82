"""Finding the separator, the header and the first row of a table of samples."""

import csv
import re
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.stream import Channel
from ..boards.saved_file import is_saved_by_brainflow, saved_columns

NUMBER = re.compile(r"\s*[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
MISSING = ["", "-", "--", "n/a", "N/A", "NA", "na", "nan", "NaN", "NAN", "null", "NULL", "None", "#N/A"]
_DECLARED_RATE = re.compile(r"(?:sampl\w*[ _]?rate\W+(?:eeg_)?|\btime:(?=[\d.]+hz))(\d+(?:\.\d+)?)", re.IGNORECASE)
_UNIT_CELL = re.compile(r"\W*(?:([munµμ]?v)|m?s|sec|seconds|hz)?\W*", re.IGNORECASE)
_FEWEST_BOARD_COLUMNS = 4
_LINES_LOOKED_AT = 200


@dataclass(frozen=True)
class Layout:
    """`declared` has the channels of a table that is known by its shape, by column."""

    path: Path
    separator: str
    decimal: str
    first_row: int
    names: list[str]
    declared_rate: float | None
    declared: dict[int, Channel]


def not_text(path: Path, encoding: str) -> UserError:
    name = "UTF-8" if encoding == "utf-8-sig" else encoding
    return UserError(f"{path} is not {name} text. Give its encoding, as in --encoding cp1252 or --encoding utf-16.")


def find_layout(path: Path, encoding: str, board: str | None = None) -> Layout:
    """Find the separator and the header: the fullest row of text above the first row of numbers.

    `board` names the BrainFlow board that saved a table with no header.
    """
    with path.open(encoding=encoding) as file:
        lines = list(islice(file, _LINES_LOOKED_AT))
    splits = {
        separator: [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        for separator in ";\t|,"
    }
    # Decimal commas split into numbers too, so the comma is the last resort.
    separator = next((mark for mark, rows in splits.items() if sum(_numbers(row) > 1 for row in rows) > 2), None)
    if separator is None:
        raise UserError(f"{path} holds no usable EEG: no rows of numbers separated by commas, semicolons or tabs.")
    rows = splits[separator]
    usual = int(np.median([count for row in rows if (count := _numbers(row)) > 1]))
    first = next(index for index, row in enumerate(rows) if _numbers(row) >= max(2, usual / 2))
    # pandas numbers the columns of an array, and writes the rows' numbers in a column of no name before them.
    after_first, declared = _whole_rows([rows[first][1:]], usual - 1).tolist(), {}
    skipped = int(after_first == [list(range(usual - 1))] and not NUMBER.fullmatch(rows[first][0]))
    if usual >= _FEWEST_BOARD_COLUMNS and (skipped or after_first == [list(range(1, usual))]):
        rows[first], first = [], first + 1
    preamble = "".join(lines[:first])
    above = [row for row in rows[:first] if _filled(row) > 1 and not row[0].startswith("%")]
    rate = float(found[1]) if (found := _DECLARED_RATE.search(preamble)) else None
    if above:
        names = _header(above, usual)
    elif preamble.startswith("%OpenBCI"):
        names = _old_openbci_names(rows[first])
    elif is_saved_by_brainflow(numbers := _whole_rows(rows[first:], usual)[:, skipped:]):
        columns, rate = saved_columns(path, numbers, board)
        declared = {at + skipped: channel for at, channel in columns.items()}
        names = [declared.get(at, Channel()).name for at in range(usual)]
    else:
        raise UserError(f"{path} has no header row. Add one that names each column, such as time,C3,Cz,C4,marker.")
    if above and len(names) < min(usual, _numbers(rows[first])):  # A last column that starts later needs no name.
        raise UserError(
            f"{path}: its header is shorter than its rows, with {len(names)} names ({', '.join(names[:4])}, ...) "
            f"for the {len(rows[first])} values of line {first + 1}. Give every column a name."
        )
    comma = separator != "," and any("," in cell and NUMBER.fullmatch(cell) for row in rows[first:] for cell in row)
    names += [""] * (max(map(len, rows[first:])) - len(names))
    return Layout(path, separator, "," if comma else ".", first, names, rate, declared)


def _numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def _whole_rows(rows: list[list[str]], width: int) -> Array:
    """Those that hold `width` numbers and nothing else."""
    whole = [row[:width] for row in rows if _numbers(row[:width]) == width == _filled(row)]
    cells = [float(cell.replace(",", ".").replace("\u2212", "-")) for row in whole for cell in row]
    return np.reshape(cells, (-1, width))


def _filled(row: list[str]) -> int:
    return sum(cell.strip() not in MISSING for cell in row)


def _old_openbci_names(row: list[str]) -> list[str]:
    """Before version 5 the GUI wrote no header: an index, 4, 8 or 16 EEG channels, then at least three others."""
    count = next((count for count in (16, 8) if len(row) >= count + 4), 4)
    return ["Sample Index", *(f"EXG Channel {index}" for index in range(count))]


def _header(rows: list[list[str]], enough: int) -> list[str]:
    """The last row that names enough columns. If a row of units follows it, as in `C3 (mV)`."""
    units = [_UNIT_CELL.fullmatch(cell) for cell in rows[-1]]
    if len(rows) < 2 or not all(units):
        fullest = max(reversed(rows), key=lambda row: min(_filled(row) + (not row[0]), enough))
        return [cell.strip().strip(" #") for cell in fullest]
    names = zip_longest(_header(rows[:-1], enough), units)
    return [f"{name} ({unit[1]})" if name and unit and unit[1] else name or "" for name, unit in names]
