"""Scores the linear model and the naive forecast as a model is scored, on the same rows."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.evaluate.baselines.linear import PENALTIES, LinearProblem, title_of
from treeport.evaluate.baselines.naive import NaiveForecast, Season, seasons
from treeport.evaluate.decisions.finishing import fold_answers
from treeport.evaluate.decisions.goal import goal_of
from treeport.evaluate.folds.cross_validation import as_out_of_fold, outer_folds
from treeport.evaluate.folds.out_of_fold import OutputTraits, PredictedFold
from treeport.evaluate.scoring.fold_scores import score_folds
from treeport.evaluate.scoring.model_scores import ScoredRows
from treeport.evaluate.summary.metrics import ScoredBaseline
from treeport.models.builder import scoring_of
from treeport.scores.metrics import loss_metric, score_once
from treeport.trees.compiled import Array

_ROWS_TO_TUNE_ON = 1000  # held out; the penalty is chosen on as many folds as that takes


def _rounded(outputs: Array) -> Array:
    """To 24 bits. The last bits of a linear fit differ between processors, and results must not."""
    mantissa, exponent = np.frexp(outputs)
    return np.ldexp(mantissa.astype(np.float32).astype(float), exponent)


class _Baselines:
    def __init__(self, config: Config, dataset: Dataset) -> None:
        self._config, self._dataset = config, dataset
        self._scoring, self._folds = scoring_of(config, dataset), outer_folds(config, dataset)

    def _loss(self, folds: list[FoldRows], outputs: Iterable[Array]) -> float:
        dataset, rows = self._dataset, np.concatenate([held for _, held in folds])
        metric = loss_metric(dataset.n_classes, self._scoring)
        if metric == "log_loss":  # a naive forecast is always sure, until it is calibrated
            metric = "brier"
        scored = dataset.target[rows], np.vstack(list(outputs)), dataset.weights[rows]
        return score_once(metric, *scored, scoring=self._scoring)

    def _scored(self, method: str, predict: Callable[[FoldRows], Array]) -> ScoredBaseline:
        config, dataset, scoring = self._config, self._dataset, self._scoring
        goal = goal_of(config, dataset.profile)
        traits = OutputTraits(False, np.ones(dataset.n_classes), None)
        tested, *folds = (
            PredictedFold(*fold, _rounded(predict(fold)), traits)
            for fold in [(dataset.train, dataset.test), *self._folds]
        )
        outputs, answers, _ = fold_answers(tested, dataset, folds, goal)
        test = ScoredRows.of(dataset, config.seed, goal.values, scoring).scores(outputs, answers)
        out_of_fold = as_out_of_fold(config, dataset, self._folds, list(folds))
        return ScoredBaseline(method, test, score_folds(dataset, out_of_fold, goal, scoring).scores)

    def _linear_problem(self, fold: FoldRows) -> LinearProblem:
        dataset = self._dataset
        part = dataset if len(fold[0]) == dataset.n_train else dataset.of_fold(fold)
        cleaning = part.cleaning.learn(part.values[: part.n_train])
        X, held_out = np.split(cleaning.apply(part.values), [part.n_train])
        target, weights = part.target[: part.n_train], part.weights[: part.n_train]
        return LinearProblem(
            X, cleaning.n_levels, target, weights, held_out, part.n_classes, self._scoring
        )

    def _best_penalty(self) -> float:
        """Weakens the penalty for as long as that helps on the last folds."""
        n_held = np.cumsum([len(held) for _, held in reversed(self._folds)])
        n_folds = min(1 + int(np.searchsorted(n_held, _ROWS_TO_TUNE_ON)), self._config.cv.folds)
        folds, best, least = self._folds[-n_folds:], PENALTIES[0], np.inf
        problems = list(map(self._linear_problem, folds))
        for penalty in PENALTIES:
            loss = self._loss(folds, (problem.outputs(penalty) for problem in problems))
            if not loss < least * 0.999:
                break
            best, least = penalty, loss
        return best

    def linear(self) -> ScoredBaseline:
        with threadpool_limits(1):  # or its sums would depend on the number of cores
            penalty, title = self._best_penalty(), title_of(self._dataset.n_classes, self._scoring)
            return self._scored(title, lambda fold: self._linear_problem(fold).outputs(penalty))

    def naive(self, times: Array) -> ScoredBaseline:
        dataset, values = self._dataset, self._dataset.target[:, None]
        if dataset.n_classes:
            values = (values == np.arange(dataset.n_classes)) * 1.0
        forecast = NaiveForecast(values, dataset.weights, times, dataset.subjects)

        def loss(season: Season) -> float:
            return self._loss(self._folds, map(partial(forecast.outputs, season), self._folds))

        best = min(seasons(times, dataset.profile.split.times_are_dates), key=loss)
        return self._scored(best.title, partial(forecast.outputs, best))


def score_baselines(config: Config, dataset: Dataset) -> dict[str, ScoredBaseline]:
    baselines, times = _Baselines(config, dataset), dataset.splitter.times
    scored = {"linear": baselines.linear()}
    return scored if times is None else scored | {"naive": baselines.naive(times)}
