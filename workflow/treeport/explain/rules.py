"""rules.txt: one merged rule for each leaf, with how well it holds."""

from collections.abc import Iterator

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.trees.compiled import Array
from treeport.wording import number, percent, plural


def _performance(reader: TreeReader, dataset: Dataset, rows: Array) -> Iterator[str]:
    """How each rule does on these rows."""
    model, is_classes, n_nodes = reader.model, reader.model.is_classifier, len(reader.tree.nodes)
    leaves, target = reader.leaves_of(dataset.values[rows]), dataset.target[rows]
    predicted, weights = reader.answers[leaves], dataset.weights[rows]
    row_scores = predicted == target if is_classes else np.abs(predicted - target)
    counts, leaf_weights, totals, positives = (
        np.bincount(leaves, per_row, n_nodes)
        for per_row in (None, weights, row_scores * weights, target == model.positive)
    )
    for leaf in reader.rules:
        if not (count := int(counts[leaf])):
            yield "no rows"
            continue
        mean = totals[leaf] / leaf_weights[leaf]
        text = f"{plural(count, 'row')} ({percent(count / len(rows))}), "
        text += f"{percent(mean)} right" if is_classes else f"off by {number(mean)} on average"
        text += " (weighted)" if dataset.profile.weight else ""
        if model.positive is not None:
            label = model.target.levels[model.positive]
            text += f", {positives[leaf]:,.0f} where {model.target.name} is {label}"
        yield text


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


def rules_text(model: Model, dataset: Dataset) -> str:
    reader, target = TreeReader(model), model.target
    train, test = (_performance(reader, dataset, rows) for rows in (dataset.train, dataset.test))
    lines = [
        f"{plural(len(reader.rules), 'rule')} for {target.name}, the widest first. Each training "
        "row meets exactly one.",
        '"13 to 30" is above 13 and up to 30; for whole numbers and dates it includes both ends.',
        "A row with a kind of value that training never saw, such as a new category, may not "
        "follow them. Its reason in predictions.csv says how the value was treated.",
        *_about_the_decision(model),
        *(edit.describe(model.cleaning.columns) for edit in model.cleaning.edits),
    ]
    for rank, (leaf, conditions) in enumerate(reader.rules.items(), 1):
        lines += [
            "",
            f"{rank}. If {reader.rule(conditions)}" if conditions else f"{rank}. Always",
            f"   then {target.name} is {reader.prediction(leaf, list(target.levels))}",
            f"   training: {next(train)}; test: {next(test)}",
        ]
    return "\n".join(lines) + "\n"
