"""GridSearchCV for treeport's estimators, many times faster because candidates share trees."""

import time
import warnings
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import Tags, get_tags

from treeport.dataset.splitter import FoldRows
from treeport.errors import InputError, suggestion
from treeport.estimators.base import BaseTrees
from treeport.estimators.docstrings import documented
from treeport.estimators.named_scorers import fold_scorer
from treeport.estimators.sklearn_private import (
    Metadata,
    check_search_parameters,
    checked_weights,
    is_metric_scorer,
    routed,
)
from treeport.models.search import CandidateRanking, rank_candidates, score_candidates
from treeport.models.trainer import HeldOutSet, TrainingSet
from treeport.trees.compiled import Array
from treeport.trees.threads import useful_threads

# These change how the rows are read or seeded, so candidates that vary them share nothing.
_UNSHARED = {"categorical_features", "random_state"}


@documented
class TreeSearchCV(GridSearchCV):
    """An exhaustive search with the interface and the scores of `GridSearchCV`, but faster.

    Candidates that differ only in `max_depth`, `min_samples_split`, the decrease limits,
    `max_leaf_nodes`, `ccp_alpha` or `n_estimators` are cut from the same trees. Its `predict`,
    `score` and other methods are `GridSearchCV`'s.

    Parameters
    ----------
    estimator : estimator
        A treeport estimator, or a `Pipeline` that ends in one.
    param_grid : dict or list of dict
        The values to try for each parameter. Every combination is a candidate.
    scoring : str, callable, list or dict
        The score to choose by, such as `roc_auc`. None is the estimator's `score`.
    n_jobs : int or None
        The number of threads. -1 is all cores.
    refit : bool, str or callable
        Whether to fit the best candidate on all rows, or how to choose it.
    cv : int, splitter or iterable
        The folds. None is 5, stratified for a classifier.
    verbose : int
        As in `GridSearchCV`. It has no effect when trees are reused.
    pre_dispatch : int or str
        As in `GridSearchCV`. It has no effect when trees are reused.
    error_score : float or 'raise'
        The score of a candidate that cannot be fitted.
    return_train_score : bool
        Whether `cv_results_` has scores on the training rows too.
    one_standard_error : bool
        Choose the candidate with the fewest leaves within one standard error of the best.

    Attributes
    ----------
    best_estimator_ : estimator
        The chosen candidate, fitted on all rows. Call `plot`, `explain` and `save` on this.
    best_params_ : dict
        Its parameters.
    best_score_ : float
        Its mean score over the folds.
    cv_results_ : dict
        Every candidate's scores. When trees are reused it has `mean_n_leaves`, and no timings.

    Notes
    -----
    When trees are reused, a fold whose score is undefined is left out for every candidate, with
    a warning. In `GridSearchCV` it makes the mean NaN.

    Every candidate is fitted separately, as in `GridSearchCV`, given a `Pipeline`, a callable
    scorer, several scorers, `return_train_score=True`, or a grid over `random_state` or
    `categorical_features`. `one_standard_error=True` is then an error.

    With scikit-learn's `enable_metadata_routing=True`, weights and groups go to the estimator,
    scorer or splitter that requests them. Trees are still reused, also with a scorer from
    `make_scorer` or `get_scorer`, unless the estimator or the scorer receives metadata other
    than `sample_weight`.

    Examples
    --------
    {iris}
    >>> grid = {"max_depth": [1, 2, 3]}
    >>> treeport.TreeSearchCV(treeport.TreeClassifier(), grid).fit(X, y).best_params_
    {'max_depth': 3}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
        one_standard_error: bool = False,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.estimator).input_tags.allow_nan
        return tags

    @documented
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate, and refit the best.

        Parameters
        ----------
        **params : array-like
            `sample_weight`, and `groups` for a splitter that takes them.

        Returns
        -------
        self
            The fitted search.

        Examples
        --------
        {iris}
        >>> from sklearn.model_selection import GroupKFold
        >>> grid = {"max_depth": [1, 2]}
        >>> search = treeport.TreeSearchCV(treeport.TreeClassifier(), grid, cv=GroupKFold(3))
        >>> search.fit(X, y, groups=X.index % 3).best_params_
        {'max_depth': 2}
        """
        check_search_parameters(self)
        grid = list(ParameterGrid(self.param_grid))
        names = sorted({name for candidate in grid for name in candidate})
        self.__dict__.pop("feature_names_in_", None)
        if not self._can_share(names):
            return self._fit_each(X, y, params)
        metadata = routed(self, params)
        only_weights = {*metadata.fit, *metadata.score} <= {"sample_weight"}
        folds = self._score_folds(X, y, grid, names, metadata) if only_weights else None
        if folds is None:
            return self._fit_each(X, y, params)

        ranking = rank_candidates(folds, self.one_standard_error)
        if np.isnan(folds[:, 0]).any():
            warnings.warn("Folds on which the score is undefined are left out.", stacklevel=2)
        self.cv_results_ = _results(grid, names, folds[:, 0], ranking)
        self.n_splits_, self.multimetric_ = len(folds), False
        self.scorer_ = check_scoring(self.estimator, self.scoring)
        self.best_index_ = self.refit(self.cv_results_) if callable(self.refit) else ranking.winner
        self.best_params_ = grid[self.best_index_]
        self.best_score_ = float(ranking.mean[self.best_index_])
        if self.refit:
            started = time.perf_counter()
            best = clone(self.estimator).set_params(**self.best_params_)
            self.best_estimator_ = best.fit(X, y, **metadata.fit)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self

    def _can_share(self, names: list[str]) -> bool:
        # Under routing, a score can request weights only as an object, not by its name.
        is_routed = get_config()["enable_metadata_routing"] and is_metric_scorer(self.scoring)
        return (
            isinstance(self.estimator, BaseTrees)
            and (isinstance(self.scoring, str | None) or is_routed)
            and not self.return_train_score
            and not _UNSHARED.intersection(names)
        )

    def _fit_each(self, X: Any, y: Any, params: dict[str, Any]) -> Self:
        if self.one_standard_error:
            raise InputError(
                "`one_standard_error` counts leaves, so it needs a treeport estimator and one "
                "named score. To use a Pipeline, put the search inside it."
            )
        super().fit(X, y, **params)
        if np.isnan(getattr(self, "best_score_", 0.0)):
            raise InputError("No candidate has a score on every fold. Use other folds or scoring.")
        return self

    def _score_folds(
        self, X: Any, y: Any, grid: list[dict[str, Any]], names: list[str], metadata: Metadata
    ) -> Array | None:
        """The scores by fold, or None if a candidate is invalid and `error_score` must apply."""
        probe = clone(self.estimator)
        known = probe.get_params(deep=False)
        for name in names:
            if name not in known:
                raise InputError(f"The grid's {name!r} is no parameter. {suggestion(name, known)}")
        training = probe._training(X, y, metadata.fit.get("sample_weight"))
        classes, target = probe._labels, training.target
        trainer = probe._new_trainer()
        try:
            candidates = trainer.candidates(grid)
        except InputError:
            if self.one_standard_error:
                raise
            return None
        given_weights = metadata.score.get("sample_weight")
        score_weights = checked_weights(given_weights, training.X)
        scorer = fold_scorer(self.scoring, classes, is_weighted=given_weights is not None)
        labels = target if classes is None else classes[target.astype(int)]
        splitter = check_cv(self.cv, labels, classifier=is_classifier(probe))
        folds = list(splitter.split(training.X, labels, **metadata.split))
        n_trees = max(params.get("n_estimators", known.get("n_estimators")) or 1 for params in grid)
        steps = training.X.size * n_trees
        threads = useful_threads(max(effective_n_jobs(self.n_jobs), probe._threads), steps)

        def rows_of(fold: FoldRows) -> tuple[TrainingSet, HeldOutSet]:
            kept, held = (np.arange(len(target))[rows] for rows in fold)
            held_out = HeldOutSet(training.X[held], target[held], score_weights[held])
            return training.take(kept), held_out

        return score_candidates(candidates, folds, rows_of, scorer, threads)


def _results(
    grid: list[dict[str, Any]], names: list[str], scores: Array, ranking: CandidateRanking
) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for name in names:
        values = np.fromiter((candidate.get(name) for candidate in grid), object, len(grid))
        absent = [name not in candidate for candidate in grid]
        results[f"param_{name}"] = np.ma.MaskedArray(values, absent)
    return results | {
        "params": grid,
        **{f"split{fold}_test_score": row for fold, row in enumerate(scores)},
        "mean_test_score": ranking.mean,
        "std_test_score": ranking.spread,
        "rank_test_score": ranking.rank,
        "mean_n_leaves": ranking.leaves,
    }
