"""What a model remembers of its training rows, so that new rows can be compared with them.

Each column is summed up on its own, in proportions and rounded quantiles. No row is in it, nor a
smallest or a largest value, nor the count of a rare category.
"""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treeport.cleaning.cleaning import Cleaning
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.models.fitted.calendar_columns import calendar_columns
from treeport.table.columns.column import DATE, Column
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array

FEWEST_ROWS = 5  # beyond each quantile, and in each category that is counted
_LOWER_QUANTILES = (0.01, 0.05, 0.1, 0.25)
_MOST_LEVELS, _MOST_DATES = 50, 3
_FEWEST_STRETCHES = 5
_ENOUGH_RUNS = 40
_SAME = 1e-6  # a number stays itself in single precision

AtLeastOne = Annotated[float, Meta(ge=1, le=1e18)]
Finite = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]


class EventRates(Struct):
    """The proportion of rows in which each event held, and the effective sample size."""

    proportions: list[Annotated[float, Meta(ge=0, le=1)]]
    n_units: AtLeastOne  # rows, or whole groups
    run: AtLeastOne  # this many rows that follow each other in time say no more than one


class NumberSummary(Struct):
    """The quantiles of a column's values other than 0, which could otherwise hide the rest."""

    edges: Annotated[list[Finite], Meta(min_length=1)]
    quartiles: tuple[Finite, Finite, Finite]
    rates: EventRates  # below each edge, then above each


class CategorySummary(Struct):
    levels: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)]  # the commonest
    rates: EventRates


class ColumnSummary(Struct, omit_defaults=True):
    missing: EventRates
    zero: EventRates | None = None
    numbers: NumberSummary | None = None
    categories: CategorySummary | None = None
    unseen: EventRates | None = None  # how often a fresh row is expected to bring a new category

    @property
    def of_values(self) -> list[EventRates]:
        rates = [summary.rates for summary in (self.numbers, self.categories) if summary]
        return [*rates, self.zero] if self.zero else rates

    def fits(self, column: Column) -> bool:
        """Whether a summary that came from a file is sound."""
        numbers, categories = self.numbers, self.categories
        sizes = [(rates, 1) for rates in (self.missing, self.zero, self.unseen) if rates]
        sizes += [(numbers.rates, 2 * len(numbers.edges))] if numbers else []
        sizes += [(categories.rates, len(categories.levels))] if categories else []
        has_levels = not categories or max(categories.levels) < len(column.levels)
        return has_levels and all(len(rates.proportions) == size for rates, size in sizes)


class TrainingSummary(Struct):
    columns: list[ColumnSummary]  # one for each of the cleaning's
    group_size: AtLeastOne  # of the average row's group

    def fits(self, columns: tuple[Column, ...]) -> bool:
        same_count = len(self.columns) == len(columns)
        return same_count and all(map(ColumnSummary.fits, self.columns, columns))


def beyond_edges(values: Array, edges: list[float]) -> Array:
    """Events x rows, in the order of `NumberSummary.rates`."""
    edge = np.array(edges)[:, None]
    with np.errstate(over="ignore"):
        slack = _SAME * abs(edge)
        return np.concatenate([values < edge - slack, values > edge + slack])


def in_levels(values: Array, levels: list[int]) -> Array:
    return values == np.array(levels)[:, None]


def n_whole_groups(groups: Array) -> float:
    """Kish's effective number of groups, if each group's rows were all alike."""
    return max(len(groups) ** 2 / max(float(np.square(np.bincount(groups)).sum()), 1), 1)


