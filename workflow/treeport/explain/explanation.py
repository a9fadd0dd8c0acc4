"""Gathers a model's importances, SHAP values and partial dependence."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import stats

from treeport.models.model import Model
from treeport.models.settings import Settings
from treeport.evaluate.effort import LARGE
from treeport.explain.importance import partial_dependence, permutation_importance
from treeport.evaluate.resampling import Units
from treeport.dataset.dataset import Dataset
from treeport.trees.compiled import Array
from treeport.trees.predict import vote
from treeport.trees.summary import impurity_importance

FIELDS = ("column", "impurity", "permutation", "permutation_low", "permutation_high", "shap")
_SWARM_COLUMNS, _DEPENDENCE_COLUMNS = 10, 4


def _rows_within(budget: float, cost_of_a_row: float, fewest: int, most: int) -> int:
    return int(np.clip(budget / cost_of_a_row, fewest, most))


def _swarm(
    model: Model, dataset: Dataset, values: Array, shap: Array, strength: Array
) -> list[dict[str, Any]]:
    """For two classes, the values towards the positive; for more, towards each row's prediction."""
    output = vote(model.outputs(values)) if dataset.n_classes > 2 else (dataset.shown_classes or [0])[0]
    shap, filled = shap[np.arange(len(values)), :, output], model.cleaning.filled(values)
    used = np.flatnonzero(strength) if strength.any() else np.array(model.cleaning.used[:1])
    swarm = []
    for place in used[np.argsort(-strength[used], kind="stable")[:_SWARM_COLUMNS]]:
        own = filled[:, place]
        if not model.cleaning.columns[place].has_levels:
            own = (stats.rankdata(own, nan_policy="omit") - 0.5) / max(np.sum(~np.isnan(own)), 1)
        swarm.append({"column": place, "shap": shap[:, place], "values": own})
    return swarm


def explain(model: Model, dataset: Dataset, seed: int, threads: int) -> dict[str, Any]:
    cleaning, trees, used = model.cleaning, model.trees, model.cleaning.used
    sample = np.random.default_rng(seed).permutation(dataset.test)
    n_shuffles = 10 if dataset.n_train <= LARGE else 5
    rows = sample[: _rows_within(4e6, len(used) * n_shuffles * trees.n_outputs, 500, 10_000)]
    groups = [np.flatnonzero(cleaning.sources == place) for place in used]
    X, units = cleaning.apply(dataset.values[rows]), Units.of(dataset.layout.take(rows))
    permutation = permutation_importance(
        trees, X, dataset.target[rows], groups, units, n_shuffles, seed, threads
    )

    entropy = Settings(
        algorithm=model.kind.replace("forest", "cart"), criterion=model.params.get("criterion")
    )
    by_feature = impurity_importance(trees, X.shape[1], entropy.uses_entropy(dataset.n_classes))
    impurity = np.bincount(cleaning.sources, by_feature, len(cleaning.columns))

    cost = max(len(trees.nodes), 20 * len(cleaning.features) * trees.n_outputs)
    values = dataset.values[sample[: _rows_within(4e8, cost, 64, 500)]]
    shap = model.contributions(values, threads)
    strength = np.abs(shap).mean(axis=(0, 2))

    order = np.lexsort((-strength[used], -np.nan_to_num(permutation[:, 0])))
    table = [
        dict(
            zip(
                FIELDS,
                (
                    cleaning.columns[used[i]].name,
                    impurity[used[i]],
                    *permutation[i],
                    strength[used[i]],
                ),
                strict=True,
            )
        )
        | {"important": bool(permutation[i, 1] > 0)}
        for i in order
    ]
    top = [used[i] for i in order if strength[used[i]] > 0][:_DEPENDENCE_COLUMNS] or used[:1]
    seen = dataset.values[: dataset.n_train]
    return {
        "columns": list(map(asdict, cleaning.columns)),
        "importance": table,
        "permutation_rows": len(rows),
        "shuffles": n_shuffles,
        "shap_rows": len(values),
        "swarm": _swarm(model, dataset, values, shap, strength),
        "dependence": [
            partial_dependence(model, place, seen[:, place], values, threads) for place in top
        ],
    }
