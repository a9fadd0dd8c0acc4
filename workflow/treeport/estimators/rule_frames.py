"""A model's rules, or a scorecard's lines, as a data frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeport.errors import InputError
from treeport.estimators.explaining import answer_columns
from treeport.explain.points import ScorecardReader
from treeport.explain.tree_reader import TreeReader
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.model import Model
from treeport.scores.decision import MOST_PROBABLE
from treeport.trees.compiled import Array


def _answers(model: Model, labels: Array | None, values: Array) -> dict[str, Array]:
    """What leaves with these values predict or, in trees that are summed, add."""
    if model.ensemble.link == "mean":
        return answer_columns(model, labels, model.calibrate(values))
    if labels is None:
        return {"adds": values[:, 0]}
    # With two classes, the one score is the second's.
    towards = model.target.levels[-values.shape[1] :]
    return {f"adds_{level}": added for level, added in zip(towards, values.T, strict=True)}


def _rules_of_tree(model: Model, labels: Array | None) -> pd.DataFrame:
    reader = TreeReader(model)
    n_rows, nodes = reader.summary.n_rows, np.array(list(reader.rules))
    columns = {
        "condition": [reader.rule(conditions) for conditions in reader.rules.values()],
        **_answers(model, labels, reader.summary.values_at(nodes)),
        "rows": n_rows[nodes],
        "proportion": n_rows[nodes] / n_rows[0],
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(nodes) + 1, name="rule"))


def points_frame(model: Model) -> pd.DataFrame:
    if not model.kind.has_points:
        raise InputError(
            f"Only a scorecard has points, and this model's kind is {model.kind.name}. Call "
            "`rules()`, or fit a ScorecardClassifier, a ScorecardRegressor or `kind: scorecard`."
        )
    return pd.DataFrame(ScorecardReader(model).table())


def rule_frame(model: Model, labels: Array | None, tree: int | None) -> pd.DataFrame:
    if model.kind.has_points:
        if tree is not None:
            raise InputError("A scorecard has terms in place of trees. `points()` lists them all.")
        return points_frame(model)
    trees, link, _ = model.ensemble
    if tree is not None and tree not in range(trees.n_trees):
        raise InputError(f"There is no tree {tree!r}: they are numbered 0 to {trees.n_trees - 1}.")
    if model.kind.has_rules:
        return _rules_of_tree(model, labels)

    def rules_of(number: int) -> pd.DataFrame:
        alone = Ensemble(trees.part(number, number + 1), link)
        # The calibration and the cut-off were chosen for all the trees together.
        part = replace(model, ensemble=alone, calibration=None, decision=MOST_PROBABLE)
        return _rules_of_tree(part, labels)

    if tree is not None:
        return rules_of(tree)
    return pd.concat({number: rules_of(number) for number in range(trees.n_trees)}, names=["tree"])
