"""Detects drift: compares new rows with a model's summary of its training rows.

Every comparison is of one proportion, then and now. It is reported if the change is both large
and, allowing for all the comparisons that are made, beyond chance.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.errors import InputError, listed
from treeport.evaluate.monitoring.row_sample import RowSample
from treeport.models.fitted.model import Model
from treeport.models.fitted.training_summary import (
    FEWEST_ROWS,
    CategorySummary,
    EventRates,
    NumberSummary,
    TrainingSummary,
    beyond_edges,
    in_levels,
    n_whole_groups,
)
from treeport.table.columns.parser import Parser
from treeport.table.read import TableFile
from treeport.table.rows.cells import Cells
from treeport.table.text.names import optional_column
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN
from treeport.wording import joined, number, percent, plural

_FALSE_ALARMS = 0.05  # for the whole table
_CHECKS_OF_A_COLUMN = 4
_LEAST_EFFECT = 0.4  # Cohen's h: from 50% to 70%, from 20% to 38%, or from 5% to 17%
_LEAST_ROWS = 0.05  # the proportion of all rows that a shift must touch
_NEARLY_ALL = 0.8
_MOST_WARNINGS = 10


class Shift(NamedTuple):
    size: float  # the change in a proportion
    text: str  # follows the column's name


class _Change(NamedTuple):
    event: int
    was: float
    now: float

    @property
    def size(self) -> float:
        return abs(self.now - self.was)

    def told(self, what: str, of: str = "rows") -> Shift:
        then = f"against {percent(self.was)} in training"
        return Shift(self.size, f"is {what} in {percent(self.now)} of the {of}, {then}.")


def _divergence(p: float, q: float) -> float:
    return sum(a * math.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a > 0 and b > 0)


def _log_ways(n: float, proportion: float) -> float:
    chosen = n * proportion
    return math.lgamma(n + 1) - math.lgamma(chosen + 1) - math.lgamma(n - chosen + 1)


def _surprise(change: _Change, n_then: float, n_now: float) -> float:
    """Minus the log of a cautious p-value for Fisher's test, which may take fractions of rows.

    It is Chernoff's bound or, where a count is near 0, the chance of these very counts.
    """
    was, now, n_both = change.was, change.now, n_then + n_now
    pooled = (n_then * was + n_now * now) / n_both
    bound = n_then * _divergence(was, pooled) + n_now * _divergence(now, pooled)
    return min(bound, _log_ways(n_both, pooled) - _log_ways(n_then, was) - _log_ways(n_now, now))


class _ColumnCheck:
    def __init__(
        self, cleaning: Cleaning, summary: TrainingSummary, sample: RowSample, index: int
    ) -> None:
        self._column, self._summary = cleaning.columns[index], summary.columns[index]
        self._sample, self._group_size = sample, summary.group_size
        self._values, self._new_categories = sample.values[:, index], sample.new_categories(index)
        self._known = ~np.isnan(self._values)
        self._allowed = _FALSE_ALARMS / len(summary.columns) / _CHECKS_OF_A_COLUMN

    def _n_units(self, among: Array, run: float) -> float:
        """The effective sample size of the rows `among`."""
        groups, n_sampled = self._sample.groups, int(np.count_nonzero(among))
        alike = max(run, self._group_size) if groups is None else run
        n_units = n_sampled / (1 + (alike - 1) * len(among) / self._sample.n_rows)
        return max(n_units if groups is None else min(n_units, n_whole_groups(groups[among])), 1)

    def _change(
        self, rates: EventRates, events: Array, among: Array, n_tried: float, rises: bool = False
    ) -> _Change | None:
        """The largest change that is large and significant. `events` covers the rows `among`."""
        n_rows = events.shape[1]
        if n_rows < FEWEST_ROWS:
            return None
        now = (events.sum(axis=1) / n_rows).tolist()
        changes = map(_Change, range(len(now)), rates.proportions, now)
        large = [change for change in changes if change.size * n_rows >= _LEAST_ROWS * len(among)]
        large.sort(key=lambda change: (-round(change.size, 3), change.now < change.was))
        for change in large:
            effect = 2 * (math.asin(math.sqrt(change.now)) - math.asin(math.sqrt(change.was)))
            if (effect if rises else abs(effect)) < _LEAST_EFFECT:
                continue
            n_then, n_now = max(rates.n_units / rates.run, 1), self._n_units(among, rates.run)
            if _surprise(change, n_then, n_now) > math.log(n_tried / self._allowed):
                return change
        return None

    def _missing(self) -> Shift | None:
        everywhere = np.ones(len(self._values), bool)
        change = self._change(self._summary.missing, ~self._known[None], everywhere, 1, rises=True)
        return change.told("missing") if change else None

    @property
    def _rows(self) -> str:
        return "rows" if self._known.all() else "rows that have a value"

    def _zero(self, rates: EventRates) -> Shift | None:
        change = self._change(rates, (self._values[self._known] == 0)[None], self._known, 2)
        return change.told(self._column.text(0), self._rows) if change else None

    def _unseen(self, rates: EventRates) -> Shift | None:
        is_new = self._values[self._known] == UNSEEN
        change = self._change(rates, is_new[None], self._known, 1, rises=True)
        if not change:
            return None
        names = self._new_categories
        what = f"is {listed(names)}, which" if len(names) == 1 else "has categories that"
        text = f"{what} training never saw, in {percent(change.now)} of the {self._rows}"
        if len(names) > 1:
            text += f", such as {listed(names[:3])}"
        if change.was >= 0.01:
            text += f"; about {percent(change.was)} was to be expected"
        return Shift(change.size, f"{text}.")

    def _categories(self, summary: CategorySummary) -> Shift | None:
        rates, names = summary.rates, [repr(self._column.levels[code]) for code in summary.levels]
        events = in_levels(self._values[self._known], summary.levels)
        if change := self._change(rates, events, self._known, 2 * len(names)):
            return change.told(names[change.event], self._rows)
        # Many categories may each have risen a little. Any set of them could have been picked.
        rises = events.sum(axis=1) - np.array(rates.proportions) * events.shape[1]
        risen = [level for level in np.argsort(-rises, kind="stable").tolist() if rises[level] > 0]
        was = min(sum(rates.proportions[level] for level in risen), 1)
        together = EventRates([was], rates.n_units, rates.run)
        in_any = events[risen].sum(axis=0, keepdims=True)
        if change := self._change(together, in_any, self._known, 2.0 ** len(names), True):
            return change.told(joined([names[level] for level in risen], "or", most=3), self._rows)
        return None

    def _far_out(self, summary: NumberSummary, among: Array) -> _Change | None:
        """Detects nearly all values lying far beyond training's, even in a column that wanders."""
        rates, low, high = summary.rates, summary.edges[0], summary.edges[-1]
        width, values = high - low or abs(high), self._values[among]
        floor = max(low - width, low / 4) if low > 0 else low - width
        outermost = EventRates([rates.proportions[0], rates.proportions[-1]], rates.n_units, 1)
        events = np.stack([values < floor, values > high + width])
        change = self._change(outermost, events, among, 2, rises=True)
        if not change or change.now < _NEARLY_ALL:
            return None
        event = change.event * (len(rates.proportions) - 1)
        return _Change(event, change.was, float(beyond_edges(values, summary.edges)[event].mean()))

    def _numbers(self, summary: NumberSummary) -> Shift | None:
        among, edges = self._known & (self._values != 0), summary.edges
        values = self._values[among]
        change = self._change(summary.rates, beyond_edges(values, edges), among, 4 * len(edges))
        if not change and summary.rates.run > 1:
            change = self._far_out(summary, among)
        if not change:
            return None
        zero = self._summary.zero
        has_zeros = np.any(self._values == 0) or (zero and any(zero.proportions))
        now = np.quantile(values, [0.25, 0.5, 0.75], method="nearest").tolist()
        then = list(summary.quartiles)
        hint = _about_units(then, now)
        if hint or not then[0] <= now[1] <= then[2]:
            where = ", where it is not 0," if has_zeros else ""
            text = f"is{where} typically {self._typical(now)}; in training it was "
            if self._typical(now) != self._typical(then):
                return Shift(change.size, f"{text}{self._typical(then)}.{hint}")
        side, edge = divmod(change.event, len(edges))
        what = f"{('below', 'above')[side]} {self._column.text(edges[edge], 15)}"
        return change.told(what, "rows where it is not 0" if has_zeros else self._rows)

    def _typical(self, quartiles: list[float]) -> str:
        low, middle, high = (self._column.text(value, 4) for value in quartiles)
        return middle if low == high else f"{middle} (the middle half: {low} to {high})"

    def shifts(self) -> Iterator[Shift]:
        """The column's shifts: at most one in its missing values, and one in its other values."""
        summary = self._summary
        others = [
            summary.unseen and self._unseen(summary.unseen),
            summary.categories and self._categories(summary.categories),
            summary.numbers and self._numbers(summary.numbers),
            summary.zero and self._zero(summary.zero),
        ]
        yield from filter(None, [self._missing(), next(filter(None, others), None)])


