"""A column's usual values, beyond which the form warns. Rounded, to reveal no training row."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np
from msgspec import Struct

from treeport.limits import FEWEST_ROWS
from treeport.models.fitted.training_summary import coarsely_rounded
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.values.dates import DAY
from treeport.table.values.numbers import LARGEST

_TAIL = 0.05


class UsualValues(Struct):
    """A value below `least` or above `most` is far outside the stretch that `text` gives."""

    text: str
    least: float
    most: float


def _whole_months(low: float, high: float) -> tuple[float, float]:
    months = np.array([low, high], np.int64).astype("datetime64[s]").astype("datetime64[M]")
    start, end = (months + np.array([0, 1])).astype("datetime64[s]").astype(float).tolist()
    return start, end - DAY


def _rounded_outwards(column: Column, low: float, high: float) -> tuple[float, float]:
    if column.kind == DATE:
        return _whole_months(low, high)
    unit = next(seconds for seconds in (3600, 60, 1) if seconds == 1 or high - low >= 10 * seconds)
    unit = unit if column.is_duration else 1
    spread = (high - low) / unit
    return (
        coarsely_rounded(low / unit, spread, ROUND_FLOOR) * unit,
        coarsely_rounded(high / unit, spread, ROUND_CEILING) * unit,
    )


def usual_values(column: Column, values: Values) -> UsualValues | None:
    """None for categories, and for too few values."""
    ordered = np.sort(values[np.abs(values) < LARGEST])
    if column.has_levels or len(ordered) <= 4 * FEWEST_ROWS:
        return None
    (low, high), (inner_low, inner_high) = (
        _rounded_outwards(column, *ordered[[rank, -1 - rank]].tolist())
        for rank in (FEWEST_ROWS - 1, max(int(_TAIL * len(ordered)), FEWEST_ROWS))
    )
    # A long tail goes on beyond the bound, so it gets a wider margin.
    margin = _TAIL * high - _TAIL * low
    least, most = low - max(margin, inner_low - low), high + max(margin, high - inner_high)
    shown = replace(column, whole=True)  # a date needs no time of day
    stretch = " to ".join(shown.text(bound, 15) for bound in sorted({low, high}))
    return UsualValues(stretch, max(least, 0 if low >= 0 else -LARGEST), min(most, LARGEST))
