"""A saved model, for use from Python.

It is a fitted scikit-learn estimator by its methods alone, so that loading one and predicting do
not wait for scikit-learn's import.
"""

import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias

import numpy as np
import pandas as pd

from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.estimators.docstrings import documented, documented_result
from treeport.estimators.model_methods import ModelMethods
from treeport.evaluate.monitoring.drift import DriftCheck
from treeport.explain.points import ScorecardReader
from treeport.export.predictions import open_table, trained_on
from treeport.models.fitted.model import Model
from treeport.models.saving.storage import open_model
from treeport.table.columns.column import Values
from treeport.table.frames import as_pandas, frame_of_dict, with_named_index
from treeport.table.plain_row import plain_row
from treeport.table.rows.cells import tidy_cells
from treeport.table.rows.totals import FOOT, labelled_totals
from treeport.table.text.names import find_column, optional_column, tidy
from treeport.trees.compiled import Array
from treeport.wording import joined, plural, sentence_case

if TYPE_CHECKING:
    from sklearn.utils import Tags

Table: TypeAlias = pd.DataFrame | Mapping[str, Any] | str | Path


def _is_being_inspected() -> bool:
    """Whether scikit-learn has altered the rows on purpose, as for partial dependence."""
    callers = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(
        caller.f_globals.get("__name__", "").startswith("sklearn.inspection.") for caller in callers
    )


class _OfClassifiers:
    """A method that a regression lacks, as scikit-learn expects of `predict_proba`."""

    def __init__(self, method: Callable[..., Array]) -> None:
        self._method = method

    def __get__(self, model: Model | None, owner: type | None = None) -> Callable[..., Array]:
        if model is not None and not model.is_classifier:
            raise AttributeError("A regression model has no probabilities. Call `predict`.")
        return self._method.__get__(model, owner)


