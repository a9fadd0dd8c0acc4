"""A fitted model, with all that it needs to predict from raw rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import Meta, Struct, structs

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.derivation import SourceTable
from treeport.config import ReadOptions
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.provenance import Provenance
from treeport.models.fitted.ranges import Ranges
from treeport.models.fitted.stored_scores import StoredScores
from treeport.models.hyperparameters import Params
from treeport.models.kinds import Kind
from treeport.scores.decision import MOST_PROBABLE, Decision, decide
from treeport.table.columns.column import BOOLEAN, Column, Values
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import Cells
from treeport.table.text.names import as_number, find_column, value_key
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, MISSING_LEFT, MISSING_RIGHT, Trees
from treeport.trees.walk import find_leaves

USUAL_DIGITS = 6


class FileReading(Struct):
    """How the training file was read."""

    header: bool
    n_columns: Annotated[int, Meta(ge=2, le=100_000)]  # the target included
    missing: list[str | int | float]
    not_missing: list[str | int | float]
    decimal: Annotated[str, Meta(pattern="^[.,]$")] | None
    as_written: dict[str, str] = {}  # the names that the header spells otherwise, as with spaces

    @property
    def options(self) -> ReadOptions:
        """The part of the config's `read` that holds for new rows too."""
        return ReadOptions(self.missing, self.not_missing)


@dataclass(frozen=True)
class Model:
    kind: Kind
    params: Params
    ensemble: Ensemble
    cleaning: Cleaning
    target: Column  # its levels are the classes
    id: str | None
    reading: FileReading
    digits: list[int]  # for each column, how many it takes to write its thresholds
    # These three are chosen from out-of-fold predictions, once the trees are grown.
    calibration: Calibration | None = None
    decision: Decision = MOST_PROBABLE
    ranges: Ranges | None = None
    # Files of format version 1 have neither of these.
    origin: Provenance | None = None
    tested: StoredScores | None = None
    treeport_version: str | None = None  # of the release that wrote its file, from format 3 on

    @property
    def trees(self) -> Trees:
        return self.ensemble.trees

    @property
    def is_classifier(self) -> bool:
        return self.target.has_levels

    @property
    def positive(self) -> int | None:
        """The index of the positive class, or None unless there are two classes."""
        if len(self.target.levels) != 2:
            return None
        return self.origin.positive if self.origin else 1

    @property
    def feature_names_in_(self) -> list[str]:
        return self.cleaning.inputs

    @property
    def labels(self) -> Array:
        """Each output's class: numbers or booleans if they all are, and otherwise text."""
        keys = list(map(value_key, self.target.levels))
        if self.target.kind == BOOLEAN and keys == ["false", "true"]:
            return np.array([False, True])
        if all(as_number(key) is not None for key in keys):
            return pd.to_numeric(np.array(keys, object))
        return np.array(self.target.levels, object)

    def parser(self, source: str, options: ReadOptions | None = None) -> Parser:
        """A parser for new rows. They may be spelt otherwise than the training file was."""
        reading, options = self.reading, options or ReadOptions([], [])
        real = [*reading.not_missing, *options.not_missing]
        options = structs.replace(options, missing=reading.missing, not_missing=real)
        return Parser(source, options, reading.decimal)

    def names_by_position(self, width: int) -> list[str]:
        """Names for columns without a header. If the target is absent, its number is skipped."""
        if width != self.reading.n_columns - 1:
            return [f"column_{index + 1}" for index in range(width)]
        names = self.names_by_position(self.reading.n_columns)
        return [name for name in names if name != self.target.name]

    def column(self, cells: Cells, name: str, source: str) -> pa.Array:
        return cells.columns[find_column(name, list(cells.columns), "The model needs", source)]

    def parse(self, cells: Cells, parser: Parser) -> Values:
        """The model's columns, by name, as numbers that are not yet cleaned."""
        parser.start_chunk(cells)
        inputs = {name: self.column(cells, name, parser.source) for name in self.cleaning.inputs}
        return self.cleaning.parse(SourceTable(inputs, parser))

    def uncalibrated(self, values: Values, threads: int = 1) -> Array:
        return self.ensemble.outputs(self.cleaning.apply(values), threads)

    def calibrate(self, outputs: Array) -> Array:
        return self.calibration.apply(outputs) if self.calibration else outputs

    def outputs(self, values: Values, threads: int = 1) -> Array:
        """Rows x outputs: each class's probability, or the number."""
        return self.calibrate(self.uncalibrated(values, threads))

    def decide(self, outputs: Array) -> Array:
        """The model's answer: a class's index, or a number."""
        return decide(outputs, self.decision)

    def tested_columns(self) -> Array:
        """The column that each inner node tests."""
        nodes = self.trees.nodes
        return self.cleaning.sources[nodes["column"][nodes["kind"] != LEAF]]

    def contributions(self, values: Values, threads: int = 1) -> Array:
        """SHAP values as rows x columns x outputs, dummies summed into their column."""
        by_feature = self.ensemble.shap_values(self.cleaning.apply(values), threads)
        by_column = np.zeros((*values.shape, by_feature.shape[2]))
        for feature, column in enumerate(self.cleaning.sources):
            by_column[:, column] += by_feature[:, feature]
        return by_column

    def impurity_importance(self, entropy: bool) -> Array:
        """Each column's proportion of the splits' gain, dummies summed into their column."""
        by_feature = self.ensemble.impurity_importance(len(self.cleaning.features), entropy)
        return np.bincount(self.cleaning.sources, by_feature, len(self.cleaning.columns))


def _rounding_moves_a_row(tree: Trees, X: Array, feature: int, tests: Array, digits: int) -> bool:
    nodes, thresholds = tree.nodes.copy(), tree.nodes["threshold"][tests]
    written = [float(f"{threshold:.{digits}g}") for threshold in thresholds]
    nodes["threshold"][tests] = written
    before = np.searchsorted(np.sort(thresholds), X[:, feature])
    after = np.searchsorted(np.sort(written), X[:, feature])
    # A value between a threshold and its rounding matters only if its row reaches that test.
    between = X[before != after]
    if not len(between):
        return False
    rounded = Trees.of(
        nodes, tree.values, tree.classes, tree.routes, tree.tree_outputs, tree.n_outputs
    )
    return not np.array_equal(find_leaves(rounded, between), find_leaves(tree, between))


def threshold_digits(tree: Trees, X: Array) -> dict[int, int]:
    """For each tested feature, the digits at which rounded thresholds still split X alike."""
    is_test = np.isin(tree.nodes["kind"], (MISSING_LEFT, MISSING_RIGHT))
    needed = {}
    for feature in np.unique(tree.nodes["column"][is_test]).tolist():
        tests, digits = is_test & (tree.nodes["column"] == feature), USUAL_DIGITS
        while _rounding_moves_a_row(tree, X, feature, tests, digits):  # 17 digits are exact
            digits += 1
        needed[feature] = digits
    return needed