def _about_units(then: list[float], now: list[float]) -> str:
    """A hint that the units have changed, if all quartiles moved by much the same factor."""
    ratios = [new / old if old else math.nan for old, new in zip(then, now, strict=True)]
    factor = ratios[1]
    if not all(0 < factor / 1.3 < ratio < factor * 1.3 for ratio in ratios) or 0.6 < factor < 1.5:
        return ""
    times = number(float(f"{max(factor, 1 / factor):.2g}"))
    return f" That is about {times} times {'larger' if factor > 1 else 'smaller'}: other units?"


def find_shifts(
    cleaning: Cleaning, summary: TrainingSummary, sample: RowSample
) -> list[tuple[str, Shift]]:
    """All shifts, each with its column's name, the largest first."""
    if sample.n_rows < FEWEST_ROWS:
        return []
    shifts = [
        (column.name, shift)
        for index, column in enumerate(cleaning.columns)
        for shift in _ColumnCheck(cleaning, summary, sample, index).shifts()
    ]
    # A derived column would only repeat what is said of the column that it is made from.
    shifted = {name for name, _ in shifts}
    derived = [derivation.name for derivation in cleaning.derived]
    repeats = {name for name in derived if shifted.intersection(cleaning.inputs_of([name]))}
    shifts = [(name, shift) for name, shift in shifts if name not in repeats]
    return sorted(shifts, key=lambda pair: -pair[1].size)


