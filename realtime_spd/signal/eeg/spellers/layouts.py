"""Which items each numeric stimulus code lights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .... import limits
from ....errors import UserError

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """`items` are in the grid's order, row by row."""

    items: tuple[str, ...]
    groups: dict[int, tuple[str, ...]]

    def lit_by_all(self, codes: Iterable[int]) -> list[str]:
        return [item for item in self.items if all(item in self.groups.get(code, ()) for code in codes)]

    def named_by_codes(self) -> "Layout":
        """Each item goes by the codes that light it, such as 3+9. That is right whichever of them is the row."""
        names = {item: "+".join(str(code) for code, lit in self.groups.items() if item in lit) for item in self.items}
        return Layout(tuple(names.values()), {code: tuple(names[i] for i in lit) for code, lit in self.groups.items()})


@dataclass(frozen=True)
class Truth:
    """What one selection told: the attended item's number (0 if unknown) and the codes that lit it.

    It is `whole` once a round is over, so that no such code is missing.
    """

    target: int
    codes: frozenset[int]
    whole: bool

    def fits(self, layout: Layout) -> bool:
        lit = layout.lit_by_all(self.codes)
        if not lit or (self.whole and len(lit) > 1):
            return False
        return not self.target or (self.target <= len(layout.items) and layout.items[self.target - 1] in lit)


def coded_grid(grid: Grid, row_codes: Sequence[int], column_codes: Sequence[int]) -> Layout:
    rows, columns = len(grid), max(map(len, grid))
    if (len(row_codes), len(column_codes), len({*row_codes, *column_codes})) != (rows, columns, rows + columns):
        raise UserError(
            f"Bad setting codes: selection.grid has {rows} rows and {columns} columns, so codes.rows and "
            f"codes.columns need {rows} and {columns} codes, all different."
        )
    by_column = [tuple(row[at] for row in grid if at < len(row)) for at in range(columns)]
    groups = dict(zip([*row_codes, *column_codes], [*map(tuple, grid), *by_column], strict=True))
    return Layout(tuple(item for row in grid for item in row), groups)


def likely_layouts(grid: Grid, highest_code: int, round_seen: bool, has_truth: bool) -> Iterator[Layout]:
    """What codes from 1 up may mean, the likeliest first. Items that are not the grid's are named by their numbers."""
    size = len(grid) + max(map(len, grid))
    if highest_code == size or (highest_code < size and not round_seen):
        yield from _both_orders(grid)
    if highest_code > limits.ITEMS:
        return
    for rows in sorted(range(2, highest_code - 1), key=lambda rows: abs(2 * rows - highest_code - 0.5)):
        if has_truth and rows * (columns := highest_code - rows) <= limits.ITEMS:
            yield from _both_orders([[str(row * columns + at + 1) for at in range(columns)] for row in range(rows)])
    items = tuple(map(str, range(1, highest_code + 1)))
    yield Layout(items, {code: (item,) for code, item in enumerate(items, 1)})


def _both_orders(grid: Grid) -> Iterator[Layout]:
    """BCI2000 numbers the rows first. The BCI Competitions' files and g.tec's speller number the columns first."""
    rows, columns = len(grid), max(map(len, grid))
    codes = range(1, rows + columns + 1)
    yield coded_grid(grid, codes[:rows], codes[rows:])
    yield coded_grid(grid, codes[columns:], codes[:columns])
