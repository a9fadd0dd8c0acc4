"""A table made ready for modelling: typed, split and screened."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from treeport.dataset.layout import Layout
from treeport.models.storage import read_arrays, write_arrays
from treeport.cleaning.cleaning import Imputation, Recipe
from treeport.table.columns import Column
from treeport.trees.compiled import Array


@dataclass(frozen=True)
class Dataset:
    cleaning: Recipe
    values: Array  # rows x the cleaning's columns, not yet cleaned; the training rows come first
    target: Array
    outcome: Column  # the target's column; its levels are the classes
    n_train: int
    layout: Layout
    later_levels: list[list[str]]  # for each column, the categories that only test rows have
    facts: dict[str, Any]  # what the report says about the table

    @property
    def n_classes(self) -> int:
        return len(self.outcome.levels)

    @property
    def train(self) -> Array:
        return np.arange(self.n_train)

    @property
    def test(self) -> Array:
        return np.arange(self.n_train, len(self.target))

    @property
    def shown_classes(self) -> list[int]:
        return self.facts["shown_classes"]

    def on_all_rows(self) -> "Dataset":
        """The dataset in which every row is a training row, for `refit`."""
        columns = tuple(
            replace(column, levels=(*column.levels, *later))
            for column, later in zip(self.cleaning.columns, self.later_levels, strict=True)
        )
        return replace(self, cleaning=self.cleaning._replace(columns=columns), n_train=len(self.target))

    def save(self, path: Path) -> None:
        about = {
            "columns": list(map(asdict, self.cleaning.columns)),
            "steps": self.cleaning[1:],
            "outcome": asdict(self.outcome),
            "n_train": self.n_train,
            "later_levels": self.later_levels,
            "facts": self.facts,
        }
        layout = {
            key: one for key, one in self.layout._asdict().items() if isinstance(one, np.ndarray)
        }
        write_arrays(path, about, values=self.values, target=self.target, **layout)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        about, arrays = read_arrays(path)
        plain, dummies, imputations = about.pop("steps")
        columns = tuple(map(Column.from_json, about.pop("columns")))
        cleaning = Recipe(columns, plain, dummies, [Imputation(*rule) for rule in imputations])
        values, target = arrays.pop("values"), arrays.pop("target")
        outcome, layout = Column.from_json(about.pop("outcome")), Layout(len(target), **arrays)
        return cls(cleaning, values, target, outcome, layout=layout, **about)