class DriftCheck:
    """Checks a table for drift, a chunk at a time. A model without a summary finds none."""

    def __init__(self, model: Model, source: str) -> None:
        self._model, self._source = model, source
        self._derived = {derivation.name for derivation in model.cleaning.derived}
        self._sample = RowSample(len(model.cleaning.columns))

    def add(self, cells: Cells, values: Array) -> None:
        """Add a chunk. `values` are what the model has parsed from its cells."""
        model = self._model
        if not model.origin:
            return
        categories = {
            index: model.column(cells, column.name, self._source)
            for index, column in enumerate(model.cleaning.columns)
            if column.has_levels and column.name not in self._derived
        }
        group = optional_column(model.origin.group, list(cells.columns))
        self._sample.add(values, categories, cells.columns[group] if group else None)

    def parsed_chunks(
        self, rows: TableFile, parser: Parser, as_typed: str | None = None
    ) -> Iterator[tuple[Cells, Array]]:
        """Adds a file's rows, and gives each chunk's cells with what the model parses from them."""
        has_rows = False
        for cells in rows.chunks(as_typed=as_typed):
            if len(cells.rows):
                values = self._model.parse(cells, parser)
                self.add(cells, values)
                has_rows = True
                yield cells, values
        parser.finish()
        if not has_rows:
            raise InputError(f"{rows.path} has a header but no rows.")

    def warnings(self) -> list[str]:
        if not self._model.origin:
            return []
        shifts = find_shifts(self._model.cleaning, self._model.origin.summary, self._sample)
        shown = shifts[:_MOST_WARNINGS]
        warnings = [f"{self._source} has shifted: {name} {shift.text}" for name, shift in shown]
        named = {name for name, _ in shown}
        if rest := list(dict.fromkeys(name for name, _ in shifts if name not in named)):
            count = plural(len(rest), "more column")
            warnings.append(f"{self._source} has shifted in {count}: {joined(rest, most=20)}.")
        return warnings
