"""Imputes a column's missing values with its mean, median or mode, overall or by group."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from msgspec import structs

from treeport.cleaning.sql_text import case, sql_value
from treeport.cleaning.transform import Columns, Index, Transform
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.values.dates import DAY
from treeport.table.values.numbers import LARGEST
from treeport.wording import joined

Strategy = Literal["mean", "median", "mode"]


class Fill(Transform, frozen=True):
    strategy: Strategy | None  # format version 1 did not record it
    by: Index | None = None
    overall: float = 0.0
    groups: tuple[float, ...] = ()  # the sorted values of `by` that have a fill of their own
    values: tuple[float, ...] = ()

    @property
    def reads(self) -> list[int]:
        return [self.column] if self.by is None else [self.column, self.by]

    def _typical(self, values: Values, column: Column) -> float:
        if self.strategy == "mode":
            distinct, counts = np.unique(values, return_counts=True)
            return float(distinct[counts.argmax()])
        typical = float(values.mean() if self.strategy == "mean" else np.median(values))
        return typical // DAY * DAY if column.kind == DATE and column.whole else typical

    def learn(self, values: Values, columns: Columns) -> Self | None:
        known = np.flatnonzero(np.abs(values[:, self.column]) < LARGEST)  # not missing or infinite
        if not len(known):
            return None
        present, column = values[known, self.column], columns[self.column]
        learned = structs.replace(self, overall=self._typical(present, column))
        if self.by is None:
            return learned
        by = values[known, self.by]
        order = np.argsort(by, kind="stable")[: np.count_nonzero(~np.isnan(by))]
        groups, starts = np.unique(by[order], return_index=True)
        fills = tuple(self._typical(part, column) for part in np.split(present[order], starts)[1:])
        return structs.replace(learned, groups=tuple(groups.tolist()), values=fills)

    def apply(self, values: Values) -> Values:
        filled = values[:, self.column].copy()
        missing = np.flatnonzero(np.isnan(filled))
        filled[missing] = self.overall
        if self.groups:
            by = values[missing, self.by]
            index = np.searchsorted(self.groups, by).clip(max=len(self.groups) - 1)
            known = np.take(self.groups, index) == by
            filled[missing[known]] = np.take(self.values, index[known])
        return filled

    def to_sql(self, columns: Columns, values: Mapping[int, str]) -> str:
        column = columns[self.column]
        fill = sql_value(column, self.overall)
        if self.by is not None and self.groups:
            groups = (sql_value(columns[self.by], group) for group in self.groups)
            fills = (sql_value(column, value) for value in self.values)
            fill = case(zip(groups, fills, strict=True), fill, of=values[self.by])
        return f"COALESCE({values[self.column]}, {fill})"

    def describe(self, columns: Columns) -> str:
        column, by_group = columns[self.column], ""
        if self.by is not None and self.groups:
            by = columns[self.by]
            parts = [
                f"{column.text(value)} where {by.name} is {by.text(group)}"
                for group, value in zip(self.groups, self.values, strict=True)
            ]
            by_group = f"{joined(parts, most=5)}; otherwise "
        return f"A missing {column.name} is filled with {by_group}{column.text(self.overall)}."

    def changed(self, column: Column) -> Column:
        if column.whole and any(value % column.step for value in (self.overall, *self.values)):
            return replace(column, whole=False)
        return column

    def without(self, gone: set[int]) -> Self:
        return structs.replace(self, by=None) if self.by in gone else self

    def is_valid(self, columns: Columns) -> bool:
        if not super().is_valid(columns) or len(self.groups) != len(self.values):
            return False
        if self.groups and self.by is None:
            return False
        values, n_levels = [self.overall, *self.values], len(columns[self.column].levels)
        return set(values) <= set(range(n_levels)) if n_levels else bool(np.isfinite(values).all())
