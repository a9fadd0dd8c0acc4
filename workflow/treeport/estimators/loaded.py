"""A model that a run saved, for use from Python."""

import warnings
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.evaluate.drift import DriftCheck
from treeport.export.predictions import open_table, trained_on
from treeport.models.model import Model
from treeport.models.storage import open_model
from treeport.table.cells import tidy_cells
from treeport.table.columns import Values
from treeport.table.names import find_column, optional_column, tidy
from treeport.table.totals import FOOT, labelled_totals
from treeport.trees.compiled import Array

Table: TypeAlias = pd.DataFrame | str | Path


class LoadedModel(Model):
    """It takes raw rows, in a frame or a file. Columns match by name; extra ones are ignored."""

    def _values_of(self, frame: Table) -> Values:
        is_file = isinstance(frame, str | Path)
        values, notes = self._read_file(Path(frame)) if is_file else self._read_frame(frame)
        for note in notes:
            warnings.warn(note[0].upper() + note[1:], stacklevel=3)
        return values

    def _read_file(self, path: Path) -> tuple[Values, list[str]]:
        parser = self.parser(f"the file {path.name}")
        rows = open_table(self, path, parser.options)
        parts, drift = [], DriftCheck(self, parser.source)
        for cells in rows.chunks():
            if len(cells.rows):
                parts.append(self.parse(cells, parser))
                drift.add(cells, parts[-1])
        if not parts:
            raise InputError(f"{path} has a header but no rows.")
        notes = rows.warnings + rows.notes + parser.warnings() + drift.warnings()
        return np.concatenate(parts), notes

    def _read_frame(self, frame: pd.DataFrame) -> tuple[Values, list[str]]:
        frame, parser = pd.DataFrame(frame), self.parser("the frame")
        names = [tidy(name) for name in frame.columns]
        if not self.reading.header and frame.columns.equals(pd.RangeIndex(len(names))):
            names = self.names_by_position(len(names))
        own = [
            find_column(name, names, "The model needs", "the frame")
            for name in self.feature_names_in_
        ]
        group = optional_column(self.origin.group if self.origin else None, names)
        own += [group] if group and group not in own else []
        needed = frame.iloc[:, [names.index(name) for name in own]]
        cells, drift = tidy_cells(needed, own, parser.missing), DriftCheck(self, parser.source)
        values = self.parse(cells, parser)
        drift.add(cells, values)
        return values, self._about_totals(frame) + parser.warnings() + drift.warnings()

    def _about_totals(self, frame: pd.DataFrame) -> list[str]:
        """Such a row is not skipped as in a file, since the answers must line up with the frame."""
        foot = frame.iloc[-FOOT - 1 :, :1]
        categories = set[str]().union(*trained_on(self).values())
        totals = labelled_totals(tidy_cells(foot, ["label"], []), categories)
        return [
            f"Row {label!r} of the frame seems to sum up the others. Drop it, or ignore its answer."
            for label in foot.index[totals].tolist()
        ]

    def predict(self, frame: Table) -> Array:
        answers = self.decide(self.outputs(self._values_of(frame), usable_cores()))
        return self.classes_[answers] if self.is_classifier else answers

    def predict_range(self, frame: Table) -> Array:
        """Rows x (low, high): a 90% range around each predicted number."""
        if not self.ranges:
            raise AttributeError("This model has no ranges. A regression gets them in a run.")
        values = self._values_of(frame)
        predictions = self.outputs(values, usable_cores())[:, 0]
        return np.column_stack(self.ranges.around(values, predictions))

    def predict_proba(self, frame: Table, calibrated: bool = True) -> Array:
        """Each class's probability, in the order of `classes_`."""
        if not self.is_classifier:
            raise AttributeError("A regression model has no probabilities. Call `predict`.")
        outputs = self.uncalibrated(self._values_of(frame), usable_cores())
        return self.calibrate(outputs) if calibrated else outputs

    def shap_values(self, frame: Table) -> Array:
        """Rows x `feature_names_in_`, and x classes for a classifier.

        They explain the trees' outputs, before any calibration.
        A derived column's value is divided equally among the columns that it is made from.
        """
        by_column = self.contributions(self._values_of(frame), usable_cores())
        place = {name: index for index, name in enumerate(self.feature_names_in_)}
        values = np.zeros((len(by_column), len(place), by_column.shape[2]))
        for index, column in enumerate(self.cleaning.columns):
            for name in (inputs := self.cleaning.inputs_of([column.name])):
                values[:, place[name]] += by_column[:, index] / len(inputs)
        return values if self.is_classifier else values[..., 0]

    @property
    def expected_value_(self) -> Array:
        expected = self.ensemble.expected_value()
        return expected if self.is_classifier else expected[0]


def load(path: str | Path) -> LoadedModel:
    """Open a model.npz. Everything in it is checked before any of it is used."""
    return LoadedModel(**vars(open_model(path)))
