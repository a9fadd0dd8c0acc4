"""A tree's rules as the rows of a table, the highest risk first."""

import math
from typing import NamedTuple

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.explain.tree_reader import TreeReader
from treeport.limits import FEWEST_ROWS
from treeport.models.fitted.model import Model
from treeport.trees.compiled import Array

MOST_RULES = 50


class Side(NamedTuple):
    """A rule on the training rows, or on the test rows."""

    rows: int
    outcome: float  # the proportion in the class that the rule is judged by, or the mean
    lift: float  # that as a multiple of the same over all rows; for a mean, the difference


class RuleRow(NamedTuple):
    conditions: list[str]
    prediction: str
    train: Side
    test: Side


class RuleTable(NamedTuple):
    model: str
    rows: list[RuleRow]  # of a large tree, those that cover the most training rows
    n_rules: int


class _Rows:
    def __init__(self, reader: TreeReader, dataset: Dataset, rows: Array, fewest: int = 1) -> None:
        self.fewest = fewest  # rows for a figure
        self.leaves = reader.leaves_of(dataset.values[rows])
        self.target, self.weights = dataset.target[rows], dataset.weights[rows]

    def side(self, leaf: int, label: int | None) -> Side:
        inside = self.leaves == leaf
        if inside.sum() < self.fewest:
            return Side(int(inside.sum()), math.nan, math.nan)
        values = self.target if label is None else self.target == label
        own = float(np.average(values[inside], weights=self.weights[inside]))
        overall = float(np.average(values, weights=self.weights))
        if label is None:
            return Side(int(inside.sum()), own, own - overall)
        return Side(int(inside.sum()), own, own / overall if overall else math.nan)


def rule_table(name: str, model: Model, dataset: Dataset, classes: list[str]) -> RuleTable:
    """Of two classes, a rule is judged by the positive one; of more, by the one it predicts."""
    reader = TreeReader(model)
    train, test = (
        _Rows(reader, dataset, dataset.train),
        _Rows(reader, dataset, dataset.test, FEWEST_ROWS),
    )
    counts = np.bincount(train.leaves, minlength=len(reader.tree.nodes))
    leaves, rows = sorted(reader.leaves(), key=lambda leaf: -counts[leaf[0]]), []
    for leaf, conditions in leaves[:MOST_RULES]:
        label = int(reader.answers[leaf]) if len(classes) > 2 else dataset.profile.positive
        texts = [reader.text(place, one) for place, one in conditions.items()]
        prediction = reader.prediction(leaf, classes)
        rows.append(RuleRow(texts, prediction, train.side(leaf, label), test.side(leaf, label)))
    rows.sort(key=lambda row: -np.nan_to_num(row.train.outcome, nan=-np.inf))
    return RuleTable(name, rows, len(leaves))
