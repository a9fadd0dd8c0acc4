"""Tells the user of rows that are not used because they lack a value."""

from treeport.errors import listed
from treeport.table.rows.cells import Cells
from treeport.trees.compiled import Array


def lacking_warning(name: str, cells: Cells, lacking: Array) -> str:
    rows, words = listed(cells.rows[lacking].tolist(), 5), listed(cells.missing_as.get(name, ()))
    hint = f" If {words} is a real value, list it under read.not_missing." * bool(words)
    return f"Rows with no value for {name} were set aside: {lacking.sum():,} (row {rows}).{hint}"
