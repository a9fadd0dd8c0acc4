"""Fits a scorecard's terms to a teacher's predictions, one term at a time.

Every line has a price. It starts high, so that the strongest columns claim the effects that they
share with others, and falls until the card is full or further lines would only follow chance.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from treeport.limits import FEWEST_ROWS
from treeport.models.scorecard.axes import Axis, axis_of
from treeport.models.scorecard.merging import (
    Prices,
    bands_of_pair,
    by_line,
    lines_of_column,
    lines_of_pair,
    means_of,
    monotone,
    parts_of,
)
from treeport.models.scorecard.scales import Scale
from treeport.models.scorecard.terms import Term
from treeport.trees.compiled import Array
from treeport.trees.steps import add_up, gain_of, subtract

USUAL_LINES = 100
_BINS, _CATEGORIES = 96, 250  # the most, of a column alone
_PAIR_BINS, _PAIR_CATEGORIES = 24, 30
# Prices, in units of what chance gains on the real target. They can be low, as the teacher's
# predictions hold little of that noise.
_LINE, _LEAST_LINE, _TURN, _PAIR, _SURE_PAIR = 0.5, 0.15, 4.0, 2.0, 16.0
# On top, for a column, a set of categories or a turn, as far as the teacher has copied the noise.
_DOUBT = 8.0
_MOST_DOUBT = 0.03  # of the total; where classes hardly overlap, there is little left to gain
_SURE_PAIR_OF_TOTAL = 0.01
_LINE_OF_MISFIT = 2.0  # what no sum of terms can match is noise too
_FIRST_PRICE = 0.02  # of all that there is to gain
_FASTEST_FALL = 0.4
_MOST_SWEEPS, _LAST_SWEEPS = 16, 4
_FEWEST_PAIRED_COLUMNS = 10


class Limits(NamedTuple):
    lines: int  # with the base
    pairs: int
    is_cautious: bool  # a pair must clearly help


class Columns(NamedTuple):
    """Those that a scorecard may use, the most promising first."""

    alone: list[Axis]
    in_pair: Callable[[int], Axis]
    directions: Array  # by column: 1 or -1 if its points may only rise or fall

    @classmethod
    def of(cls, X: Array, n_levels: Array, order: list[int], directions: Array) -> "Columns":
        alone = [axis_of(X, n_levels, column, _BINS, _CATEGORIES) for column in order]
        in_pair = cache(lambda column: axis_of(X, n_levels, column, _PAIR_BINS, _PAIR_CATEGORIES))
        return cls(alone, in_pair, directions)


class Backfit:
    def __init__(self, columns: Columns, scale: Scale, limits: Limits) -> None:
        self._columns, self.scale, self._limits = columns, scale, limits
        raw, hessians = scale.teacher, scale.linearised(scale.teacher)[1]
        self.base = (raw * hessians).sum(axis=0) / hessians.sum(axis=0)
        self._residuals, self._hessians = scale.linearised(np.tile(self.base, (len(raw), 1)))
        self.terms = [Term.empty(len(self.base), axis) for axis in columns.alone]
        self._fewest_rows = float(np.clip(len(raw) // 10, 1, FEWEST_ROWS))
        self._thrift = max(min(USUAL_LINES / limits.lines, 1), _LEAST_LINE / _LINE)
        to_gain = float((np.square(self._residuals) / self._hessians).sum())
        self._by_chance = max(_LINE * self._thrift * scale.noise, 1e-200)
        doubt = _DOUBT * scale.closeness * self._thrift * scale.noise
        self._doubt = min(doubt, _MOST_DOUBT * scale.total)
        self._price = max(_FIRST_PRICE * to_gain, self._by_chance)
        self._pair_price = _PAIR * scale.noise
        if limits.is_cautious:
            self._pair_price = max(_SURE_PAIR * scale.noise, _SURE_PAIR_OF_TOTAL * scale.total)

    @property
    def n_lines(self) -> int:
        return 1 + sum(term.n_lines for term in self.terms)

    @property
    def raw(self) -> Array:
        raw = np.tile(self.base, (len(self._residuals), 1))
        for term in self.terms:
            if term.n_lines:
                raw += term.points[term.lines].take(term.bins, axis=0)
        return raw

    @property
    def _prices(self) -> Prices:
        turn = max(1.5 * self._price, _TURN * self._thrift * self.scale.noise)
        return Prices(self._price, self._price + self._doubt, turn + self._doubt, self._fewest_rows)

    @property
    def _cell_prices(self) -> Prices:
        """A pair's cells have no trend to follow, and more ways to fit noise than steps have."""
        return self._prices._replace(line=self._price + self._doubt / 2)

    def _direction(self, term: Term) -> float:
        return float(self._columns.directions[term.axes[0].column])

    def _sums(self, term: Term) -> Array:
        """By bin, with the term's own points taken out of the model."""
        sums = np.zeros((len(term.lines), 2 * len(self.base) + 1))
        add_up(term.bins, self._residuals, self._hessians, sums)
        if term.n_lines:
            residuals, hessians, _ = parts_of(sums)
            residuals += hessians * term.points[term.lines]
        return sums

    def _set_points(self, term: Term, lines: Array, totals: Array) -> None:
        """`totals` are the sums by line. The points' mean over the rows goes to the base."""
        if direction := self._direction(term):
            n_steps = lines[-1] + 1
            totals[:n_steps] = monotone(totals[:n_steps], direction)
        points, n_rows = means_of(totals), totals[:, -1:]
        changes = points[lines] - term.points[term.lines]
        subtract(term.bins, changes, self._hessians, self._residuals)
        mean = (points * n_rows).sum(axis=0) / n_rows.sum()
        term.lines, term.points, self.base = lines, points - mean, self.base + mean

    def _is_worth(self, term: Term, sums: Array, n_lines: int) -> bool:
        if term.is_pair:
            return gain_of(sums) > n_lines * self._cell_prices.line + self._doubt + self._pair_price
        return gain_of(sums) > n_lines * (self._price + self._doubt / 4) + self._doubt

    def _drawn(self, term: Term, sums: Array) -> Array:
        if not term.is_pair:
            return lines_of_column(term.axes[0], sums, self._prices, self._direction(term))
        outer, inner = term.axes
        table = sums.reshape(outer.n_bins, inner.n_bins, -1)
        term.bands = bands_of_pair(outer, inner, table, self._cell_prices)[0]
        return lines_of_pair(inner, term.bands, table, self._cell_prices).ravel()

    def _redraw(self, term: Term) -> None:
        sums = self._sums(term)
        if self._is_worth(term, sums, 2):  # no lines gain more than the bins themselves
            lines = self._drawn(term, sums)
            totals = by_line(lines, sums)
            if self._is_worth(term, totals, len(totals)):
                return self._set_points(term, lines, totals)
        if term.n_lines:
            self._set_points(term, np.zeros_like(term.lines), sums.sum(axis=0, keepdims=True))
        return None

    def _sweep(self) -> None:
        for term in self.terms:
            self._redraw(term)
        self.terms = [term for term in self.terms if term.n_lines or not term.is_pair]

    def _promising_pairs(self, count: int) -> list[tuple[Term, Array]]:
        """New pairs with their sums, by how far their cells differ beyond chance."""
        columns, taken = self._columns, [{axis.column for axis in term.axes} for term in self.terms]
        free = [axis.column for axis in columns.alone if not columns.directions[axis.column]]
        n_paired = max(_FEWEST_PAIRED_COLUMNS, int(3 * math.sqrt(self._limits.pairs)))
        misfit, found = self._misfit * len(self.base), []
        for pair in combinations(free[:n_paired], 2):
            if set(pair) not in taken:
                sums = self._sums(term := Term.empty(len(self.base), *map(columns.in_pair, pair)))
                found.append((gain_of(sums) - misfit * np.count_nonzero(sums[:, -1]), term, sums))
        best = sorted(found, key=lambda one: -one[0])[:count]
        return [(term, sums) for _, term, sums in best if self._is_worth(term, sums, 3)]

    def _pair_offers(self, count: int) -> Iterator[tuple[float, Axis, Axis]]:
        """Their gains, each with its axes in the better order."""
        for term, sums in self._promising_pairs(count):
            first, second = term.axes
            table = sums.reshape(first.n_bins, second.n_bins, -1)
            gain = bands_of_pair(first, second, table, self._cell_prices)[1]
            other = bands_of_pair(second, first, table.swapaxes(0, 1), self._cell_prices)[1]
            yield (gain, first, second) if gain >= other else (other, second, first)

    def _add_pairs(self) -> None:
        room = self._limits.pairs - sum(term.is_pair for term in self.terms)
        wanted = min(room, max(2, self._limits.pairs // 4))
        offers = (
            sorted(self._pair_offers(4 * wanted), key=lambda offer: -offer[0]) if wanted else []
        )
        for _, *axes in offers[: 2 * wanted]:
            if wanted:  # it may gain less, now that better pairs have been added
                self._redraw(term := Term.empty(len(self.base), *axes))
                self.terms += [term] * bool(term.n_lines)
                wanted -= bool(term.n_lines)

    @property
    def _misfit(self) -> float:
        """What a line gains by chance from the card's differences from its teacher."""
        return float(np.square(self._residuals).mean() / self._hessians.mean())

    def _least_price(self) -> float:
        return max(self._by_chance, _LINE_OF_MISFIT * self._misfit * math.sqrt(len(self.base)))

    def _fill(self) -> None:
        n_level_sweeps, has_new_pairs = 0, True
        for sweep in range(_MOST_SWEEPS):
            self._sweep()
            if n_level_sweeps >= 2 and not has_new_pairs:
                return
            self._residuals, self._hessians = self.scale.linearised(self.raw)
            if sweep % 2 and sweep > 1:  # the columns alone get the first chance
                n_terms = len(self.terms)
                self._add_pairs()
                has_new_pairs = len(self.terms) > n_terms
            # A curve's next line gains about the inverse square of the number that it has.
            fall = np.clip((self.n_lines / self._limits.lines) ** 2, _FASTEST_FALL, 1.5)
            before, self._price = self._price, max(self._price * fall, self._least_price())
            n_level_sweeps += self._price > 0.8 * before

    def _trim(self) -> None:
        """Raises the price, for term by term, until the card is small enough."""
        while self.n_lines > self._limits.lines:
            self._price *= np.clip(self.n_lines / self._limits.lines, 1.1, 2)
            last_first = self.terms[::-1]
            for term in sorted(last_first, key=lambda term: term.is_pair):
                if term.n_lines and self.n_lines > self._limits.lines:
                    self._redraw(term)

    def run(self) -> "Backfit":
        self._fill()
        self._trim()
        self.terms = [term for term in self.terms if term.n_lines]
        for _ in range(_LAST_SWEEPS):
            self._residuals, self._hessians = self.scale.linearised(self.raw)
            for term in self.terms or [Term.empty(len(self.base), self._columns.alone[0])]:
                self._set_points(term, term.lines, by_line(term.lines, self._sums(term)))
        return self
