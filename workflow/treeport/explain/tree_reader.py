"""Reads a single tree: the conditions on the path to each node, and what the node predicts."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.explain.conditions import (
    CategorySet,
    Condition,
    Conditions,
    ConditionText,
    ValueRange,
)
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array
from treeport.trees.nodes import MISSING_LEFT, UNSEEN, Trees
from treeport.trees.summary import summarise
from treeport.trees.walk import branches, find_leaves
from treeport.wording import digits_to_tell_apart, number


def category_branches(cleaning: Cleaning, tree: Trees, node: int) -> Array:
    """The child that takes each category, then a new one, then a missing value."""
    index, level = cleaning.features[tree.nodes["column"][node]]
    codes = np.append(np.arange(len(cleaning.columns[index].levels)), [UNSEEN, np.nan])
    return branches(tree, node, codes if level is None else codes == level)


class TreeReader:
    """A single tree, read in terms of the user's columns after any filling."""

    def __init__(self, model: Model) -> None:
        self.model, self.tree, self.summary = model, model.trees, summarise(model.trees)
        self.filled = {edit.column for edit in model.cleaning.edits}

    def children(self, node: int) -> range:
        first = int(self.tree.nodes["child"][node])
        return range(first, first + self.summary.n_children[node])

    def column_of(self, node: int) -> int:
        return int(self.model.cleaning.sources[self.tree.nodes["column"][node]])

    def leaves_of(self, values: Values) -> Array:
        """The leaf that each row reaches. The rows are not yet cleaned."""
        return find_leaves(self.tree, self.model.cleaning.apply(values))[0]

    def narrowed(self, node: int, conditions: Conditions) -> list[Conditions]:
        """The conditions of each child, given those of the node."""
        index = self.column_of(node)
        column, earlier = self.model.cleaning.columns[index], conditions.get(index)
        if not column.has_levels:
            if not isinstance(earlier, ValueRange):
                earlier = ValueRange(column, digits=self.model.digits[index])
            test = self.tree.nodes[node]
            halves = earlier.split(float(test["threshold"]), bool(test["kind"] == MISSING_LEFT))
            return [conditions | {index: half} for half in halves]
        taken = category_branches(self.model.cleaning, self.tree, node)
        if isinstance(earlier, CategorySet):
            taken[~np.append(earlier.levels, [earlier.new, earlier.missing])] = -1
        masks = (taken == child for child in range(self.summary.n_children[node]))
        parts = (CategorySet(column, bool(mask[-1]), bool(mask[-2]), mask[:-2]) for mask in masks)
        return [conditions | {index: part} for part in parts]

    def walk(self, stop: Array | None = None) -> Iterator[tuple[int, Conditions]]:
        """Each node with its conditions, in pre-order, and none below those that `stop` masks."""
        stack: list[tuple[int, Conditions]] = [(0, {})]
        while stack:
            node, conditions = stack.pop()
            yield node, conditions
            if self.summary.n_children[node] and not (stop is not None and stop[node]):
                children = zip(self.children(node), self.narrowed(node, conditions), strict=True)
                stack += reversed(list(children))

    def leaves(self) -> Iterator[tuple[int, Conditions]]:
        return (pair for pair in self.walk() if not self.summary.n_children[pair[0]])

    @cached_property
    def rules(self) -> dict[int, Conditions]:
        """By leaf, in the order of the rules' numbers: the most training rows first."""
        n_rows = self.tree.leaves["rows"]
        return dict(sorted(self.leaves(), key=lambda pair: -int(n_rows[pair[0]])))

    def mentions_missing(self, index: int) -> bool:
        return self.model.cleaning.columns[index].has_missing and index not in self.filled

    def text(self, index: int, condition: Condition, most: int | None = None) -> str:
        """`most` shortens a long list of categories, for a picture that has no room for it."""
        name = condition.column.name
        if not condition.has_values:
            return f"{name} is missing"
        predicate = condition.predicate(most)
        if predicate is None:
            return f"{name} is not missing"
        or_missing = " (or missing)" if condition.missing and self.mentions_missing(index) else ""
        return f"{name} {predicate}{or_missing}"

    def statement(self, index: int, condition: Condition) -> ConditionText:
        text = self.text(index, condition)
        if not condition.has_values:  # bounds that no value lies within
            return ConditionText(index, text, "a missing value", 1, 0, covers_missing=True)
        missing = condition.missing and self.mentions_missing(index)
        suffix = condition.category_suffix if isinstance(condition, CategorySet) else None
        least, most = condition.stated_bounds
        return ConditionText(index, text, condition.treated_like, least, most, missing, suffix)

    def rule(self, conditions: Conditions) -> str:
        texts = [self.text(index, condition) for index, condition in conditions.items()]
        return " and ".join(texts) or "always"

    def step(self, node: int, conditions: Conditions, most: int | None = None) -> str:
        """The node's condition on the column that its parent tests, in words."""
        if node == 0:
            return "All training rows"
        index = self.column_of(self.summary.parent[node])
        return self.text(index, conditions[index], most)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the nodes' proportions and means differ from those of plain counting."""
        model = self.model
        if model.origin and model.origin.weight:
            return True
        if model.calibration:  # a single tree's calibration undoes its class weights
            return False
        has_row_weights = not np.allclose(self.summary.weight, self.summary.n_rows)
        return has_row_weights or bool(model.params.get("class_weight"))

    @cached_property
    def answers(self) -> Array:
        return self.summary.answers(lambda values: self.model.decide(self.model.calibrate(values)))

    def reported_class(self, node: int) -> int | None:
        """The class whose proportion is shown: the positive of two, or else the predicted."""
        if self.model.is_classifier and self.model.positive is None:
            return int(self.answers[node])
        return self.model.positive

    def proportion(self, node: int, label: int) -> float:
        """A class's proportion of the node's training rows, with class weights undone."""
        values, calibration = self.summary.values_at(node), self.model.calibration
        values = Calibration(calibration.factors).apply(values) if calibration else values
        return float(values[label])

    def prediction(self, node: int, names: list[str]) -> str:
        """The node's class among `names`, or its mean."""
        return names[self.answers[node]] if names else number(self.answers[node], self._digits)

    @cached_property
    def _digits(self) -> int:
        return digits_to_tell_apart(self.answers.min(), self.answers.max())
