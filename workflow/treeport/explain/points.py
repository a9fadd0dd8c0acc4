"""Reads a scorecard: its base, its terms and their lines, and the lines that each row meets."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treeport.explain.line_conditions import LineCondition, line_condition
from treeport.explain.tree_reader import TreeReader
from treeport.limits import FEWEST_ROWS
from treeport.models.ensemble import LINKS, Ensemble
from treeport.models.fitted.model import Model
from treeport.models.scorecard.unit import LOG_ODDS_OF_A_POINT
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, Trees
from treeport.trees.walk import find_leaves

BASE = "Base"
_DIGITS = 12  # more than any factor has, and fewer than its logarithm keeps


class Line(NamedTuple):
    conditions: tuple[LineCondition, ...]  # none for the base; a pair's line may have only one
    points: Array  # or factors; one for each of the reader's `classes`, or one for a number
    rows: int  # of the training rows
    observed: Array  # their proportion of each of those classes, or their mean; NaN if too few
    leaf: int  # its node in the term's tree

    @property
    def text(self) -> str:
        return " and ".join(condition.text for condition in self.conditions) or "always"


class Term(NamedTuple):
    name: str  # no other term has it
    columns: tuple[int, ...]  # in the model's `cleaning.columns`; of a pair, the outer one first
    lines: tuple[Line, ...]  # a number's from low to high, and then its missing values
    tree: Trees  # the first output's; the others have the same nodes

    @property
    def points(self) -> Array:
        """Lines x outputs."""
        return np.array([line.points for line in self.lines])

    @property
    def line_of_node(self) -> Array:
        """For each node of the tree that is a leaf, its place in `lines`."""
        places = np.zeros(len(self.tree.nodes), np.intp)
        places[[line.leaf for line in self.lines]] = np.arange(len(self.lines))
        return places


def _without_noise(numbers: Array) -> Array:
    return np.array([float(f"{number:.{_DIGITS}g}") for number in numbers])


class ScorecardReader:
    """A scorecard in terms of the user's columns, with the points as a reader is shown them."""

    def __init__(self, model: Model) -> None:
        self.model, self.multiplies = model, model.ensemble.link == "exp"
        levels, positive = model.target.levels, model.positive
        # The classes that have points: the positive one of two, or all. A number has none.
        self.classes = list(levels) if positive is None else [levels[positive]]
        # Of two classes, the trees score the second.
        self._is_reversed = positive == 0
        self.raw_score_of_a_point = LOG_ODDS_OF_A_POINT if levels else 1.0
        self.raw_score_of_a_point *= -1 if self._is_reversed else 1
        self._names = Counter[str]()
        firsts = range(0, model.trees.n_trees, model.trees.n_outputs)
        base, *self.terms = map(self._term, firsts)
        self.base = base.lines[0]

    def _shown(self, raw: Array) -> Array:
        if self.multiplies:
            return _without_noise(np.exp(raw))
        return np.round(raw / self.raw_score_of_a_point) + 0.0 if self.classes else raw

    def _name(self, tree: Trees) -> str:
        features = dict.fromkeys(tree.nodes["column"][tree.nodes["kind"] != LEAF].tolist())
        names = self.model.cleaning.names
        name = " × ".join(names[feature] for feature in features) or BASE
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} ({self._names[name]})"

    def _term(self, first: int) -> Term:
        model, trees, observed = self.model, self.model.trees, self.model.ensemble.observed
        assert observed is not None
        tree, starts = trees.part(first, first + 1), trees.starts[first:, 1][: trees.n_outputs]
        lines = []
        for leaf, conditions in TreeReader(replace(model, ensemble=Ensemble(tree))).leaves():
            places, rows = starts + tree.leaves["value"][leaf], int(tree.leaves["rows"][leaf])
            outcome = (
                np.round(1 - observed[places], _DIGITS) if self._is_reversed else observed[places]
            )
            worded = tuple(line_condition(model.cleaning, *pair) for pair in conditions.items())
            outcome = np.where(rows >= FEWEST_ROWS, _without_noise(outcome), np.nan)
            lines.append(Line(worded, self._shown(trees.values[places]), rows, outcome, leaf))
        columns = dict.fromkeys(part.column for line in lines for part in line.conditions)
        return Term(self._name(tree), tuple(columns), tuple(lines), tree)

    @property
    def n_lines(self) -> int:
        return 1 + sum(len(term.lines) for term in self.terms)

    @cached_property
    def decimals(self) -> int:
        """As many as any line's points have, so that a total of points has no more."""
        points = np.concatenate([self.base.points, *(term.points.ravel() for term in self.terms)])
        exponents = (Decimal(repr(one)).normalize().as_tuple().exponent for one in points.tolist())
        return max(0, *(-int(exponent) for exponent in exponents))

    def points_text(self, points: float, is_signed: bool = True) -> str:
        """Every digit, after a sign or a times sign. A base or a total is not signed."""
        if self.multiplies:
            return f"{'×' * is_signed}{points:,.{_DIGITS}g}"
        sign = "+" if is_signed and points > 0 else ""
        shortest = Decimal(repr(round(float(points), self.decimals) + 0.0))
        return f"{sign}{shortest:,.{self.decimals}f}"

    def column_names(self, quantity: str) -> list[str]:
        """For a table with that quantity of each output."""
        is_by_class = len(self.classes) > 1
        return [f"{quantity}_{label}" for label in self.classes] if is_by_class else [quantity]

    def table(self) -> dict[str, Any]:
        """The columns of points.csv, which has a row for each line."""
        names = [BASE, *(term.name for term in self.terms for _ in term.lines)]
        lines = [self.base, *(line for term in self.terms for line in term.lines)]
        points = np.array([line.points for line in lines], np.int64 if self.classes else float)
        observed = np.array([line.observed for line in lines])
        quantity = "factor" if self.multiplies else "points"
        return {
            "term": names,
            "condition": [line.text for line in lines],
            **dict(zip(self.column_names(quantity), points.T, strict=True)),
            "rows": [line.rows for line in lines],
            **dict(zip(self.column_names("observed"), observed.T, strict=True)),
        }

    def lines_of(self, values: Values) -> Array:
        """Rows x terms: each row's place in the term's `lines`. The rows are not yet cleaned."""
        X = self.model.cleaning.apply(values)
        places = np.zeros((len(X), len(self.terms)), np.intp)
        for index, term in enumerate(self.terms):
            places[:, index] = term.line_of_node[find_leaves(term.tree, X)[0]]
        return places

    def totals(self, lines: Array) -> Array:
        """Rows x outputs: the base with the points of the rows' `lines_of`, or their product."""
        totals = np.tile(self.base.points, (len(lines), 1))
        for term, places in zip(self.terms, lines.T, strict=True):
            (np.multiply if self.multiplies else np.add)(totals, term.points[places], out=totals)
        return totals

    def outputs(self, totals: Array) -> Array:
        """What the model gives for these `totals`: every class's probability, or the number."""
        if not self.classes:
            return totals
        raw = totals * self.raw_score_of_a_point
        return self.model.calibrate(LINKS[self.model.ensemble.link].outputs(raw))
