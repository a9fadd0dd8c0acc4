"""Builds one model from a dataset: cleans the rows, tunes the hyperparameters and fits."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs
from sklearn.model_selection import ParameterGrid

from treeport.cleaning.cleaning import Cleaning
from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.errors import InputError, TooFewRows, listed
from treeport.models.class_weights import by_class_index
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.fingerprint import fingerprint_of
from treeport.models.fitted.model import USUAL_DIGITS, FileReading, Model, threshold_digits
from treeport.models.fitted.provenance import Provenance
from treeport.models.fitted.training_summary import summarise
from treeport.models.hyperparameters import Params
from treeport.models.objectives import scoring_of_model, shared_scoring
from treeport.models.search import SearchResult, metric_scorer, rank_candidates, score_candidates
from treeport.models.shape import TableShape
from treeport.models.specs import model_specs
from treeport.models.trainer import Fitted, HeldOutSet, Task, TrainingSet
from treeport.progress import portion
from treeport.scores.metrics import CLASS_METRICS, NUMBER_METRICS, score_once
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.table.text.names import header_key
from treeport.trees.compiled import Array
from treeport.trees.threads import useful_threads

_MOSTLY = 0.5


def shape_of(dataset: Dataset) -> TableShape:
    """The table's size by the run's training rows, so that a refit gets the same defaults."""
    return TableShape(dataset.profile.rows.train, dataset.n_tested_columns, dataset.n_classes)


def n_search_folds(config: Config, dataset: Dataset) -> int:
    return shape_of(dataset).search_folds(config.search.folds)


def scoring_of(config: Config, dataset: Dataset, name: str | None = None) -> Scoring:
    """The scoring of one model, or that which they all share."""
    if dataset.n_classes:
        return SQUARED_ERROR
    scoring, target = shared_scoring(config), dataset.target[: dataset.n_train]
    if target.min() >= 0 and np.mean(target == 0) > _MOSTLY:
        others = scoring.others if scoring.losses else ("poisson_deviance",)
        scoring = structs.replace(scoring, others=others, is_mostly_zero=True)
    return scoring_of_model(scoring, model_specs(config)[name]) if name else scoring


def main_metric(config: Config, dataset: Dataset, name: str | None = None) -> str:
    """The score by which one model is searched, or by which they are all compared."""
    if not (metric := config.search.metric):
        return "auc" if dataset.n_classes else scoring_of(config, dataset, name).loss
    possible = list(CLASS_METRICS if dataset.n_classes else NUMBER_METRICS)
    if metric not in possible:
        possible = [other for other in possible if other != "deviance_explained"]
        raise InputError(
            f"`search.metric` cannot be {metric!r} in {dataset.profile.task}. "
            f"Choose from {listed(possible)}."
        )
    target = dataset.target[: dataset.n_train]
    if metric.endswith("_deviance") and np.isnan(score_once(metric, target, target[:, None])):
        needed = "above 0" if metric == "gamma_deviance" else "that is never negative"
        raise InputError(
            f"`search.metric: {metric}` needs a target {needed}, but the least "
            f"{dataset.outcome.name} is {target.min():g}. Choose another metric."
        )
    return metric


def provenance_of(config: Config, dataset: Dataset) -> Provenance:
    profile, group, time = dataset.profile, dataset.profile.split.group, dataset.profile.time
    splitter = dataset.splitter.take(dataset.train)
    values = dataset.values[: dataset.n_train]
    summary = summarise(dataset.cleaning, values, splitter.groups, splitter.times, time)
    learned, subject = fingerprint_of(dataset, dataset.n_train), profile.split.subject_columns
    return Provenance(
        summary, group, time, profile.weight, profile.positive, config.seed, learned, subject
    )


class ModelBuilder:
    """Tunes and fits one of the config's models. `rows` index the dataset's training rows."""

    def __init__(self, config: Config, dataset: Dataset, name: str, threads: int = 1) -> None:
        self.config, self.dataset, self.threads = config, dataset, threads
        self.spec = model_specs(config)[name].for_table(shape_of(dataset))
        self.metric = main_metric(config, dataset, name)
        self.scoring = scoring_of(config, dataset, name)
        self.grid = list(ParameterGrid(self.spec.grid))
        classes = np.arange(dataset.n_classes) if dataset.n_classes else None
        names = [dataset.cleaning.columns[index].name for index in dataset.cleaning.plain]
        positive = dataset.profile.positive
        task = Task(classes, config.seed, names, 1 if positive is None else positive)
        try:
            grid = [self._for_trainer(self.spec.params | params) for params in self.grid]
            self.candidates = self.spec.kind.trainer(task).candidates(grid)
        except InputError as error:
            raise InputError(f"In `models.{name}`: {error}") from None
        # The threads share a forest's trees, and otherwise the folds.
        self.fit_threads, self.fold_threads = 1, useful_threads(threads, dataset.values.size)
        if self.spec.kind.has_independent_trees:
            self.fit_threads, self.fold_threads = threads, 1

    def params(self, candidate: int) -> Params:
        return self.spec.params | self.grid[candidate]

    def _for_trainer(self, params: Params) -> Params:
        """The hyperparameters with classes by index, and no constraints on dropped suspects."""
        cleaning = self.dataset.cleaning
        if constraints := params.get("monotonic_cst"):
            used = {cleaning.columns[index].name for index in cleaning.used}
            unused = {column.name for column in cleaning.columns} - used
            gone = set(map(header_key, unused.intersection(self.dataset.profile.suspects)))
            if isinstance(constraints, list) and gone:
                raise InputError(
                    "Give `monotonic_cst` by name, as the model is also fitted without suspects."
                )
            if isinstance(constraints, dict):
                kept = {key: way for key, way in constraints.items() if header_key(key) not in gone}
                params = params | {"monotonic_cst": kept}
        if given := params.get("class_weight"):
            params = params | {"class_weight": by_class_index(given, self.dataset.outcome.levels)}
        return params

    def _encode(self, rows: Array, values: Array) -> tuple[Cleaning, TrainingSet]:
        dataset = self.dataset
        cleaning = dataset.cleaning.learn(values)
        X, target = cleaning.apply(values), dataset.target[rows]
        weights, n_classes = dataset.weights[rows], dataset.n_classes
        training = TrainingSet.of(X, cleaning.n_levels, target, n_classes, weights, self.threads)
        return cleaning, replace(training, splitter=dataset.tuning_splitter.take(rows))

    @cached_property
    def _all_training_rows(self) -> tuple[Cleaning, TrainingSet]:
        return self._encode(self.dataset.train, self.dataset.values[: self.dataset.n_train])

    def training(self, rows: Array | None = None) -> tuple[Cleaning, TrainingSet]:
        """These rows, or all the training rows, with a cleaning learned from them alone."""
        if rows is None:
            return self._all_training_rows
        if self.dataset.cleaning.transforms:
            return self._encode(rows, self.dataset.values.take(rows, axis=0))
        cleaning, training = self._all_training_rows
        return cleaning, training.take(rows)

    def fold_rows(self, fold: FoldRows) -> tuple[TrainingSet, HeldOutSet]:
        (cleaning, training), held = self.training(fold[0]), fold[1]
        X = cleaning.apply(self.dataset.values.take(held, axis=0))
        return training, HeldOutSet(X, self.dataset.target[held], self.dataset.weights[held])

    def search_folds(self, rows: Array) -> list[FoldRows]:
        folds = self.dataset.splitter.take(rows).folds(n_search_folds(self.config, self.dataset))
        return [(rows[kept], rows[held]) for kept, held in folds]

    def search_metric(self, folds: list[FoldRows]) -> str:
        """The main metric, or a plainer one if it is undefined because no fold's target varies."""
        if any(np.ptp(self.dataset.target[held]) for _, held in folds):
            return self.metric
        plainer = {"auc": "accuracy", "average_precision": "accuracy", "r2": "rmse", "gini": "rmse"}
        return plainer.get(self.metric, self.metric)

    def fold_scores(self, folds: list[FoldRows], metric: str, threads: int | None = None) -> Array:
        scorer = metric_scorer(metric, self.dataset.profile.positive, self.scoring)
        threads = threads or self.fold_threads
        return score_candidates(
            self.candidates, folds, self.fold_rows, scorer, threads, self.fit_threads
        )

    def search(
        self, rows: Array, threads: int | None = None, scores: Array | None = None
    ) -> SearchResult:
        """Run the grid search. `scores` are the `fold_scores`, if other jobs have made them."""
        folds = self.search_folds(rows)
        metric = self.search_metric(folds)
        scores = self.fold_scores(folds, metric, threads) if scores is None else scores
        ranking = rank_candidates(scores, self.config.search.one_standard_error)
        return SearchResult(metric, ranking, self.grid[ranking.winner])

    def choose(self, rows: Array, threads: int | None = None) -> int:
        """The winning candidate's index. If the rows are too few to score any, the first wins."""
        if len(self.grid) == 1:
            return 0
        try:
            if self.spec.is_searched:
                return self.search(rows, threads).ranking.winner
            training = self.training(None if len(rows) == self.dataset.n_train else rows)[1]
            with portion(0.0, 0.0):  # it is quick, and grows forests of its own
                return self.candidates.quick_search(training, self.fit_threads)
        except TooFewRows:
            return 0

    def fit(self, candidate: int) -> Fitted:
        """Fit a candidate on all the training rows."""
        return self.candidates.trainers[candidate].fit(self.training()[1], self.threads)

    def as_model(self, candidate: int, ensemble: Ensemble) -> Model:
        (cleaning, training), profile = self.training(), self.dataset.profile
        cleaning = cleaning.with_extremes(training.X)
        digits = [USUAL_DIGITS] * len(cleaning.columns)
        if self.spec.kind.has_rules:
            for feature, needed in threshold_digits(ensemble.trees, training.X).items():
                index = cleaning.sources[feature]
                digits[index] = max(digits[index], needed)
        read = self.config.read
        reading = FileReading(
            header=self.config.header,
            n_columns=profile.n_file_columns,
            missing=read.missing,
            not_missing=read.not_missing,
            decimal=profile.decimal,
            as_written=profile.as_written,
        )
        kind, params = self.spec.kind, self.params(candidate)
        model = Model(
            kind, params, ensemble, cleaning, profile.outcome, profile.id, reading, digits
        )
        return replace(model, origin=provenance_of(self.config, self.dataset))
