"""A fitted model with its cleaning: what a run saves, and `treeport.load` returns."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import cpu_count

from treeport.table.cells import Cells, tidy_cells
from treeport.cleaning.cleaning import Cleaning
from treeport.table.columns import BOOLEAN, Column, Parser, Values
from treeport.table.names import as_number, find_column, tidy, value_key
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import predict, vote
from treeport.trees.shap import expected_value, shap_values


@dataclass(frozen=True)
class Model:
    kind: str  # cart, id3, c45 or forest
    params: dict[str, Any]
    trees: Trees
    cleaning: Cleaning
    target: Column  # its levels are the classes
    id: str | None
    header: bool
    n_file_columns: int  # in the training file, the target included
    read: dict[str, Any]  # the config's `read`
    decimal: str | None  # the mark of the training file
    digits: list[int]  # for each column, how many it takes to write its thresholds

    @property
    def is_classifier(self) -> bool:
        return self.target.has_levels

    @property
    def feature_names_in_(self) -> list[str]:
        return [column.name for column in self.cleaning.columns]

    @property
    def classes_(self) -> Array:
        """The user's labels: numbers or booleans if they all are, and otherwise text."""
        keys = list(map(value_key, self.target.levels))
        if self.target.kind == BOOLEAN and keys == ["false", "true"]:
            return np.array([False, True])
        if all(as_number(key) is not None for key in keys):
            return pd.to_numeric(np.array(keys, object))
        return np.array(self.target.levels, object)

    def parser(self, source: str, **overrides: Any) -> Parser:
        """A parser for new rows. They may be spelt otherwise than the training file was."""
        options = {key: self.read[key] for key in ("missing", "not_missing")} | overrides
        return Parser(source, options, self.decimal)

    def names_by_position(self, width: int) -> list[str]:
        """Rows that have no header, and lack the target, keep the numbers that training gave."""
        if width != self.n_file_columns - 1:
            return [f"column_{place + 1}" for place in range(width)]
        names = self.names_by_position(self.n_file_columns)
        return [name for name in names if name != self.target.name]

    def column(self, cells: Cells, name: str, source: str) -> pa.Array:
        return cells.columns[find_column(name, list(cells.columns), "The model needs", source)]

    def parse(self, cells: Cells, parser: Parser) -> Values:
        """The model's columns, by name, as numbers that are not yet cleaned."""
        parser.look_at(cells)
        found = [self.column(cells, name, parser.source) for name in self.feature_names_in_]
        return parser.matrix(self.cleaning.columns, found)

    def outputs(self, values: Values, threads: int = 1) -> Array:
        return predict(self.trees, self.cleaning.apply(values), threads)

    def contributions(self, values: Values, threads: int = 1) -> Array:
        """SHAP values as rows x columns x outputs, dummies summed into their column."""
        by_feature = shap_values(self.trees, self.cleaning.apply(values), threads)
        by_column = np.zeros((*values.shape, self.trees.n_outputs))
        for feature, column in enumerate(self.cleaning.sources):
            by_column[:, column] += by_feature[:, feature]
        return by_column

    def _values_of(self, frame: pd.DataFrame) -> Values:
        frame, parser = pd.DataFrame(frame), self.parser("the frame")
        names = [tidy(name) for name in frame.columns]
        if not self.header and frame.columns.equals(pd.RangeIndex(len(names))):
            names = self.names_by_position(len(names))
        own = [
            find_column(name, names, "The model needs", "the frame")
            for name in self.feature_names_in_
        ]
        needed = frame.iloc[:, [names.index(name) for name in own]]
        values = self.parse(tidy_cells(needed, own, parser.missing), parser)
        for note in parser.warnings():
            warnings.warn(note[0].upper() + note[1:], stacklevel=3)
        return values

    def predict(self, frame: pd.DataFrame) -> Array:
        """Predict raw rows. Columns match by name, and extra ones are ignored."""
        outputs = self.outputs(self._values_of(frame), cpu_count())
        return self.classes_[vote(outputs)] if self.is_classifier else outputs[:, 0]

    def predict_proba(self, frame: pd.DataFrame) -> Array:
        """Each class's share, in the order of `classes_`."""
        if not self.is_classifier:
            raise AttributeError("A regression model has no probabilities. Call `predict`.")
        return self.outputs(self._values_of(frame), cpu_count())

    def shap_values(self, frame: pd.DataFrame) -> Array:
        """Rows x `feature_names_in_`, and x classes for a classifier."""
        values = self.contributions(self._values_of(frame), cpu_count())
        return values if self.is_classifier else values[..., 0]

    @property
    def expected_value_(self) -> Array:
        return expected_value(self.trees) if self.is_classifier else expected_value(self.trees)[0]
