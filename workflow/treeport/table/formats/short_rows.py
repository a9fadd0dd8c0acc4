"""Tells a truncated line from one whose empty cells at the end were left off."""

from treeport.table.rows.totals import is_prose, names_a_total

SplitLines = list[tuple[str, ...]]  # the garbage collector is slow with many lists
_A_HABIT = 3  # so many short rows show that the file's writer leaves empty cells off


def _short_rows(rows: SplitLines, indices: list[int], n_cells: int) -> list[int]:
    """Those that lack cells, other than totals and notes at the foot."""
    end = len(indices)
    while end and len(row := rows[indices[end - 1]]) < n_cells:
        is_set_apart = end > 1 and indices[end - 2] < indices[end - 1] - 1
        if not (is_prose(row[0]) and (len(row) == 1 or is_set_apart)):
            break
        end -= 1
    return [n for n in indices[:end] if len(rows[n]) < n_cells and not names_a_total(rows[n][0])]


def find_damaged(
    rows: SplitLines, indices: list[int], n_cells: int, ends_abruptly: bool
) -> int | None:
    """The first of `indices` whose row is too short. `ends_abruptly`: the last has no line end."""
    if n_cells == 1 or not (short := _short_rows(rows, indices, n_cells)):
        return None
    are_rare = len(short) < _A_HABIT and len(short) < len(indices)
    last_cells = (rows[n][n_cells - 1 : n_cells] for n in indices if any(rows[n]))
    if are_rare and ("",) in last_cells:
        return short[0]  # other rows do write their last empty cell
    for index in short:
        length = len(rows[index])
        if 2 * length <= n_cells or (ends_abruptly and index == len(rows) - 1):
            others = (rows[n] for n in short if n != index)
            is_alone = len(indices) > 1 and all(len(row) > length + 1 for row in others)
            if is_alone or (are_rare and 2 * length <= n_cells):
                return index
    return None
