"""Finding the separator, the header and the first row of a table of samples."""

import csv
import re
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ...data.errors import UserError

NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_DECLARED_RATE = re.compile(r"sampl\w*[ _]?rate\W+(\d+(?:\.\d+)?)", re.IGNORECASE)
_UNIT_CELL = re.compile(r"\W*(?:([munµμ]?v)|m?s|sec|seconds)?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    first_row: int
    names: list[str]
    declared_rate: float | None


def find_layout(path: Path, encoding: str) -> Layout:
    """Find the separator and the header: the last row of text above the first row of numbers."""
    with path.open(encoding=encoding) as file:
        lines = list(islice(file, 200))

    def numbers_in(row: list[str]) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for cell in row)

    splits = {
        separator: [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        for separator in ";\t|,"
    }
    # Decimal commas split into numbers too, so the comma is the last resort.
    separator = next((mark for mark, rows in splits.items() if sum(numbers_in(row) > 1 for row in rows) > 2), None)
    if separator is None:
        raise UserError(f"{path} holds no usable EEG: no rows of numbers separated by commas, semicolons or tabs.")
    rows = splits[separator]
    usual = np.median([count for row in rows if (count := numbers_in(row)) > 1])
    first = next(index for index, row in enumerate(rows) if numbers_in(row) >= max(2, usual / 2))
    preamble = "".join(lines[:first])
    above = [row for row in rows[:first] if sum(map(bool, row)) >= usual and not row[0].startswith("%")]
    width = max(map(len, rows[first:]))
    if above:
        names = _header(above)
    elif preamble.startswith("%OpenBCI"):
        names = _old_openbci_names(rows[first])
    else:
        raise UserError(f"{path} has no header row. Add one that names each column, such as time,C3,Cz,C4,marker.")
    comma = separator != "," and any("," in cell and NUMBER.fullmatch(cell) for row in rows[first:] for cell in row)
    declared = _DECLARED_RATE.search(preamble)
    names += [""] * (width - len(names))
    return Layout(separator, "," if comma else ".", first, names, float(declared[1]) if declared else None)


def _old_openbci_names(row: list[str]) -> list[str]:
    """Before version 5 the GUI wrote no header: an index, 4, 8 or 16 EEG channels, then at least three others."""
    count = next((count for count in (16, 8) if len(row) >= count + 4), 4)
    return ["Sample Index", *(f"EXG Channel {index}" for index in range(count))]


def _header(rows: list[list[str]]) -> list[str]:
    """The last row's names. If that row holds only units, the one above it, as in `C3 (mV)`."""
    units = [_UNIT_CELL.fullmatch(cell) for cell in rows[-1]]
    if len(rows) < 2 or not all(units):
        return [cell.strip(" #") for cell in rows[-1]]
    names = zip_longest(_header(rows[:-1]), units)
    return [f"{name} ({unit[1]})" if name and unit and unit[1] else name or "" for name, unit in names]
