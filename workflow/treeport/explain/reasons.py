"""The reason that stands beside each prediction."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.explain.conditions import Condition, Conditions, Statement
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.progress import counted
from treeport.table.columns.column import Column, Values
from treeport.trees.compiled import Array
from treeport.trees.predict import find_leaves
from treeport.wording import number

_MOST_CONTRIBUTIONS = 3
_NEGLIGIBLE = 0.01  # as a proportion of a row's largest contribution
_CELLS_AT_ONCE = 1 << 22


def _fact(column: Column, value: float) -> str:
    return f"{column.name} is {column.text(value)}"


def _filled_in(column: Column, value: float, statement: Statement) -> str:
    return f"{column.name} is missing (filled with {column.text(value)})"


def _treated_like(column: Column, value: float, statement: Statement) -> str:
    exact = replace(column, whole=False).text(value, digits=17)
    return f"{column.name} is {exact} (treated like {statement.like})"


def _own_category(column: Column, value: float, statement: Statement) -> str:
    return _fact(column, value) + ("" if np.isnan(value) else statement.after_own or "")


def _columns_to_name(pushes: Array) -> tuple[Array, Array]:
    """For each row, columns in the order to name them, and a mask of those that deserve it.

    First come the largest pushes towards the prediction. A push against it follows if it is
    among the row's largest of either sign.
    """
    sizes, rows = np.abs(pushes), np.arange(len(pushes))[:, None]
    towards, largest = (
        np.argsort(-one, axis=1, kind="stable")[:, :_MOST_CONTRIBUTIONS] for one in (pushes, sizes)
    )
    least = _NEGLIGIBLE * sizes.max(axis=1, keepdims=True)
    is_named = np.hstack([pushes[rows, towards] > least, pushes[rows, largest] < -least])
    return np.hstack([towards, largest]), is_named


class Reasons:
    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = model, threads

    def of(self, values: Values, outputs: Array) -> pa.Array:
        if self.model.kind.has_rules:
            return self._rules(values)
        step = max(256, _CELLS_AT_ONCE // (len(self.model.cleaning.features) * outputs.shape[1]))
        starts = range(0, len(values), step)
        parts = (slice(start, start + step) for start in counted(starts, len(starts)))
        return pa.concat_arrays(
            [self._contributions(values[part], outputs[part]) for part in parts]
        )

    @cached_property
    def _reader(self) -> TreeReader:
        return TreeReader(self.model)

    @cached_property
    def _conditions(self) -> dict[int, Conditions]:
        return dict(self._reader.leaves())

    def _rules(self, values: Values) -> pa.Array:
        """The leaf's rule. The row's value replaces words that are untrue of it, or hide it."""
        cleaning, reader = self.model.cleaning, self._reader
        filled = cleaning.edited(values)
        leaves = find_leaves(reader.tree, cleaning.to_features(filled))[0]
        order = np.argsort(leaves, kind="stable")
        reached, starts = np.unique(leaves[order], return_index=True)
        texts = [
            self._of_one_leaf(self._conditions[leaf], values[rows], filled[rows])
            for leaf, rows in zip(reached, np.split(order, starts[1:]), strict=True)
        ]
        return pa.concat_arrays(texts).take(np.argsort(order))

    def _of_one_leaf(self, conditions: Conditions, values: Values, filled: Values) -> pa.Array:
        if not conditions:
            return pa.repeat(self._reader.rule(conditions), len(values))
        parts = [
            self._of_one_column(place, condition, values[:, place], filled[:, place])
            for place, condition in conditions.items()
        ]
        return pc.binary_join_element_wise(*parts, " and ")

    def _of_one_column(
        self, place: int, condition: Condition, values: Values, filled: Values
    ) -> pa.Array:
        statement = self._reader.statement(place, condition)
        holds = statement.holds(values)
        is_filled = np.isnan(values) & ~np.isnan(filled)
        wordings = [(is_filled, _filled_in), (~holds & ~is_filled, _treated_like)]
        if statement.after_own is not None:
            wordings.append((holds, _own_category))
        texts, which = [statement.text], np.zeros(len(values), np.intp)
        for rows, say in wordings:
            if rows.any():
                distinct, places = np.unique(filled[rows], return_inverse=True)
                which[rows] = len(texts) + places
                texts += [say(condition.column, value, statement) for value in distinct]
        return pa.array(texts).take(which)

    def _contributions(self, values: Values, outputs: Array) -> pa.Array:
        """What pushed each row to its prediction, then what weighed against it.

        Of two classes, + is towards the positive. A number is pushed away from the average.
        """
        model, columns = self.model, self.model.cleaning.columns
        answers, classes = model.decide(outputs), model.target.levels
        output = answers if len(classes) > 2 else model.positive or 0
        shap = model.contributions(values, self.threads)[np.arange(len(values)), :, output]
        is_upwards = answers == output if classes else shap.sum(axis=1) >= 0
        pushes = np.where(is_upwards[:, None], shap, -shap)
        named, is_named = _columns_to_name(pushes)

        @cache
        def fact(place: int, value: float) -> str:
            return _fact(columns[place], value)

        def part(place: int, value: float, moved: float) -> str:
            size = f"{abs(moved):.3f}" if classes else number(abs(moved), 3)
            return f"{fact(place, value)} ({'-+'[moved > 0]}{size})"

        rows = np.nonzero(is_named)[0]
        places = named[is_named]
        reasons: list[list[str]] = [[] for _ in values]
        picked = (rows, places, values[rows, places], shap[rows, places])
        for row, place, value, moved in zip(*(one.tolist() for one in picked), strict=True):
            reasons[row].append(part(place, value, moved))
        if classes:  # a cut-off can put a row on one side, although every column leans to the other
            for row in np.flatnonzero(is_named.any(axis=1) & ~is_named[:, 0]):
                reasons[row].insert(0, f"no column points to {classes[answers[row]]}")
        scale = f"; sizes are on the {model.ensemble.scale} scale" if model.ensemble.scale else ""
        return pa.array(
            ["; ".join(parts) + scale if parts else "no column matters" for parts in reasons]
        )
