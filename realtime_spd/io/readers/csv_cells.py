"""The cells of a table of samples, read in blocks."""

import csv
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...errors import UserError
from ...geometry import Array
from .csv_layout import MISSING, Layout

_CELLS_PER_BLOCK = 2**19
_LONG_ROW = re.compile(r"Expected (\d+) fields in line (\d+), saw (\d+)")
_GROUPED = re.compile(r"[-+\u2212]?\d{1,3}([,.\s'\u2019]\d{3})+([.,]\d+)?")


def blocks_of(layout: Layout, encoding: str, text_columns: Sequence[int]) -> Iterator[pd.DataFrame]:
    """Rows that are not empty, indexed by their line numbers."""
    try:
        with pd.read_csv(
            layout.path,
            sep=layout.separator,
            decimal=layout.decimal,
            header=None,
            names=range(len(layout.names)),
            dtype=dict.fromkeys(text_columns, object),
            skiprows=layout.first_row,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=MISSING,
            encoding=encoding,
            low_memory=False,
            chunksize=max(256, _CELLS_PER_BLOCK // len(layout.names)),
        ) as reader:
            for block in reader:
                block.index += layout.first_row + 1
                if len(block := block.dropna(how="all")):
                    yield block
    except (pd.errors.ParserError, csv.Error) as error:
        if long := _LONG_ROW.search(str(error)):
            raise UserError(
                f"{layout.path}, line {long[2]}: the row has {long[3]} values, but the header has {long[1]} names. "
                "If the last value is a marker, add the name marker to the end of the header."
            ) from None
        raise UserError(f"Cannot read {layout.path}: {str(error).strip()}") from None


class NumberColumn:
    """Turns a column's cells into numbers, and remembers the first of the text that it meets."""

    def __init__(self, layout: Layout, index: int) -> None:
        self.index, self.count = index, 0
        self.texts: dict[str, int] = {}
        self._layout = layout

    def take(self, block: pd.DataFrame) -> Array:
        cells = block[self.index]
        if not pd.api.types.is_numeric_dtype(cells):
            text = cells.dropna().astype(str).str.strip()
            plain = text.str.replace(self._layout.decimal, ".").str.replace("\u2212", "-")
            cells = pd.to_numeric(plain, errors="coerce")
            for line, stray in text[cells.isna() & ~text.isin(MISSING)].drop_duplicates().head(4).items():
                if len(self.texts) < 4:
                    self.texts.setdefault(stray, line)
            cells = cells.reindex(block.index)
        values = cells.to_numpy(dtype=float)
        self.count += int(np.count_nonzero(~np.isnan(values)))
        return values

    @property
    def has_grouped_digits(self) -> bool:
        return any(map(_GROUPED.fullmatch, self.texts))

    def refuse_stray_text(self) -> None:
        for text, line in self.texts.items():
            name = self._layout.names[self.index]
            remedy = " Save the table without thousands separators." if _GROUPED.fullmatch(text) else ""
            raise UserError(f"{self._layout.path}, line {line}: {text!r} in column {name} is not a number.{remedy}")


class TextColumn:
    """Keeps a column as one small number a row, which indexes its distinct `texts`."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.texts = {"": 0}
        self._codes: list[Array] = []

    def take(self, block: pd.DataFrame) -> None:
        codes, cells = pd.factorize(block[self.index])
        texts = ["" if (text := str(cell).strip().strip("\0")) in MISSING else text for cell in cells]
        self._codes.append(np.array([*(self.texts.setdefault(t, len(self.texts)) for t in texts), 0], np.int32)[codes])

    def codes(self) -> Array:
        return np.concatenate(self._codes)
