"""One model's way from rows to trees: clean, search, fit. Cross-validation repeats all of it."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from treeport.config import Config, check_scope
from treeport.errors import InputError, TooFewRows, listed
from treeport.estimators.base import BaseTrees
from treeport.dataset.layout import Division
from treeport.estimators.forest import ForestClassifier, ForestRegressor
from treeport.models.model import Model
from treeport.models.pruning import Fitted, fit_trees
from treeport.scores.metrics import CLASS_METRICS, METRICS, NUMBER_METRICS, score_once
from treeport.models.settings import Settings
from treeport.models.search import Candidates, Ranking, rank_candidates
from treeport.models.training import HeldOut, Training
from treeport.estimators.tree import TreeClassifier, TreeRegressor
from treeport.evaluate import effort
from treeport.dataset.dataset import Dataset
from treeport.cleaning.cleaning import Cleaning
from treeport.table.names import find_label
from treeport.trees.compiled import Array
from treeport.trees.encode import encode
from treeport.trees.nodes import GAPS_LEFT, GAPS_RIGHT, Trees
from treeport.trees.predict import predict
from treeport.trees.threads import in_order, useful_threads

_USUAL_DIGITS = 6


def metrics_of(dataset: Dataset) -> list[str]:
    return list(CLASS_METRICS if dataset.n_classes else NUMBER_METRICS)


def main_metric(config: Config, dataset: Dataset) -> str:
    metric = config["search"].get("metric", "auc" if dataset.n_classes else "rmse")
    if metric not in metrics_of(dataset):
        raise InputError(
            f"`search.metric` cannot be {metric!r} in {dataset.facts['task']}. "
            f"Choose from {listed(metrics_of(dataset))}."
        )
    return metric


def _estimator(kind: str, dataset: Dataset, seed: int) -> BaseTrees:
    if kind == "forest":
        return (ForestClassifier if dataset.n_classes else ForestRegressor)(random_state=seed)
    return (TreeClassifier if dataset.n_classes else TreeRegressor)(algorithm=kind, random_state=seed)


class ModelBuilder:
    """Rows are given as indexes into the dataset, and are always among its training rows."""

    def __init__(self, config: Config, dataset: Dataset, name: str, threads: int = 1) -> None:
        self.config, self.dataset, self.name = config, dataset, name
        self.model = effort.sized(config["models"][name], dataset)
        self.metric = main_metric(config, dataset)
        other_task = "regression" if dataset.n_classes else "classification"
        check_scope(name, self.model, other_task, f"to {dataset.facts['task']}")
        self.grid = list(ParameterGrid(self.model["grid"]))
        self.candidates = Candidates(
            [self._settings(self.params(i)) for i in range(len(self.grid))]
        )
        # A forest spreads its trees over the threads, and a single tree its folds.
        is_forest = self.model["kind"] == "forest"
        self.threads = threads
        self._fold_threads = 1 if is_forest else useful_threads(threads, dataset.values.size)
        self._inner_threads = threads if is_forest else 1

    def params(self, candidate: int) -> dict[str, Any]:
        return self.model["params"] | self.grid[candidate]

    @cached_property
    def _defaults(self) -> Settings:
        estimator = _estimator(self.model["kind"], self.dataset, self.config["seed"])
        return estimator.settings(self._classes)

    @property
    def _classes(self) -> Array | None:
        return np.arange(self.dataset.n_classes) if self.dataset.n_classes else None

    def _settings(self, params: dict[str, Any]) -> Settings:
        try:
            if isinstance(weights := params.get("class_weight"), dict):
                labels = self.dataset.outcome.levels
                by_index = {
                    find_label(key, labels, "class_weight"): weights[key] for key in weights
                }
                params = params | {"class_weight": by_index}
            return self._defaults.updated(params, self._classes).consistent()
        except InputError as error:
            raise InputError(f"In `models.{self.name}`: {error}") from None

    def _encode(self, rows: Array) -> tuple[Cleaning, Training]:
        dataset, values = self.dataset, self.dataset.values.take(rows, axis=0)
        cleaning = dataset.cleaning.learn(values)
        X, target = cleaning.apply(values), dataset.target[rows]
        data = encode(X, cleaning.n_levels, target, dataset.n_classes, self.threads)
        return cleaning, Training(data, np.ones(len(rows)), dataset.layout.take(rows))

    @cached_property
    def _all_training_rows(self) -> tuple[Cleaning, Training]:
        return self._encode(self.dataset.train)

    def training(self, rows: Array | None = None) -> tuple[Cleaning, Training]:
        """These rows, or all the training rows, with a cleaning learned from them alone."""
        if rows is None:
            return self._all_training_rows
        if self.dataset.cleaning.learns:
            return self._encode(rows)
        cleaning, training = self._all_training_rows
        return cleaning, training.take(rows)

    def _held_out(self, cleaning: Cleaning, rows: Array) -> HeldOut:
        X = cleaning.apply(self.dataset.values.take(rows, axis=0))
        return HeldOut(X, self.dataset.target[rows], np.ones(len(rows)))

    def search_folds(self, rows: Array) -> list[Division]:
        folds = self.dataset.layout.take(rows).folds(effort.search_folds(self.config, self.dataset))
        return [(rows[kept], rows[held]) for kept, held in folds]

    def search_metric(self, folds: list[Division]) -> str:
        """AUC and R2 need a target that varies. If it does in no fold, a plainer score decides."""
        varies = any(np.ptp(self.dataset.target[held]) for _, held in folds)
        return (
            self.metric
            if varies
            else {"auc": "accuracy", "r2": "rmse"}.get(self.metric, self.metric)
        )

    def score_candidates(
        self, folds: list[Division], metric: str, threads: int | None = None
    ) -> Array:
        scorer = METRICS[metric].on_fold

        def score(fold: Division) -> Array:
            cleaning, training = self.training(fold[0])
            held = self._held_out(cleaning, fold[1])
            return self.candidates.on_fold(training, held, scorer, self._inner_threads)

        scores = list(in_order(score, folds, threads or self._fold_threads))
        return np.array(scores).reshape(len(folds), 2, len(self.grid))

    def rank(self, fold_scores: Array) -> Ranking:
        return rank_candidates(fold_scores, self.config["search"]["one_standard_error"])

    def choose(self, rows: Array, threads: int | None = None) -> int:
        """The winning candidate. If rows are too few to score any, the first wins the tie."""
        if len(self.grid) == 1:
            return 0
        try:
            folds = self.search_folds(rows)
            return self.rank(
                self.score_candidates(folds, self.search_metric(folds), threads)
            ).winner
        except TooFewRows:
            return 0

    def fit(self, candidate: int, rows: Array | None = None) -> tuple[Cleaning, Fitted]:
        cleaning, training = self.training(rows)
        return cleaning, fit_trees(
            self.candidates.settings[candidate], training, self._inner_threads
        )

    def search_and_fit(self) -> Model:
        candidate = self.choose(self.dataset.train)
        return self.as_model(candidate, self.fit(candidate)[1].trees)

    def cross_validate(self, folds: list[Division]) -> Array:
        """Folds x metrics, with cleaning and search done again inside each fold."""

        def score(fold: Division) -> list[float]:
            try:
                cleaning, fitted = self.fit(self.choose(fold[0], threads=1), fold[0])
            except TooFewRows:
                return [np.nan] * len(metrics)
            held = self._held_out(cleaning, fold[1])
            outputs = predict(fitted.trees, held.X, self._inner_threads)
            return [score_once(metric, held.target, outputs) for metric in metrics]

        metrics = metrics_of(self.dataset)
        return np.array(list(in_order(score, folds, self._fold_threads))).reshape(-1, len(metrics))

    def as_model(self, candidate: int, trees: Trees) -> Model:
        (cleaning, training), dataset, config = self.training(), self.dataset, self.config
        digits = [_USUAL_DIGITS] * len(cleaning.columns)
        if self.model["kind"] != "forest":
            for feature, column in enumerate(cleaning.sources):
                digits[column] = max(
                    digits[column], _digits(trees, feature, training.data.X[:, feature])
                )
        return Model(
            kind=self.model["kind"],
            params=self.params(candidate),
            trees=trees,
            cleaning=cleaning,
            target=dataset.outcome,
            id=dataset.facts["id"],
            header=config["header"],
            n_file_columns=len(dataset.facts["profile"]),
            read={key: config["read"][key] for key in ("missing", "not_missing")},
            decimal=dataset.facts["decimal"],
            digits=digits,
        )


def _digits(tree: Trees, feature: int, values: Array) -> int:
    """How many digits the column's thresholds need to part these values as they really do."""
    nodes = tree.nodes[np.isin(tree.nodes["kind"], (GAPS_LEFT, GAPS_RIGHT))]
    thresholds = nodes["threshold"][nodes["column"] == feature]
    if not len(thresholds):
        return _USUAL_DIGITS
    values = np.sort(values)
    sides = np.searchsorted(values, thresholds, "right")
    for digits in range(_USUAL_DIGITS, 17):
        written = [float(f"{threshold:.{digits}g}") for threshold in thresholds]
        if np.array_equal(np.searchsorted(values, written, "right"), sides):
            return digits
    return 17


def outer_folds(config: Config, dataset: Dataset) -> list[Division]:
    """The folds of the nested cross-validation. Every model gets the same."""
    rows, seed = dataset.train, config["seed"]
    if len(rows) > effort.CV_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, effort.CV_ROWS, replace=False))
    layout = dataset.layout.take(rows)
    seeds = [(seed + repeat) % 2**32 for repeat in range(effort.cv_repeats(config, dataset))]
    return [
        (rows[kept], rows[held])
        for one in seeds
        for kept, held in layout.folds(config["cv"]["folds"], one)
    ]
