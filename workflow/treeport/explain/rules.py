"""rules.txt: one merged rule for each leaf, with how well it holds."""

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.trees.compiled import Array
from treeport.wording import number, percent, plural


class _Fit:
    """How the leaves do on some rows."""

    def __init__(self, reader: TreeReader, dataset: Dataset, rows: Array) -> None:
        leaves, target = reader.leaves_of(dataset.values[rows]), dataset.target[rows]
        n_nodes = len(reader.tree.nodes)
        self.is_classes, self.n_rows = bool(dataset.n_classes), len(rows)
        if self.is_classes:
            per_row = reader.answers[leaves] == target
        else:
            per_row = np.abs(reader.answers[leaves] - target)
        self.counts = np.bincount(leaves, minlength=n_nodes)
        self.weights = np.bincount(leaves, dataset.weights[rows], n_nodes)
        self.totals = np.bincount(leaves, per_row * dataset.weights[rows], n_nodes)
        self.weighted = " (weighted)" if dataset.profile.weight else ""
        self.target, self.positive = reader.model.target, reader.model.positive
        self.positives = np.bincount(leaves[target == self.positive], minlength=n_nodes)

    def text(self, leaf: int) -> str:
        count = int(self.counts[leaf])
        if not count:
            return "no rows"
        mean = self.totals[leaf] / self.weights[leaf]
        quality = (
            f"{percent(mean)} right" if self.is_classes else f"off by {number(mean)} on average"
        )
        text = f"{plural(count, 'row')} ({percent(count / self.n_rows)}), {quality}{self.weighted}"
        if self.positive is None:
            return text
        label = self.target.levels[self.positive]
        return f"{text}, {self.positives[leaf]:,} where {self.target.name} is {label}"


def _about_the_decision(model: Model) -> list[str]:
    """Nothing if each rule names its most common class."""
    cutoff = model.decision.cutoff
    if cutoff and cutoff.threshold != 0.5:
        return [
            f"A rule predicts {model.target.levels[cutoff.positive]} if that class's probability "
            f"is {'at least' if cutoff.inclusive else 'above'} {number(cutoff.threshold)}."
        ]
    if model.decision.gains:
        return ["A rule predicts the class that is worth most, which may not be its most common."]
    return []


def rule_numbers(reader: TreeReader) -> dict[int, int]:
    """Each leaf's number, from 1 for the one with the most training rows."""
    rows = reader.tree.leaves["rows"]
    leaves = sorted((leaf for leaf, _ in reader.leaves()), key=lambda leaf: -int(rows[leaf]))
    return {leaf: place for place, leaf in enumerate(leaves, 1)}


def rules_text(model: Model, dataset: Dataset) -> str:
    reader, target = TreeReader(model), model.target
    train, test = _Fit(reader, dataset, dataset.train), _Fit(reader, dataset, dataset.test)
    numbers = rule_numbers(reader)
    leaves = sorted(reader.leaves(), key=lambda leaf: numbers[leaf[0]])
    lines = [
        f"{plural(len(leaves), 'rule')} for {target.name}, the widest first. Each training "
        "row meets exactly one.",
        '"13 to 30" is above 13 and up to 30; for whole numbers and dates it includes both ends.',
        "A row with a kind of value that training never saw, such as a new category, may not "
        "follow them. Its reason in predictions.csv says how the value was treated.",
        *_about_the_decision(model),
        *(edit.describe(model.cleaning.columns) for edit in model.cleaning.edits),
    ]
    for place, (leaf, conditions) in enumerate(leaves, 1):
        lines += [
            "",
            f"{place}. If {reader.rule(conditions)}" if conditions else f"{place}. Always",
            f"   then {target.name} is {reader.prediction(leaf, list(target.levels))}",
            f"   training: {train.text(leaf)}; test: {test.text(leaf)}",
        ]
    return "\n".join(lines) + "\n"
