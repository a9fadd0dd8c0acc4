"""Reads, checks and scales the sample weights."""

import numpy as np

from treeport.errors import InputError, listed
from treeport.table.columns.column import NUMBER, Column
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import Cells
from treeport.trees.compiled import Array


def read_weights(name: str, cells: Cells, parser: Parser) -> Array:
    """Any guess at a weight that is not given would change every score, so none is made."""
    column = cells.columns[name]
    weights, question = parser.read(Column(name, NUMBER), column)
    parser.ask(name, question)
    is_missing = np.asarray(column.is_null())
    faults = {
        "missing": is_missing,
        "not a number": np.isnan(weights),
        "negative": weights < 0,
        "infinite": np.isinf(weights),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"The weight {name!r} is {fault} in row {listed(cells.rows[rows].tolist(), 5)} of "
                f"{parser.source}. Give each row a number above 0, or 0 to leave it out."
            )
    if not weights.any():
        raise InputError(
            f"The weight {name!r} is 0 in every row of {parser.source}. "
            "Name another column under `weight`."
        )
    return weights


def weightless_warning(name: str, rows: Array) -> str:
    return f"Rows whose {name} is 0 were set aside: {len(rows):,} (row {listed(rows.tolist(), 5)})."


def scaled_to_mean_one(weights: Array, n_train: int) -> Array:
    """Scaled so that the training rows' mean is 1. Then no setting depends on the weights' unit."""
    relative = weights / weights[:n_train].max()
    return relative / relative[:n_train].mean()
