"""The reason that stands beside each prediction."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.explain.conditions import Conditions, Paths, Statement
from treeport.models.model import Model
from treeport.progress import counted
from treeport.table.columns import Column, Values
from treeport.trees.compiled import Array
from treeport.trees.predict import find_leaves
from treeport.wording import number

_MOST_CATEGORIES = 8
_MOST_CONTRIBUTIONS = 3
_CELLS_AT_ONCE = 1 << 22


def _filled_in(column: Column, value: float, statement: Statement) -> str:
    return f"{column.name} is missing (filled with {column.text(value)})"


def _treated_like(column: Column, value: float, statement: Statement) -> str:
    exact = replace(column, whole=False).text(value, digits=17)
    return f"{column.name} is {exact} (treated like {statement.like})"


class Reasons:
    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = model, threads

    def of(self, values: Values, outputs: Array) -> pa.Array:
        if self.model.kind.is_single_tree:
            return self._rules(values)
        step = max(256, _CELLS_AT_ONCE // (len(self.model.cleaning.features) * outputs.shape[1]))
        starts = range(0, len(values), step)
        parts = (slice(start, start + step) for start in counted(starts, len(starts)))
        return pa.concat_arrays(
            [self._contributions(values[part], outputs[part]) for part in parts]
        )

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.model)

    @cached_property
    def _conditions(self) -> dict[int, Conditions]:
        return dict(self._paths.leaves())

    def _rules(self, values: Values) -> pa.Array:
        """The leaf's rule. A condition that is not true of the row gives way to the row's value."""
        cleaning, paths = self.model.cleaning, self._paths
        filled = cleaning.edited(values)
        leaves = find_leaves(paths.tree, cleaning.spread(filled))[0]
        order = np.argsort(leaves, kind="stable")
        reached, starts = np.unique(leaves[order], return_index=True)
        texts = [
            self._of_one_leaf(self._conditions[leaf], values[rows], filled[rows])
            for leaf, rows in zip(reached, np.split(order, starts[1:]), strict=True)
        ]
        return pa.concat_arrays(texts).take(np.argsort(order))

    def _of_one_leaf(self, conditions: Conditions, values: Values, filled: Values) -> pa.Array:
        if not conditions:
            return pa.repeat(self._paths.rule(conditions), len(values))
        parts = []
        for place, condition in conditions.items():
            statement = self._paths.statement(place, condition, _MOST_CATEGORIES)
            holds = statement.holds(values[:, place])
            if holds.all():
                parts.append(pa.repeat(statement.text, len(values)))
                continue
            texts, which = [statement.text], np.zeros(len(values), np.intp)
            is_filled = np.isnan(values[:, place]) & ~np.isnan(filled[:, place])
            for rows, say in ((is_filled, _filled_in), (~holds & ~is_filled, _treated_like)):
                distinct, places = np.unique(filled[rows, place], return_inverse=True)
                which[rows] = len(texts) + places
                texts += [say(condition.column, value, statement) for value in distinct]
            parts.append(pa.array(texts).take(which))
        return pc.binary_join_element_wise(*parts, " and ")

    def _contributions(self, values: Values, outputs: Array) -> pa.Array:
        """The columns that moved the prediction most. Of two classes, + is towards the positive."""
        model, columns = self.model, self.model.cleaning.columns
        towards = model.decide(outputs) if len(model.target.levels) > 2 else model.positive or 0
        shap = model.contributions(values, self.threads)[np.arange(len(values)), :, towards]
        top = np.argsort(-np.abs(shap), axis=1, kind="stable")[:, :_MOST_CONTRIBUTIONS]

        def part(place: int, value: float, moved: float) -> str:
            size = f"{abs(moved):.3f}" if model.is_classifier else number(abs(moved), 3)
            return (
                f"{columns[place].name} is {columns[place].text(value)} ({'-+'[moved > 0]}{size})"
            )

        picked = (np.take_along_axis(array, top, axis=1).tolist() for array in (values, shap))
        texts = (
            "; ".join(part(*one) for one in zip(*row, strict=True) if one[2])
            for row in zip(top.tolist(), *picked, strict=True)
        )
        scale = f"; sizes are on the {model.ensemble.scale} scale" if model.ensemble.scale else ""
        return pa.array([text + scale if text else "no column matters" for text in texts])
