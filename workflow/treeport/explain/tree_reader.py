"""Reads a single tree: the conditions on the path to each node, and what the node predicts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.explain.conditions import Condition, Conditions, Members, Range, Statement
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array
from treeport.trees.nodes import MISSING_LEFT, UNSEEN, Trees
from treeport.trees.predict import branches, find_leaves
from treeport.trees.summary import summarise
from treeport.wording import digits_to_tell_apart, number


def category_branches(cleaning: Cleaning, tree: Trees, node: int) -> Array:
    """The child that takes each category, then a new one, then a missing value."""
    place, level = cleaning.features[tree.nodes["column"][node]]
    codes = np.append(np.arange(len(cleaning.columns[place].levels)), [UNSEEN, np.nan])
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
        """The conditions of each child, given the node's own."""
        place = self.column_of(node)
        column, was = self.model.cleaning.columns[place], conditions.get(place)
        parts: list[Condition]
        if column.has_levels:
            taken = category_branches(self.model.cleaning, self.tree, node)
            if isinstance(was, Members):
                taken[~np.append(was.levels, [was.new, was.missing])] = -1
            masks = (taken == child for child in range(self.summary.n_children[node]))
            parts = [Members(column, bool(mask[-1]), bool(mask[-2]), mask[:-2]) for mask in masks]
        else:
            was = was if isinstance(was, Range) else Range(column, digits=self.model.digits[place])
            test = self.tree.nodes[node]
            threshold, missing_left = float(test["threshold"]), bool(test["kind"] == MISSING_LEFT)
            parts = [
                replace(was, high=min(was.high, threshold), missing=was.missing and missing_left),
                replace(was, low=max(was.low, threshold), missing=was.missing and not missing_left),
            ]
        return [conditions | {place: part} for part in parts]

    def walk(self, stop: Array | None = None) -> Iterator[tuple[int, Conditions]]:
        """Each node down to the stops, parents first and first children first."""
        waiting: list[tuple[int, Conditions]] = [(0, {})]
        while waiting:
            node, conditions = waiting.pop()
            yield node, conditions
            if self.summary.n_children[node] and not (stop is not None and stop[node]):
                waiting += reversed(
                    list(zip(self.children(node), self.narrowed(node, conditions), strict=True))
                )

    def leaves(self) -> Iterator[tuple[int, Conditions]]:
        return (pair for pair in self.walk() if not self.summary.n_children[pair[0]])

    def speaks_of_missing(self, place: int) -> bool:
        return self.model.cleaning.columns[place].has_missing and place not in self.filled

    def text(self, place: int, condition: Condition, most: int | None = None) -> str:
        """`most` shortens a long list of categories, for a picture that has no room for it."""
        name = condition.column.name
        if not condition.has_values:
            return f"{name} is missing"
        predicate = condition.predicate(most)
        if predicate is None:
            return f"{name} is not missing"
        or_missing = " (or missing)" if condition.missing and self.speaks_of_missing(place) else ""
        return f"{name} {predicate}{or_missing}"

    def statement(self, place: int, condition: Condition) -> Statement:
        text = self.text(place, condition)
        if not condition.has_values:
            return Statement(text, "a missing value", least=1, most=0, of_missing=True)
        of_missing = condition.missing and self.speaks_of_missing(place)
        after_own = condition.after_own if isinstance(condition, Members) else None
        return Statement(text, condition.like, *condition.stated_bounds, of_missing, after_own)

    def rule(self, conditions: Conditions) -> str:
        texts = [self.text(place, condition) for place, condition in conditions.items()]
        return " and ".join(texts) or "always"

    def step(self, node: int, conditions: Conditions, most: int | None = None) -> str:
        """What the last test on the way to a node leaves of its column."""
        if node == 0:
            return "All training rows"
        place = self.column_of(self.summary.parent[node])
        return self.text(place, conditions[place], most)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the nodes' proportions and means differ from those of plain counting."""
        model = self.model
        if model.origin and model.origin.weight:
            return True
        if model.calibration:  # a single tree's undoes its class weights
            return False
        has_row_weights = not np.allclose(self.summary.weight, self.summary.n_rows)
        return has_row_weights or bool(model.params.get("class_weight"))

    @cached_property
    def answers(self) -> Array:
        return self.summary.answers(lambda values: self.model.decide(self.model.calibrate(values)))

    def proportion(self, node: int, label: int) -> float:
        """Of the node's training rows. Of a calibration, only the factors undo class weights."""
        values, calibration = self.summary.values_at(node), self.model.calibration
        return float(
            (Calibration(calibration.factors).apply(values) if calibration else values)[label]
        )

    def prediction(self, node: int, names: list[str]) -> str:
        """The node's class among `names`, or its mean."""
        return names[self.answers[node]] if names else number(self.answers[node], self._digits)

    @cached_property
    def _digits(self) -> int:
        return digits_to_tell_apart(self.answers.min(), self.answers.max())
