"""Groups rows by a column's values, finely enough that an effect on few rows still shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Decimal
from functools import lru_cache
from itertools import count, pairwise
from typing import Literal

import numpy as np
from msgspec import Struct

from treeport.limits import FEWEST_ROWS
from treeport.table.columns.column import DATE, Column
from treeport.table.values.dates import DAY
from treeport.trees.compiled import Array
from treeport.wording import joined

_MOST_RANGES, _ROWS_PER_RANGE = 24, 50
_MOST_LEVELS, _STRONGEST_LEVELS, _PROBED_LEVELS = 12, 8, 1000
_SAMPLE = 50_000
_TAIL = 0.0025 / 2 ** np.arange(1, 5)
_QUANTILES = np.concatenate([_TAIL, np.linspace(0, 1, 401), 1 - _TAIL])
_LEAST_PART = 0.01  # of the rows, in a range; the outcome of fewer is too noisy to show
_NEARLY_BEST = 0.97  # of the best cut's gain: a rounder cut may give up the rest

# For some of a column's values: the model's mean outputs at each, as values x outputs.
Probe = Callable[[Array], Array]


class ValueGroup(Struct):
    """Rows with one value, a range of numbers, or any of the categories that are not named."""

    kind: Literal["value", "range", "rare", "others"]
    n_rows: int
    value: float = np.nan  # NaN is the missing value; a range gives a round one near its middle
    low: float = np.nan  # numbers run from `low` to just under `high`
    high: float = np.nan

    @property
    def is_ordered(self) -> bool:
        return not np.isnan(self.low)


def _range_text(column: Column, low: float, high: float) -> str:
    below, above = ("before", "or later") if column.kind == DATE else ("under", "or more")
    if column.kind == DATE and all(np.isinf(end) or end % DAY == 0 for end in (low, high)):
        column = replace(column, whole=True)  # whole days need no time of day
    if low == -np.inf:
        return "not missing" if high == np.inf else f"{below} {column.text(high, 15)}"
    if high == np.inf:
        return f"{column.text(low, 15)} {above}"
    if column.whole:
        return f"{column.text(low, 15)} to {column.text(high - column.step, 15)}"
    return f"{column.text(low, 15)} to {below} {column.text(high, 15)}"


def describe(column: Column, groups: Sequence[ValueGroup]) -> str:
    """The words that follow "is". Several groups of numbers must be neighbours, in order."""
    first, last = groups[0], groups[-1]
    if first.is_ordered and (len(groups) > 1 or first.kind == "range"):
        return _range_text(column, first.low, last.high)
    pooled = {"rare": "a rare category", "others": "another category"}
    return joined(
        [pooled.get(group.kind) or column.text(group.value, 15) for group in groups], "or"
    )


def prominence(weight: Array, distance: Array) -> Array:
    """How much groups stand out. The cube lets a large effect on few rows beat a small one."""
    return weight * distance**3


def _round_steps(is_time: bool, largest: float) -> Iterator[Decimal]:
    if is_time:
        yield from map(Decimal, (DAY, 3600, 600, 60, 10))
    for power in count(0 if is_time else Decimal(largest).adjusted() + 1, -1):
        yield Decimal(1).scaleb(power)
        yield Decimal(5).scaleb(power - 1)


def _is_time(column: Column) -> bool:
    return column.kind == DATE or column.is_duration


@lru_cache(1 << 13)  # the models of a run ask about the same columns
def _roundest(is_time: bool, above: float, up_to: float) -> tuple[float, float]:
    """The roundest number in an interval, and the step that it is a multiple of."""
    top, steps = Decimal(str(up_to)), _round_steps(is_time, max(abs(above), abs(up_to)))
    tried = ((float((top / step).to_integral(ROUND_FLOOR) * step), float(step)) for step in steps)
    return next(pair for pair in tried if pair[0] > above)


def _best_cuts(effects: Array, weights: Array, counts: Array, steps: Array, most: int) -> Array:
    """The bins that begin a range: a regression tree on the bins' effects, grown best first."""
    # Where the model is flat, the rank keeps the ranges of similar size.
    rank = (weights.cumsum() - weights / 2) / weights.sum()
    centred = effects - np.average(effects, 0, weights)
    spread = np.sqrt(np.average(centred**2, 0, weights).sum()) or 1.0
    sums, mass, rows = (
        np.insert(per_bin.cumsum(axis=0), 0, 0, axis=0)
        for per_bin in (
            np.column_stack([centred / spread, rank]) * weights[:, None],
            weights,
            counts,
        )
    )
    edges, candidates = np.array([0, len(counts)]), np.arange(1, len(counts))
    fewest = max(FEWEST_ROWS, rows[-1] * _LEAST_PART)
    while len(edges) <= most:
        after = np.searchsorted(edges, candidates)
        start, end = edges[after - 1], edges[after]
        allowed = np.minimum(rows[candidates] - rows[start], rows[end] - rows[candidates]) >= fewest
        if not allowed.any():
            break
        cut, start, end = candidates[allowed], start[allowed], end[allowed]
        left, right = mass[cut] - mass[start], mass[end] - mass[cut]
        gap = (sums[cut] - sums[start]) / left[:, None] - (sums[end] - sums[cut]) / right[:, None]
        gain = (gap**2).sum(axis=1) * left * right / (left + right)
        best = np.lexsort((gain, steps[cut - 1], gain >= _NEARLY_BEST * gain.max()))[-1]
        edges = np.sort(np.append(edges, cut[best]))
    return edges[1:-1]


