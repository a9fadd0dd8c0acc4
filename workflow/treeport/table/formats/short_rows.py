"""Tells a damaged line from one whose empty cells at the end were left off."""

from treeport.table.rows.totals import is_prose, names_a_total

SplitLines = list[tuple[str, ...]]  # the garbage collector is slow with many lists
_A_HABIT = 3  # so many short rows show that the file's writer leaves empty cells off


def _without_remarks(rows: SplitLines, places: list[int], n_cells: int) -> list[int]:
    """Totals, and notes at the foot, need not have every cell."""
    end = len(places)
    while end and len(row := rows[places[end - 1]]) < n_cells:
        is_set_apart = end > 1 and places[end - 2] < places[end - 1] - 1
        if not (is_prose(row[0]) and (len(row) == 1 or is_set_apart)):
            break
        end -= 1
    return [at for at in places[:end] if len(rows[at]) < n_cells and not names_a_total(rows[at][0])]


def find_damaged(
    rows: SplitLines, places: list[int], n_cells: int, ends_abruptly: bool
) -> int | None:
    """The first of `places` whose row is too short. `ends_abruptly`: the last has no line end."""
    short = _without_remarks(rows, places, n_cells)
    if not short:
        return None
    are_rare = len(short) < _A_HABIT and len(short) < len(places)
    if are_rare and any(
        rows[at][n_cells - 1 : n_cells] == ("",) and any(rows[at]) for at in places
    ):
        return short[0]  # other rows do write their last empty cell
    for place in short:
        length = len(rows[place])
        if 2 * length <= n_cells or (ends_abruptly and place == len(rows) - 1):
            others = (rows[at] for at in short if at != place)
            is_alone = len(places) > 1 and all(len(row) > length + 1 for row in others)
            if is_alone or (are_rare and 2 * length <= n_cells):
                return place
    return None
