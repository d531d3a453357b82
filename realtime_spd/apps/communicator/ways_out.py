"""Keys that the communicator adds to a board, so that nobody is trapped or unable to call, whatever the files say."""

from .board import MOST_ITEMS, Board, Item, items_of, reachable

_CALL = Item("Call", "call")


def with_ways_out(boards: dict[str, Board], name: str, calling: bool) -> Board:
    """The board of this name, from which the first board and Call can be reached, and a call can be ended."""
    board, first = boards[name], next(iter(boards))
    within_reach = reachable(boards, name)
    calls = [item for each in within_reach for item in items_of(boards[each]) if item.action == "call"]
    if first not in within_reach:
        board = _with_key(board, Item(f"← {first}", "board", first))
    if not calls:
        board = _with_key(board, _CALL)
    return _with_key(board, Item(f"✕ {(calls or [_CALL])[0].face}", "end call")) if calling else board


def _with_key(board: Board, key: Item) -> Board:
    """The key goes in a new row, in the corner farthest from Call, on which someone in distress may keep their eyes."""
    if len(items := items_of(board)) >= MOST_ITEMS:
        spare = next((item for item in reversed(items) if item.action not in ("call", "board")), items[0])
        return [[key if item is spare else item for item in row] for row in board]
    width = max(map(len, board))
    places = [(y, x) for y, row in enumerate(board) for x, item in enumerate(row) if item and item.action == "call"]
    y, x = places[0] if places else (0, 0)
    gaps: list[Item | None] = [None] * (width - 1)
    row: list[Item | None] = [key] if 2 * x >= width else [*gaps, key]
    return [row, *board] if 2 * y >= len(board) else [*board, row]
