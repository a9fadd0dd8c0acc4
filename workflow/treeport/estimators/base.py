"""What the estimators share: taking input, fitting and predicting."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from treeport.errors import InputError, listed
from treeport.estimators.conversion import TrainingNotes, check_portable, model_of
from treeport.estimators.docstrings import documented
from treeport.estimators.local_times import find_clocks, on_clocks
from treeport.estimators.model_methods import ModelMethods
from treeport.estimators.sklearn_private import checked_weights
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.model import Model
from treeport.models.kinds import KINDS, Kind
from treeport.models.trainer import HeldOutSet, Task, Trainer, TrainingSet
from treeport.scores.decision import decide
from treeport.table.frames import as_frame, as_pandas, category_codes, find_categories, to_matrix
from treeport.table.values.clocks import Clock
from treeport.table.values.numbers import finite
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.summary import summarise
from treeport.trees.walk import FEW_ROWS


class BaseTrees(ModelMethods, BaseEstimator):
    """What every estimator has.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray
        Their names, if X was a frame.
    categories_ : list
        Each column's categories, or None for a column of numbers.
    feature_importances_ : ndarray
        Each column's proportion of the fall in impurity. It favours columns with many values.
    expected_value_ : ndarray
        What a row's SHAP values are added to.
    trees_ : Trees
        The engine's table of nodes, whose layout may change between releases.
    """

    _kind: str
    _ensemble: Ensemble
    _trainer: Trainer
    categorical_features: Any
    random_state: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn asks."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_ensemble")

    @property
    def trees_(self) -> Trees:
        return self._ensemble.trees

    def _new_trainer(self) -> Trainer:
        """A trainer for the classes last seen, seeded by `random_state`."""
        seed = self.random_state
        if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**32):
            seed = check_random_state(seed).randint(2**31)
        trainer = KINDS[self._kind].trainer(Task(self._labels, int(seed), self._names()))
        return trainer.updated(self.get_params(deep=False))

    def _start_fit(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        X = as_pandas(X)
        training = self._training(X, y, sample_weight)
        self._trainer = self._new_trainer()
        self._trainer.check()
        self._notes = TrainingNotes.of(X, y, training.X, self._clocks)
        return training

    @property
    def _fitted_kind(self) -> Kind:
        return KINDS[self._kind]

    def _as_model(self) -> Model:
        check_is_fitted(self)
        kind, params, names = self._fitted_kind, self.get_params(deep=False), self._names()
        return model_of(
            kind, params, self._ensemble, self._notes, self.categories_, names, self._labels
        )

    def _as_portable_model(self) -> Model:
        model = self._as_model()
        check_portable(model)
        return model

    def _values_of(self, rows: Any) -> Array:
        return self._matrix(rows)

    @property
    def _threads(self) -> int:
        n_jobs = getattr(self, "n_jobs", None)
        return n_jobs if isinstance(n_jobs, int) and n_jobs > 0 else effective_n_jobs(n_jobs)

    @property
    def _labels(self) -> Array | None:
        return getattr(self, "classes_", None)

    @property
    def _n_levels(self) -> Array:
        return np.array([0 if known is None else max(len(known), 1) for known in self.categories_])

    def _learn_columns(self, frame: pd.DataFrame | None) -> None:
        self.categories_: list[Any] = [None] * self.n_features_in_
        self._clocks: dict[int, Clock] = {}
        if frame is not None:
            self.categories_ = find_categories(frame, self.categorical_features)
            clocks = find_clocks(frame).items()
            self._clocks = {i: clock for i, clock in clocks if self.categories_[i] is None}
        self._codes = [None if kept is None else category_codes(kept) for kept in self.categories_]

    def _is_as_fitted(self, X: Any) -> bool:
        """Whether X plainly has the fitted columns. scikit-learn's check is slower than a row."""
        names = getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame):
            return names is not None and X.columns.tolist() == names.tolist() and len(X) > 0
        is_floats = type(X) is np.ndarray and X.dtype.kind == "f" and X.size > 0
        return is_floats and names is None and X.shape[1:] == (self.n_features_in_,)

    def _matrix(self, X: Any, reset: bool = False) -> Array:
        return finite(self._floats(X, reset))

    def _floats(self, X: Any, reset: bool = False) -> Array:
        """X as floats: categories as codes, missing values as NaN."""
        X = as_pandas(X)
        if reset or not self._is_as_fitted(X):
            frame = as_frame(X, self.categorical_features is not None)
            if frame is None:
                X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
            else:
                validate_data(self, X, reset=reset, skip_check_array=True)
                X = frame
            if reset:
                self._learn_columns(frame)
        if isinstance(X, pd.DataFrame) or self._codes.count(None) < len(self._codes):
            X = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
            X = to_matrix(on_clocks(X, self._clocks), self._codes)
        return X

    def _names(self) -> list[str]:
        unnamed = (f"x{column}" for column in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _target(self, y: Any, reset: bool) -> Array:
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        y = np.asarray(y)
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise InputError(
                "Input y contains NaN or infinity. Leave out the rows without a target."
            )
        if not is_classifier(self):
            return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if reset:
            y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
            codes, classes = pd.factorize(y, sort=True)
            if y.dtype.kind not in "biuU":  # the distinct values show the kind as well as all would
                check_classification_targets(np.repeat(classes, 3))
            self.classes_, self.n_classes_ = classes.astype(y.dtype), len(classes)
            return codes
        known = {label: code for code, label in enumerate(self.classes_.tolist())}
        codes = np.array([known.get(label, -1) for label in y.tolist()])  # -1 is always missed
        if codes.max() < 0:
            raise InputError(
                f"y has {listed(set(y.tolist()), 3)}, but the classes are {listed(known)}."
            )
        return codes

    def _rows(self, X: Any, y: Any, sample_weight: Any, reset: bool = False) -> HeldOutSet:
        X, target = self._matrix(X, reset), self._target(y, reset)
        check_consistent_length(X, target)
        return HeldOutSet(X, target, checked_weights(sample_weight, X))

    def _training(self, X: Any, y: Any, sample_weight: Any, reset: bool = True) -> TrainingSet:
        if reset:  # if this fit fails, the old trees must not meet the new columns
            self.__dict__.pop("_ensemble", None)
        X, target, weights = self._rows(X, y, sample_weight, reset)
        if is_classifier(self) and target.min() < 0:
            raise InputError("y has a class that the model was not fitted on.")
        # One output means regression to the engine, so a lone class gets an empty second.
        n_classes = max(self.n_classes_, 2) if is_classifier(self) else 0
        return TrainingSet.of(X, self._n_levels, target, n_classes, weights, self._threads)

    def _outputs(self, X: Any) -> Array:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        X = self._floats(X)  # no threshold lies between infinity and the largest number
        # Asking joblib how many threads there are takes longer than a few rows do.
        return self._ensemble.outputs(X, 1 if len(X) < FEW_ROWS else self._threads)

    def _shaped(self, values: Array) -> Array:
        """Cut a last axis of outputs to the classes, or drop it for regression."""
        return values[..., : self.n_classes_] if is_classifier(self) else values[..., 0]

    def _paths(self, tree: Trees, leaves: Array) -> sparse.csr_array:
        summary = summarise(tree)
        ends = np.cumsum(summary.depth[leaves] + 1)
        nodes, current, slots = np.empty(ends[-1], np.int64), leaves, ends - 1
        while len(current):
            nodes[slots] = current
            current, slots = summary.parent[current[current > 0]], slots[current > 0] - 1
        marks = np.ones(len(nodes), np.int64)
        return sparse.csr_array((marks, nodes, np.append(0, ends)), (len(leaves), len(tree.nodes)))

    @property
    def feature_importances_(self) -> Array:
        """Each column's proportion of the fall in impurity. It favours columns with many values."""
        check_is_fitted(self)
        return self._ensemble.impurity_importance(self.n_features_in_, self._trainer.uses_entropy)

    @documented
    def shap_values(self, X: Any) -> Array:
        """Compute each column's part in each prediction, as exact path-dependent SHAP values.

        A row's values and `expected_value_` add up to its prediction or probabilities. For
        boosted trees and scorecards they add up to the raw score, such as the log-odds.

        Returns
        -------
        ndarray
            Rows x columns, and x classes for a classifier.

        Examples
        --------
        {iris}
        >>> forest = treeport.ForestClassifier(10, max_depth=2, random_state=0).fit(X, y)
        >>> values = forest.shap_values(X)
        >>> values.shape
        (150, 4, 3)
        >>> totals = values.sum(axis=1) + forest.expected_value_
        >>> bool(abs(totals - forest.predict_proba(X)).max() < 1e-12)
        True
        """
        check_is_fitted(self)
        return self._shaped(self._ensemble.shap_values(self._matrix(X), self._threads))

    @property
    def expected_value_(self) -> Array:
        """What a row's SHAP values must be added to, to give its prediction."""
        check_is_fitted(self)
        return self._shaped(self._ensemble.expected_value())


class Classifier(ClassifierMixin, BaseTrees):
    """What every classifier has.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted. Of two, the second is the positive one.
    n_classes_ : int
        The number of classes.
    """

    @documented
    def predict_proba(self, X: Any) -> Array:
        """Predict each class's probability. Unlike a run's, these are not calibrated.

        Returns
        -------
        ndarray
            Rows x classes, in the order of `classes_`.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.predict_proba(X[50:51]).round(2)
        array([[0.  , 0.91, 0.09]])
        """
        return self._outputs(X)[:, : self.n_classes_]

    @documented
    def predict_log_proba(self, X: Any) -> Array:
        """Predict the natural logarithm of each class's probability.

        Returns
        -------
        ndarray
            Rows x classes, in the order of `classes_`.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.predict_log_proba(X[50:51]).round(1)
        array([[-inf, -0.1, -2.4]])
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @documented
    def predict(self, X: Any) -> Array:
        """Predict the most probable class. A tie goes to the first.

        Returns
        -------
        ndarray
            Each row's class.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.predict(X[::50])
        array([0, 1, 2])
        """
        winners = decide(self._outputs(X))
        return self.classes_[winners]


class Regressor(RegressorMixin, BaseTrees):
    @documented
    def predict(self, X: Any) -> Array:
        """Predict a number for each row.

        Returns
        -------
        ndarray
            Each row's number.

        Examples
        --------
        {diabetes}
        >>> treeport.TreeRegressor(max_depth=1).fit(X, y).predict(X[:2]).round()
        array([193., 110.])
        """
        return self._outputs(X)[:, 0]
