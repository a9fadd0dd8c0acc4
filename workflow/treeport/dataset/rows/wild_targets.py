"""Refuses extreme outliers in a numeric target, which would decide every fit and score alone."""

import numpy as np

from treeport.errors import InputError, listed
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import cell_text
from treeport.table.values.missing_codes import numbers_among
from treeport.trees.compiled import Array

_MOST_CELLS, _MOST_PROPORTION = 3, 0.005
_FEWEST_OTHERS, _ENOUGH_OTHERS = 8, 50
_FAR = 30


def wild_values(values: Array) -> Array:
    """The few values that lie much farther out than the tail of the others could reach.

    Distances are from the median. The longer that tail is, and the fewer values show it, the wider
    the gap to a wild value must be.
    """
    distances = np.abs(values / 2 - np.median(values / 2))
    ordered = np.sort(distances[distances > 0])  # so that a mass of zeros makes no tail
    most = max(_MOST_CELLS, int(_MOST_PROPORTION * len(values)))
    for n_others in range(max(len(ordered) - most, _FEWEST_OTHERS), len(ordered)):
        reach, usual = float(ordered[n_others - 1]), float(ordered[n_others // 2])
        widest_gap = _FAR * (reach / usual) * max(1, _ENOUGH_OTHERS / n_others)
        if float(ordered[n_others]) / reach > widest_gap:
            return np.unique(values[distances > reach])
    return values[:0]


def refuse_wild_values(
    name: str, values: Array, rows: Array, parser: Parser, trained: Array | None = None
) -> None:
    """`rows` are the values' row numbers. `trained` are the training table's values."""
    real = numbers_among(parser.options.not_missing)
    known = values if trained is None else np.append(trained, values)
    known = known[~np.isnan(known) & ~np.isin(known, real)]
    if not len(known) or not (is_wild := np.isin(values, wild := wild_values(known))).any():
        return
    others = known[~np.isin(known, wild)]
    numbers = ", ".join(map(cell_text, np.unique(values[is_wild])[:10].tolist()))
    raise InputError(
        f"The target {name!r} holds {numbers} in row {listed(rows[is_wild].tolist(), 5)} of "
        f"{parser.source}, far from all its other values ({others.min():g} to {others.max():g}). "
        f"If that is a mistake, correct or empty the cell, or set `read.missing: [{numbers}]`. "
        f"If it is real, set `read.not_missing: [{numbers}]`, or give a command "
        f"--not-missing={numbers.replace(', ', ' --not-missing=')}."
    )