def _run_length(events: Array) -> float:
    """The variance inflation from autocorrelation in time, estimated by batch means."""
    n_rows, longest = events.shape[1], 1.0
    if n_rows < 2 * _FEWEST_STRETCHES:
        return longest
    proportions = events.mean(axis=1)
    variance = float(np.sum(proportions * (1 - proportions)))
    sums, length = events, 1
    while variance and (n_stretches := sums.shape[1] // 2) >= _FEWEST_STRETCHES:
        end, length = 2 * n_stretches, 2 * length
        sums = np.add(sums[:, 0:end:2], sums[:, 1:end:2], dtype=np.int32)
        ratio = float(sums.var(axis=1, ddof=1).sum()) / length / variance
        if ratio > 1 + 2 * math.sqrt(2 / (n_stretches - 1)):  # beyond chance
            longest = max(longest, ratio)
    # A series that has swung only a few times has shown only a part of how far it swings.
    return longest if longest == 1 else longest * max(1, _ENOUGH_RUNS * longest / n_rows) ** 2


def coarsely_rounded(value: float, spread: float, rounding: str) -> float:
    """Round to two digits, or to as many as it takes to tell the column's values apart."""
    # A value far beyond the spread, as infinity is, has no digits that fine.
    scale = Decimal(max(min(abs(value), spread or math.inf), math.ulp(value)))
    rounded = Decimal(repr(value)).quantize(Decimal(1).scaleb(scale.adjusted() - 1), rounding)
    return min(max(float(rounded), -LARGEST), LARGEST)


def _share_runs(summaries: list[ColumnSummary], n_rows: int) -> None:
    """Raises run lengths to the column's longest and the table's median, as each is noisy."""
    summaries = [summary for summary in summaries if summary.of_values]
    longest = [max(rates.run for rates in summary.of_values) for summary in summaries]
    typical = float(np.median(longest or 1))
    is_short = typical > 1 and n_rows < _ENOUGH_RUNS * typical
    for summary, run in zip(summaries, longest, strict=True):
        shared = summary.of_values
        if is_short:  # it may not have met what comes and goes rarely
            shared += filter(None, [summary.unseen])
            shared += [summary.missing] if any(summary.missing.proportions) else []
        if summary.missing.run > 1:
            summary.missing.run = max(summary.missing.run, typical)
        for rates in shared:
            rates.run = max(rates.run, run, typical)


class _Summariser:
    def __init__(self, groups: Array | None, orders: list[Array]) -> None:
        self._groups, self._orders = groups, orders

    def _rates(self, events: Array, among: Array) -> EventRates:
        """`events` has an entry for every row, and holds for none but those `among`."""
        n_rows = int(np.count_nonzero(among))
        n_units = n_rows if self._groups is None else n_whole_groups(self._groups[among])
        runs = [_run_length(events.take(order[among[order]], axis=1)) for order in self._orders]
        proportions = [round(int(np.count_nonzero(event)) / n_rows, 4) for event in events]
        return EventRates(proportions, round(float(n_units), 1), round(max(runs, default=1.0), 1))

    def _numbers(self, values: Array) -> NumberSummary | None:
        among = ~np.isnan(values) & (values != 0)
        ordered = np.sort(values[among])
        if len(ordered) <= 4 * FEWEST_ROWS:
            return None
        ranks = [max(int(level * len(ordered)), FEWEST_ROWS) for level in _LOWER_QUANTILES]
        lower, upper = ordered[ranks].tolist(), ordered[::-1][ranks].tolist()
        median, spread = float(ordered[len(ordered) // 2]), upper[-1] - lower[-1]
        low, middle, high = (
            coarsely_rounded(value, spread, ROUND_HALF_EVEN)
            for value in (lower[-1], median, upper[-1])
        )
        edges = {middle, *(coarsely_rounded(value, spread, ROUND_FLOOR) for value in lower)}
        edges.update(coarsely_rounded(value, spread, ROUND_CEILING) for value in upper)
        rates = self._rates(beyond_edges(values, sorted(edges)) & among, among)
        return NumberSummary(sorted(edges), (low, middle, high), rates)

    def _categories(self, values: Array, known: Array) -> CategorySummary | None:
        counts = np.bincount(values[known].astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        levels = sorted(commonest[counts[commonest] >= FEWEST_ROWS].tolist())
        if not levels:
            return None
        return CategorySummary(levels, self._rates(in_levels(values, levels), known))

    def _unseen(self, values: Array, known: Array) -> EventRates:
        """Good and Turing's estimate: the rows whose category no other row or group has."""
        codes = values[known].astype(np.intp)
        owners = np.arange(len(codes)) if self._groups is None else self._groups[known]
        an_owner = np.zeros(codes.max() + 1, np.intp)
        an_owner[codes] = owners
        is_alone = np.zeros(len(values), bool)
        is_alone[known] = np.bincount(codes, owners != an_owner[codes])[codes] == 0
        rates = self._rates(is_alone[None], known)
        rates.n_units = max(rates.n_units / 2, 1)  # it varies up to twice as much as a proportion
        for order in self._orders:  # where categories have come with time, more will
            in_time = values[order[known[order]]]
            came_late = ~np.isin(in_time, in_time[: len(in_time) // 2])
            rates.run = max(rates.run, _run_length(came_late[None]))
        return rates

    def column(self, column: Column, values: Array, tells_time: bool) -> ColumnSummary:
        known = ~np.isnan(values)
        summary = ColumnSummary(self._rates(~known[None], np.ones(len(values), bool)))
        if tells_time or np.count_nonzero(known) < FEWEST_ROWS:
            return summary
        if column.has_levels:
            summary.categories = self._categories(values, known)
            summary.unseen = self._unseen(values, known)
        else:
            summary.zero = self._rates((values == 0)[None], known)
            summary.numbers = self._numbers(values)
        return summary


def _orders_in_time(cleaning: Cleaning, values: Array, times: Array | None) -> list[Array]:
    dates = [values[:, i] for i, column in enumerate(cleaning.columns) if column.kind == DATE]
    clocks = dates[:_MOST_DATES] if times is None else [times]
    return [np.argsort(clock, kind="stable")[: (~np.isnan(clock)).sum()] for clock in clocks]


def summarise(
    cleaning: Cleaning,
    values: Array,
    groups: Array | None,
    times: Array | None,
    time: TimeColumns | None,
) -> TrainingSummary:
    """`values` are the training rows, not yet cleaned, and `time` is what the split goes by."""
    orders = _orders_in_time(cleaning, values, times)
    calendar = calendar_columns(
        cleaning, values, [*time.names, *time.reads] if time else [], orders
    )
    summariser = _Summariser(groups, orders)
    columns = [
        summariser.column(column, values[:, index].copy(), index in calendar)
        for index, column in enumerate(cleaning.columns)
    ]
    _share_runs(columns, len(values))
    n_units = len(values) if groups is None else n_whole_groups(groups)
    return TrainingSummary(columns, round(len(values) / n_units, 2))
