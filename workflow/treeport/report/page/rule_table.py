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


class RuleStats(NamedTuple):
    """How a rule does on the training rows, or on the test rows."""

    rows: int
    outcome: float  # the proportion in the rule's reported class, or the mean
    lift: float  # that as a multiple of the same over all rows; for a mean, the difference


class RuleRow(NamedTuple):
    conditions: list[str]
    prediction: str
    train: RuleStats
    test: RuleStats


class RuleTable(NamedTuple):
    model: str
    rows: list[RuleRow]  # of a large tree, those that cover the most training rows
    n_rules: int


class _RowsByLeaf:
    def __init__(self, reader: TreeReader, dataset: Dataset, rows: Array) -> None:
        self.leaves = reader.leaves_of(dataset.values[rows])
        self.target, self.weights = dataset.target[rows], dataset.weights[rows]

    def stats(self, leaf: int, label: int | None, fewest_rows: int = 1) -> RuleStats:
        inside = self.leaves == leaf
        if (n_rows := int(inside.sum())) < fewest_rows:
            return RuleStats(n_rows, math.nan, math.nan)
        values = self.target if label is None else self.target == label
        outcome = float(np.average(values[inside], weights=self.weights[inside]))
        overall = float(np.average(values, weights=self.weights))
        lift = outcome - overall if label is None else outcome / (overall or math.nan)
        return RuleStats(n_rows, outcome, lift)


def rule_table(name: str, model: Model, dataset: Dataset, classes: list[str]) -> RuleTable:
    reader = TreeReader(model)
    train, test = (_RowsByLeaf(reader, dataset, rows) for rows in (dataset.train, dataset.test))
    counts = np.bincount(train.leaves, minlength=len(reader.tree.nodes))
    leaves, rows = sorted(reader.leaves(), key=lambda leaf: -counts[leaf[0]]), []
    for leaf, conditions in leaves[:MOST_RULES]:
        label = reader.reported_class(leaf)
        texts = [reader.text(column, condition) for column, condition in conditions.items()]
        stats = train.stats(leaf, label), test.stats(leaf, label, FEWEST_ROWS)
        rows.append(RuleRow(texts, reader.prediction(leaf, classes), *stats))
    rows.sort(key=lambda row: -np.nan_to_num(row.train.outcome, nan=-np.inf))
    return RuleTable(name, rows, len(leaves))
