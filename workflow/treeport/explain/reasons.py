"""The reason for each prediction: the row's rule, its points, or its largest SHAP values."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.explain.conditions import Condition, Conditions, ConditionText
from treeport.explain.point_reasons import point_reasons
from treeport.explain.points import ScorecardReader
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.progress import counted
from treeport.table.columns.column import Column, Values
from treeport.trees.compiled import Array
from treeport.trees.walk import find_leaves
from treeport.wording import number

_MOST_CONTRIBUTIONS = 3
_NEGLIGIBLE = 0.01  # as a proportion of a row's largest contribution
_CELLS_AT_ONCE = 1 << 22


def _fact(column: Column, value: float) -> str:
    return f"{column.name} is {column.text(value)}"


def _filled_in(column: Column, value: float, statement: ConditionText) -> str:
    return f"{column.name} is missing (filled with {column.text(value)})"


def _treated_like(column: Column, value: float, statement: ConditionText) -> str:
    exact = replace(column, whole=False).text(value, digits=17)
    return f"{column.name} is {exact} (treated like {statement.treated_like})"


def _named_category(column: Column, value: float, statement: ConditionText) -> str:
    return _fact(column, value) + ("" if np.isnan(value) else statement.category_suffix or "")


def _columns_to_name(effects: Array) -> tuple[Array, Array]:
    """For each row, columns in the order to name them, and a mask of those that deserve it.

    First come the largest effects towards the prediction. One against it follows if it is
    among the row's largest of either sign.
    """
    sizes, rows = np.abs(effects), np.arange(len(effects))[:, None]
    towards, largest = (
        np.argsort(-key, axis=1, kind="stable")[:, :_MOST_CONTRIBUTIONS] for key in (effects, sizes)
    )
    least = _NEGLIGIBLE * sizes.max(axis=1, keepdims=True)
    is_named = np.hstack([effects[rows, towards] > least, effects[rows, largest] < -least])
    return np.hstack([towards, largest]), is_named


class Reasons:
    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = model, threads

    def of(self, values: Values, outputs: Array) -> pa.Array:
        if self.model.kind.has_rules:
            return self._rule_reasons(values)
        step = max(256, _CELLS_AT_ONCE // (len(self.model.cleaning.features) * outputs.shape[1]))
        starts = range(0, len(values), step)
        parts = (slice(start, start + step) for start in counted(starts, len(starts)))
        of_part = self._point_reasons if self.model.kind.has_points else self._shap_reasons
        return pa.concat_arrays([of_part(values[part], outputs[part]) for part in parts])

    @cached_property
    def _card(self) -> ScorecardReader:
        return ScorecardReader(self.model)

    def _point_reasons(self, values: Values, outputs: Array) -> pa.Array:
        return point_reasons(self._card, values, self.model.decide(outputs))

    @cached_property
    def _reader(self) -> TreeReader:
        return TreeReader(self.model)

    def _rule_reasons(self, values: Values) -> pa.Array:
        """The leaf's rule. The row's value replaces words that are untrue of it, or hide it."""
        cleaning, reader = self.model.cleaning, self._reader
        filled = cleaning.edited(values)
        leaves = find_leaves(reader.tree, cleaning.to_features(filled))[0]
        order = np.argsort(leaves, kind="stable")
        reached, starts = np.unique(leaves[order], return_index=True)
        texts = [
            self._of_one_leaf(reader.rules[leaf], values[rows], filled[rows])
            for leaf, rows in zip(reached, np.split(order, starts[1:]), strict=True)
        ]
        return pa.concat_arrays(texts).take(np.argsort(order))

    def _of_one_leaf(self, conditions: Conditions, values: Values, filled: Values) -> pa.Array:
        if not conditions:
            return pa.repeat(self._reader.rule(conditions), len(values))
        parts = [
            self._of_one_column(index, condition, values[:, index], filled[:, index])
            for index, condition in conditions.items()
        ]
        return pc.binary_join_element_wise(*parts, " and ")

    def _of_one_column(
        self, index: int, condition: Condition, values: Values, filled: Values
    ) -> pa.Array:
        statement = self._reader.statement(index, condition)
        holds = statement.holds(values)
        is_filled = np.isnan(values) & ~np.isnan(filled)
        wordings = [(is_filled, _filled_in), (~holds & ~is_filled, _treated_like)]
        if statement.category_suffix is not None:
            wordings.append((holds, _named_category))
        texts, which = [statement.text], np.zeros(len(values), np.intp)
        for rows, wording in wordings:
            if rows.any():
                distinct, inverse = np.unique(filled[rows], return_inverse=True)
                which[rows] = len(texts) + inverse
                texts += [wording(condition.column, value, statement) for value in distinct]
        return pa.array(texts).take(which)

    def _shap_reasons(self, values: Values, outputs: Array) -> pa.Array:
        """What pushed each row to its prediction, then what weighed against it.

        Of two classes, + is towards the positive. A number is pushed away from the average.
        """
        model, classes, answers = self.model, self.model.target.levels, self.model.decide(outputs)
        output = answers if len(classes) > 2 else model.positive or 0
        shap = model.contributions(values, self.threads)[np.arange(len(values)), :, output]
        is_upwards = answers == output if classes else shap.sum(axis=1) >= 0
        effects = np.where(is_upwards[:, None], shap, -shap)
        named, is_named = _columns_to_name(effects)

        @cache
        def fact(index: int, value: float) -> str:
            return _fact(model.cleaning.columns[index], value)

        rows, columns = np.nonzero(is_named)[0], named[is_named]
        reasons: list[list[str]] = [[] for _ in values]
        picked = (rows, columns, values[rows, columns], shap[rows, columns])
        for row, index, value, effect in zip(*(array.tolist() for array in picked), strict=True):
            size = f"{abs(effect):.3f}" if classes else number(abs(effect), 3)
            reasons[row].append(f"{fact(index, value)} ({'-+'[effect > 0]}{size})")
        if classes:  # a cut-off can put a row on one side, although every column leans to the other
            for row in np.flatnonzero(is_named.any(axis=1) & ~is_named[:, 0]):
                reasons[row].insert(0, f"no column points to {classes[answers[row]]}")
        scale = f"; sizes are on the {model.ensemble.scale} scale" if model.ensemble.scale else ""
        return pa.array(
            ["; ".join(parts) + scale if parts else "no column matters" for parts in reasons]
        )
