"""Gathers a model's importances, SHAP values and partial dependence."""

import numpy as np
from msgspec import Struct
from scipy import stats

from treeport.dataset.dataset import Dataset
from treeport.evaluate.scoring.model_scores import scoring_of_saved
from treeport.evaluate.uncertainty.resampling import Units
from treeport.explain.dependence import Dependence, PartialDependence
from treeport.explain.importance import importance_metric, permutation_importance
from treeport.models.fitted.model import Model
from treeport.models.shape import LARGE
from treeport.progress import portion
from treeport.scores.score import Score
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_SWARM_COLUMNS, _DEPENDENCE_COLUMNS, _CONFOUNDER_COLUMNS = 10, 4, 8


class Importance(Struct):
    """A row of importance.csv."""

    column: str
    impurity: float
    permutation: float
    permutation_low: float
    permutation_high: float
    shap: float

    @property
    def drop(self) -> Score:
        return Score(self.permutation, self.permutation_low, self.permutation_high)

    @property
    def is_important(self) -> bool:
        return self.permutation_low > 0


class Swarm(Struct):
    """One column's SHAP values for the beeswarm plot, a dot for each row."""

    column: Column
    shap: Array
    values: Array  # a category's code, or a number's rank from 0 to 1


class Explanation(Struct):
    importance: list[Importance]  # the most important first
    metric: str  # whose drop is the permutation importance
    permutation_rows: int
    shuffles: int
    shap_rows: int
    shap_scale: str  # such as log-odds; empty if SHAP values add up to the output itself
    swarms: list[Swarm]
    dependence: list[Dependence]


def _rows_within(budget: float, cost_of_a_row: float, fewest: int, most: int) -> int:
    return int(np.clip(budget / cost_of_a_row, fewest, most))


def _swarms(model: Model, towards: Array | int, values: Array, shap: Array) -> list[Swarm]:
    strength, edited = np.abs(shap).mean(axis=(0, 2)), model.cleaning.edited(values)
    shap = shap[np.arange(len(values)), :, towards]
    used = np.flatnonzero(strength) if strength.any() else np.array(model.cleaning.used[:1])
    swarms = []
    for index in used[np.argsort(-strength[used], kind="stable")[:_SWARM_COLUMNS]]:
        shown, column = edited[:, index], model.cleaning.columns[index]
        if not column.has_levels:
            n_known = max(np.sum(~np.isnan(shown)), 1)
            shown = (stats.rankdata(shown, nan_policy="omit") - 0.5) / n_known
        swarms.append(Swarm(column, shap[:, index], shown))
    return swarms


def explain(model: Model, dataset: Dataset, entropy: bool, seed: int, threads: int) -> Explanation:
    """`entropy` says by which impurity the trees were grown."""
    cleaning, ensemble, used = model.cleaning, model.ensemble, model.cleaning.used
    sample = np.random.default_rng(seed).permutation(dataset.test)
    n_shuffles = 10 if dataset.n_train <= LARGE else 5
    # A shuffled row is scored once for each column and output, and walks each tree again.
    cost = n_shuffles * max(len(used) * ensemble.n_outputs, model.trees.n_trees // 12)
    rows = sample[: _rows_within(4e6, cost, 500, 10_000)]
    groups = [np.flatnonzero(cleaning.sources == index) for index in used]
    X, units = cleaning.apply(dataset.values[rows]), Units.of(dataset.splitter.take(rows))
    target, weights = dataset.target[rows], dataset.weights[rows]
    scoring = scoring_of_saved(model)
    permutation = permutation_importance(
        ensemble, X, target, groups, units, n_shuffles, seed, threads, weights, scoring
    )
    impurity = model.impurity_importance(entropy)

    cost = max(len(model.trees.nodes), 20 * len(cleaning.features) * ensemble.n_outputs)
    explained = sample[: _rows_within(4e8, cost, 64, 500)]
    values, weights = dataset.values[explained], dataset.weights[explained]
    with portion(0.5, 0.85):
        shap = model.contributions(values, threads)
    strength = (np.abs(shap) * weights[:, None, None]).mean(axis=(0, 2)) / weights.mean()
    # For two classes, the values towards the positive; for more, towards each row's prediction.
    many = dataset.n_classes > 2
    towards = model.decide(model.outputs(values)) if many else dataset.profile.positive or 0

    order = np.lexsort((-strength[used], -np.nan_to_num(permutation[:, 0])))
    ranked = [used[index] for index in order]
    table = [
        Importance(cleaning.columns[index].name, impurity[index], drop, low, high, strength[index])
        for index, (drop, low, high) in zip(ranked, permutation[order], strict=True)
    ]
    top = [index for index in ranked if strength[index] > 0][:_CONFOUNDER_COLUMNS] or used[:1]
    curves = PartialDependence(model, dataset, seed, threads)
    dependence = []
    for index in top[:_DEPENDENCE_COLUMNS]:
        sensitive = values[np.argsort(-np.abs(shap[:, index]).sum(axis=1), kind="stable")]
        dependence.append(curves.on(index, sensitive, [other for other in top if other != index]))
    return Explanation(
        importance=table,
        metric=importance_metric(model.is_classifier, scoring),
        permutation_rows=len(rows),
        shuffles=n_shuffles,
        shap_rows=len(values),
        shap_scale=ensemble.scale,
        swarms=_swarms(model, towards, values, shap),
        dependence=dependence,
    )
