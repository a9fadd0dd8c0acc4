"""Filling and dummies: learned from some rows, then applied to any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treeport.table.columns import DATE, Column, Values
from treeport.table.dates import DAY


class Imputation(NamedTuple):
    column: int
    strategy: str
    by: int | None


class Fill(NamedTuple):
    column: int
    overall: float
    by: int | None
    groups: list[float]  # the sorted values of `by` that have a fill of their own
    values: list[float]


class Feature(NamedTuple):
    """A column that the trees see: one of the user's, or the dummy for one of its categories."""

    column: int
    level: int | None = None


@dataclass(frozen=True)
class Cleaning:
    columns: tuple[Column, ...]
    fills: tuple[Fill, ...]
    features: tuple[Feature, ...]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Cleaning":
        return cls(
            tuple(map(Column.from_json, fields["columns"])),
            tuple(Fill(*fill) for fill in fields["fills"]),
            tuple(Feature(*feature) for feature in fields["features"]),
        )

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """The user's column behind each feature."""
        return np.array([feature.column for feature in self.features], np.intp)

    @property
    def used(self) -> list[int]:
        """The columns that have a feature. Another may be there only to group a fill."""
        return sorted(set(self.sources.tolist()))

    @property
    def n_levels(self) -> NDArray[np.int64]:
        counts = [
            len(self.columns[one.column].levels) * (one.level is None) for one in self.features
        ]
        return np.array(counts, np.int64)

    @property
    def names(self) -> list[str]:
        pairs = ((self.columns[feature.column], feature.level) for feature in self.features)
        return [
            one.name if level is None else f"{one.name}_{one.levels[level]}" for one, level in pairs
        ]

    def filled(self, values: Values) -> Values:
        filled = values.copy() if self.fills else values
        for fill in self.fills:
            gaps = np.flatnonzero(np.isnan(values[:, fill.column]))
            filled[gaps, fill.column] = fill.overall
            if fill.groups:
                own = values[gaps, fill.by]
                place = np.searchsorted(fill.groups, own).clip(max=len(fill.groups) - 1)
                known = np.take(fill.groups, place) == own
                filled[gaps[known], fill.column] = np.take(fill.values, place[known])
        return filled

    def spread(self, filled: Values) -> Values:
        """The features of rows that are filled already."""
        if self.features == tuple(map(Feature, range(len(self.columns)))):
            return filled
        X = filled.take(self.sources, axis=1)
        levels = [feature.level for feature in self.features if feature.level is not None]
        if levels:  # dummies come last
            X[:, -len(levels) :] = X[:, -len(levels) :] == levels
        return X

    def apply(self, values: Values) -> Values:
        return self.spread(self.filled(values))


def _typical(values: Values, strategy: str, column: Column) -> float:
    if strategy == "mode":
        distinct, counts = np.unique(values, return_counts=True)
        return float(distinct[counts.argmax()])
    typical = float(values.mean() if strategy == "mean" else np.median(values))
    return typical // DAY * DAY if column.kind == DATE and column.whole else typical


def _learn_fill(rule: Imputation, values: Values, column: Column) -> Fill | None:
    known = np.flatnonzero(~np.isnan(values[:, rule.column]))
    if not len(known):
        return None
    own = values[known, rule.column]
    overall = _typical(own, rule.strategy, column)
    if rule.by is None:
        return Fill(rule.column, overall, None, [], [])
    by = values[known, rule.by]
    order = np.argsort(by, kind="stable")[: np.count_nonzero(~np.isnan(by))]
    groups, starts = np.unique(by[order], return_index=True)
    fills = [_typical(part, rule.strategy, column) for part in np.split(own[order], starts)[1:]]
    return Fill(rule.column, overall, rule.by, groups.tolist(), fills)


class Recipe(NamedTuple):
    """What the config asks for, by position in `columns`."""

    columns: tuple[Column, ...]
    plain: Sequence[int]
    dummies: Sequence[int]
    imputations: Sequence[Imputation]

    @property
    def learns(self) -> bool:
        return bool(self.dummies or self.imputations)

    def learn(self, values: Values) -> Cleaning:
        columns, fills = list(self.columns), []
        for rule in self.imputations:
            column = columns[rule.column]
            if fill := _learn_fill(rule, values, column):
                fills.append(fill)
                if column.whole and any(value % 1 for value in (fill.overall, *fill.values)):
                    columns[rule.column] = replace(column, whole=False)
        features = list(map(Feature, self.plain))
        for place in self.dummies:
            codes = values[:, place]
            present = np.bincount(
                codes[codes < len(columns[place].levels)].astype(np.intp), minlength=1
            )
            features += [Feature(place, level) for level in np.flatnonzero(present).tolist() or [0]]
        return Cleaning(tuple(columns), tuple(fills), tuple(features))

    def without(self, names: Sequence[str]) -> "Recipe":
        gone = {place for place, column in enumerate(self.columns) if column.name in names}
        return self._replace(
            plain=[place for place in self.plain if place not in gone],
            dummies=[place for place in self.dummies if place not in gone],
            imputations=[
                rule._replace(by=None) if rule.by in gone else rule for rule in self.imputations
            ],
        )