def _range(column: Column, values: Array, low: float, high: float) -> ValueGroup:
    if values.min() == values.max():
        return ValueGroup("value", len(values), float(values[0]), low, high)
    sample = values[:: 1 + len(values) // 1000]
    lower, upper = np.quantile(sample, [0.35, 0.65], method="nearest").tolist()
    middle = _roundest(_is_time(column), lower, upper)[0] if lower < upper else lower
    return ValueGroup("range", len(values), middle, low, high)


def _of_numbers(
    column: Column, values: Array, weights: Array, probe: Probe
) -> list[tuple[ValueGroup, Array]]:
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows):
        return []
    sample = rows[:: 1 + len(rows) // _SAMPLE]
    quantiles = np.unique(np.quantile(values[sample], _QUANTILES, method="lower"))
    between = [_roundest(_is_time(column), *pair) for pair in pairwise(quantiles.tolist())]
    cuts, steps = np.reshape(between, (-1, 2)).T
    bins = np.searchsorted(cuts, values[sample], side="right")
    most = int(np.clip(len(rows) // _ROWS_PER_RANGE, 4, _MOST_RANGES))
    mass, counts = np.bincount(bins, weights[sample]), np.bincount(bins)
    starts, groups = _best_cuts(probe(quantiles), mass, counts, steps, most), []
    for low, high in pairwise([-np.inf, *cuts[starts - 1].tolist(), np.inf]):
        inside = np.flatnonzero((low <= values) & (values < high))
        groups.append((_range(column, values[inside], low, high), inside))
    return groups


def _of_categories(
    column: Column, values: Array, weights: Array, probe: Probe
) -> list[tuple[ValueGroup, Array]]:
    rows, n_levels = np.flatnonzero(~np.isnan(values)), len(column.levels)
    codes = values[rows].clip(max=n_levels).astype(np.intp)  # the last: only test rows have it
    counts = np.bincount(codes, minlength=n_levels + 1)
    is_common = np.append(counts[:-1] >= FEWEST_ROWS, False)
    named = np.argsort(-counts[:-1], kind="stable")[: min(is_common.sum(), _PROBED_LEVELS)]
    if len(named) > _MOST_LEVELS:
        effects, mass = probe(named.astype(float)), np.bincount(codes, weights[rows])[named]
        distance = np.abs(effects - np.average(effects, 0, mass)).max(axis=1)
        strongest = named[np.argsort(-prominence(mass, distance), kind="stable")]
        wanted = dict.fromkeys([*strongest[:_STRONGEST_LEVELS], *named])
        named = np.array(list(wanted)[:_MOST_LEVELS])
    groups = [
        (ValueGroup("value", int(counts[code]), float(code)), rows[codes == code])
        for code in np.sort(named)
    ]
    others, rare = rows[is_common[codes] & ~np.isin(codes, named)], rows[~is_common[codes]]
    return [
        *groups,
        (ValueGroup("others", len(others)), others),
        (ValueGroup("rare", len(rare)), rare),
    ]


def value_groups(
    column: Column, values: Array, weights: Array, probe: Probe
) -> list[tuple[ValueGroup, Array]]:
    """Each group that is large enough to show, with its rows. Missing values come last."""
    groups = (_of_categories if column.has_levels else _of_numbers)(column, values, weights, probe)
    missing = np.flatnonzero(np.isnan(values))
    groups.append((ValueGroup("value", len(missing)), missing))
    return [(group, rows) for group, rows in groups if group.n_rows >= FEWEST_ROWS]