@documented_result
class LoadedModel(Model, ModelMethods):
    """A saved model, as `load` and `analyze` return it. It includes its cleaning.

    It takes raw rows and finds its columns by name. A dict holds one row, or a list for each
    column. A file is read as `treeport predict` reads it. The model warns of columns that have
    shifted since training (docs/monitoring.md).

    It is a fitted scikit-learn estimator, so scorers and `sklearn.inspection` accept it.

    Attributes
    ----------
    feature_names_in_ : list of str
        The raw columns that it needs.
    n_features_in_ : int
        Their number.
    classes_ : ndarray
        A classifier's classes, sorted.
    expected_value_ : ndarray
        What a row's SHAP values are added to.
    params : dict
        The hyperparameters that it was fitted with.
    treeport_version : str or None
        The release that wrote its file. Releases before 0.3.0 recorded none.

    Examples
    --------
    {saved}
    >>> model.classes_, model.params["max_depth"]
    (array([0, 1, 2]), 2)
    """

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def _size(self) -> str:
        if self.kind.has_points:
            card = ScorecardReader(self)
            return f"{plural(len(card.terms), 'term')}, {plural(card.n_lines, 'line')}"
        leaves, n_trees = plural(self.trees.n_leaves, "leaf", "leaves"), self.trees.n_trees
        return f"{plural(n_trees, 'tree')}, {leaves}" if n_trees > 1 else leaves

    def __repr__(self) -> str:
        answer = joined(list(self.target.levels), "or", 6) if self.is_classifier else "a number"
        lines = [
            f"{self.kind.title} ({self._size})",
            f"Predicts {self.target.name}: {answer}",
            f"From {joined(self.feature_names_in_, most=8)}",
        ]
        return "\n".join(textwrap.shorten(line, 200) for line in lines)

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier" if self.is_classifier else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if self.is_classifier else None,
            regressor_tags=None if self.is_classifier else RegressorTags(),
            input_tags=InputTags(allow_nan=True, categorical=True, string=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    @documented
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return no parameters, as none can be set. The hyperparameters are in `params`.

        Parameters
        ----------
        deep : bool
            Has no effect.

        Returns
        -------
        dict
            An empty one.

        Examples
        --------
        {saved}
        >>> model.get_params()
        {}
        """
        return {}

    @documented
    def fit(self, X: Any, y: Any = None, **params: Any) -> NoReturn:
        """Refuse, since a cross-validation would score the model on its own training rows.

        Where a tool calls `fit`, as `FixedThresholdClassifier` does, wrap the model in
        `sklearn.frozen.FrozenEstimator`.

        Parameters
        ----------
        **params : any
            Have no effect.

        Raises
        ------
        InputError
            Always.

        Examples
        --------
        {saved}
        >>> from sklearn.frozen import FrozenEstimator
        >>> FrozenEstimator(model).fit(X, y).predict(X[:1])
        array([0])
        """
        raise InputError(
            "A loaded model cannot be fitted again. Its run's cross-validated scores are in "
            "metrics.json. To use it where `fit` is called, wrap it in "
            "`sklearn.frozen.FrozenEstimator`."
        )

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    @property
    def _labels(self) -> Array | None:
        return self.labels if self.is_classifier else None

    @property
    def _class_order(self) -> Array:
        """The outputs' order in `classes_`, which scikit-learn's scores expect to be sorted."""
        return np.argsort(self.labels, kind="stable")

    @property
    def classes_(self) -> Array:
        if not self.is_classifier:
            raise AttributeError("A regression model has no classes.")
        return self.labels[self._class_order]

    @cached_property
    def _threads(self) -> int:
        return usable_cores()

    def _as_model(self) -> Model:
        return self

    def _plain_row(self, rows: Table) -> Values | None:
        if isinstance(rows, pd.DataFrame) and len(rows) == 1 and rows.columns.is_unique:
            rows = dict(zip(rows.columns.tolist(), rows.to_numpy(object)[0].tolist(), strict=True))
        if not isinstance(rows, Mapping) or self.cleaning.derived:
            return None
        return plain_row(self.cleaning.columns, rows)

    def _values_of(self, rows: Table) -> Values:
        if (values := self._plain_row(rows)) is not None:
            return values
        if isinstance(rows, str | Path):
            values, notes = self._read_file(Path(rows))
        elif isinstance(rows, Mapping):
            values, notes = self._read_frame(frame_of_dict(rows), "the dict")
        else:
            values, notes = self._read_frame(pd.DataFrame(as_pandas(rows)), "the frame")
        for note in notes:
            warnings.warn(sentence_case(note), stacklevel=3)
        return values

    def _read_file(self, path: Path) -> tuple[Values, list[str]]:
        parser = self.parser(f"the file {path.name}")
        rows = open_table(self, path, parser.options)
        drift = DriftCheck(self, parser.source)
        parts = [values for _, values in drift.parsed_chunks(rows, parser)]
        notes = rows.warnings + rows.notes + parser.warnings() + drift.warnings()
        return np.concatenate(parts), notes

    def _read_frame(self, frame: pd.DataFrame, source: str) -> tuple[Values, list[str]]:
        parser = self.parser(source)
        notes = self._about_totals(frame) if len(frame) > 1 else []
        if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
            frame = frame.set_axis(self._names_of_unnamed(frame.shape[1]), axis=1)
        names = [tidy(name) for name in frame.columns]
        if any(optional_column(name, names) is None for name in self.feature_names_in_):
            frame = with_named_index(frame)
            names = [tidy(name) for name in frame.columns]
        wanted = [
            find_column(name, names, "The model needs", source) for name in self.feature_names_in_
        ]
        group = optional_column(self.origin.group if self.origin else None, names)
        wanted += [group] if group and group not in wanted else []
        needed = frame.iloc[:, [names.index(name) for name in wanted]]
        cells, drift = tidy_cells(needed, wanted, parser.missing), DriftCheck(self, parser.source)
        values = self.parse(cells, parser)
        if _is_being_inspected():
            return values, notes + parser.warnings()
        drift.add(cells, values)
        return values, notes + parser.warnings() + drift.warnings()

    def _names_of_unnamed(self, width: int) -> list[str]:
        """Names for unnamed columns. They match only if the model was trained without names."""
        if not self.reading.header:
            return self.names_by_position(width)
        as_estimators_do = [f"x{position}" for position in range(width)]
        is_from_array = self.feature_names_in_ == as_estimators_do
        return as_estimators_do if is_from_array else list(map(str, range(width)))

    def _about_totals(self, frame: pd.DataFrame) -> list[str]:
        """Warnings of rows of totals, which stay in so that the answers line up with the frame."""
        foot = frame.iloc[-FOOT - 1 :, :1]
        categories = set[str]().union(*trained_on(self).values())
        totals = labelled_totals(tidy_cells(foot, ["label"], []), categories)
        return [
            f"Row {label!r} of the frame seems to sum up the others. Drop it, or ignore its answer."
            for label in foot.index[totals].tolist()
        ]

    @documented
    def predict(self, frame: Table) -> Array:
        """Predict each row's class or number. A run's model applies its cut-off.

        Returns
        -------
        ndarray
            One answer for each row.

        Examples
        --------
        {saved}
        >>> model.predict(X[::50])
        array([0, 1, 2])
        """
        answers = self.decide(self.outputs(self._values_of(frame), self._threads))
        return answers if self._labels is None else self._labels[answers]

    @documented
    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions, as scikit-learn's estimators do.

        Parameters
        ----------
        X : data frame, dict or path
            Raw rows, as for `predict`.

        Returns
        -------
        float
            The accuracy, or R² for a regression.

        Examples
        --------
        {saved}
        >>> model.score(X, y)
        0.96
        """
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if self.is_classifier else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    @documented
    def predict_range(self, frame: Table) -> Array:
        """Predict a 90% range around each number. Only a run's regression has one.

        Returns
        -------
        ndarray
            Rows x (low, high).

        Examples
        --------
        {run}
        >>> low, high = run.model.predict_range(X[:1])[0]
        >>> bool(low < run.model.predict(X[:1])[0] < high)
        True
        """
        if not self.ranges:
            raise AttributeError("This model has no ranges. A regression gets them in a run.")
        values = self._values_of(frame)
        predictions = self.outputs(values, self._threads)[:, 0]
        return np.column_stack(self.ranges.around(values, predictions))

    @_OfClassifiers
    @documented
    def predict_proba(self, frame: Table, calibrated: bool = True) -> Array:
        """Predict each class's probability. A regression lacks this method.

        Parameters
        ----------
        calibrated : bool
            Whether to apply a run's calibration (docs/decisions.md). False gives the trees' own
            probabilities.

        Returns
        -------
        ndarray
            Rows x classes, in the order of `classes_`.

        Examples
        --------
        {saved}
        >>> model.predict_proba(X[50:51]).round(2)
        array([[0.  , 0.91, 0.09]])
        """
        outputs = self.uncalibrated(self._values_of(frame), self._threads)
        return self._by_class(self.calibrate(outputs) if calibrated else outputs)

    def _by_class(self, outputs: Array) -> Array:
        """A last axis of outputs in the order of `classes_`, or dropped in a regression."""
        return outputs.take(self._class_order if self.is_classifier else 0, axis=-1)

    @documented
    def shap_values(self, frame: Table) -> Array:
        """Compute each raw column's part in the trees' outputs, before any calibration.

        A derived column's value is divided equally among the columns that it is made from.

        Returns
        -------
        ndarray
            Rows x `feature_names_in_`, and x classes for a classifier.

        Examples
        --------
        {saved}
        >>> model.shap_values(X).shape
        (150, 4, 3)
        """
        by_column = self.contributions(self._values_of(frame), self._threads)
        position = {name: index for index, name in enumerate(self.feature_names_in_)}
        values = np.zeros((len(by_column), len(position), by_column.shape[2]))
        for index, column in enumerate(self.cleaning.columns):
            for name in (inputs := self.cleaning.inputs_of([column.name])):
                values[:, position[name]] += by_column[:, index] / len(inputs)
        return self._by_class(values)

    @property
    def expected_value_(self) -> Array:
        return self._by_class(self.ensemble.expected_value())


@documented
def load(path: str | Path) -> LoadedModel:
    """Open a saved model. It runs no code, and is checked before any of it is used.

    Parameters
    ----------
    path : str or Path
        A run's `model.npz`, or a file from `save`.

    Returns
    -------
    LoadedModel
        The model.

    Raises
    ------
    InputError
        If the file is missing or damaged, or needs a later release, which the message names.

    Examples
    --------
    {saved}
    >>> model.predict(X[::50])
    array([0, 1, 2])
    """
    return LoadedModel(**vars(open_model(path)))
