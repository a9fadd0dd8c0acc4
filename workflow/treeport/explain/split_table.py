"""Why a node split as it did: what each column would have gained there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeport.cleaning.cleaning import Cleaning
from treeport.models.exact.growing import sampler_for
from treeport.models.exact.trainer import ExactTrainer
from treeport.models.trainer import Fitted, Trainer, TrainingSet
from treeport.table.columns.column import DATE
from treeport.trees.compiled import Array, frozen
from treeport.trees.exact.grower import Grower
from treeport.trees.nodes import LEAF, MISSING_RIGHT, Trees
from treeport.trees.prune import ends_of
from treeport.trees.sampling import Sampler
from treeport.trees.summary import gains, summarise
from treeport.trees.walk import find_leaves


def _measures(stump: Trees) -> dict[str, float]:
    summary = summarise(stump)
    weight, proportions = summary.weight[0], summary.weight[1:] / summary.weight[0]
    numeric = stump.nodes["kind"][0] <= MISSING_RIGHT
    row = {
        "threshold": stump.nodes["threshold"][0] if numeric else np.nan,
        "branches": len(proportions),
    }
    if stump.n_outputs == 1:
        return row | {"error_decrease": gains(summary, False)[0]}
    gain, intrinsic = gains(summary, True)[0] / weight, -(proportions * np.log2(proportions)).sum()
    branches = summary.values_at(np.arange(1, len(stump.nodes)))
    gini = (proportions * (1 - np.square(branches).sum(axis=1))).sum()
    return row | {
        "gain": gain,
        "intrinsic_value": intrinsic,
        "gain_ratio": gain / intrinsic,
        "gini_index": gini,
    }


def split_table(
    trainer: Trainer, training: TrainingSet, tree: Trees, node: int, names: Sequence[str]
) -> pd.DataFrame:
    """One row for each column, at its best split by the tree's own criterion and leaf limits."""
    assert isinstance(trainer, ExactTrainer), "only the exact grower scores every split"
    settings = trainer.settings
    data, sampler = training.data, sampler_for(settings, training)
    only_there = np.arange(len(tree.nodes)) == node
    reaches = ends_of(summarise(tree), only_there[None])[0][find_leaves(tree, data.X)[0]] == node
    weights: Array = sampler.weights * reaches
    rules = settings.rules(len(weights), 1, data.n_classes, sampler.total_weight)
    rules = rules._replace(max_depth=1, min_gain=0.0, category_guard=2**62)
    split = tree.nodes[node]
    rows = []
    for column, name in enumerate(names):
        part = slice(column, column + 1)
        alone = data._replace(
            X=frozen(data.X[:, part], np.float64),
            ranks=data.ranks[part],
            n_levels=data.n_levels[part],
            extents=data.extents[part],
        )
        row = {"column": name, "chosen": bool(split["kind"] != LEAF and split["column"] == column)}
        stump = Grower(alone).grow(Sampler.of(weights), rules) if weights.any() else None
        rows.append(row | (_measures(stump) if stump and len(stump.nodes) > 1 else {"branches": 0}))
    measures = ["gain", "intrinsic_value", "gain_ratio", "gini_index"]
    fields = ["column", "chosen", "threshold", "branches"]
    return pd.DataFrame(rows, columns=fields + (measures if data.n_classes else ["error_decrease"]))


def root_splits(
    trainer: Trainer, training: TrainingSet, fitted: Fitted, cleaning: Cleaning
) -> dict[str, list[Any]]:
    """The root's table by its columns, with thresholds in the user's terms."""
    training = training if fitted.rows is None else training.take(fitted.rows)
    table = split_table(trainer, training, fitted.ensemble.trees, 0, cleaning.names).to_dict("list")
    for row, (index, level) in enumerate(cleaning.features):
        column, threshold = cleaning.columns[index], table["threshold"][row]
        if level is None and column.kind == DATE and np.isfinite(threshold):
            table["threshold"][row] = column.text(threshold)
        else:
            table["threshold"][row] = None if np.isnan(threshold) else f"{threshold:.15g}"
    return table
