"""Prediction intervals: the range around a predicted number, stored as a few small tables."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treeport.table.columns.column import Column, Values
from treeport.trees.compiled import Array

COVERAGE = 0.9
FURTHEST = 100.0  # in spans of the training rows; a range grows no more beyond it
Size = Annotated[float, Meta(ge=0, le=float(np.finfo(float).max))]


def steps_of(edges: list[float], values: Array) -> Array:
    """How many edges lie below each value. A missing value has the step after the last."""
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


class Widening(Struct, frozen=True, forbid_unknown_fields=True):
    """A factor on the range, looked up by the prediction or by one column before it is filled."""

    column: Annotated[int, Meta(ge=0)] | None  # among the cleaning's columns; None: the prediction
    edges: list[float]  # rising; between the codes, if the column has categories
    factors: list[Size]  # up to and at each edge, then above the last, then for a missing value

    def of(self, values: Values, predictions: Array) -> Array:
        looked_up = predictions if self.column is None else values[:, self.column]
        return np.array(self.factors)[steps_of(self.edges, looked_up)]

    def fits(self, n_columns: int) -> bool:
        return (
            (self.column is None or self.column < n_columns)
            and len(self.factors) == len(self.edges) + 2
            and bool(np.isfinite(self.edges).all())
            and self.edges == sorted(self.edges)
        )


class TimeTerm(Struct, frozen=True, forbid_unknown_fields=True):
    """What one column, before it is filled, adds to a row's time."""

    column: Annotated[int, Meta(ge=0)]
    slope: float = 0.0  # for a number or a date
    by_level: list[float] = []  # for categories, such as the months' names

    def of(self, values: Values) -> Array:
        """NaN for a missing value or a new category."""
        own, n_levels = values[:, self.column], len(self.by_level)
        if not n_levels:
            return self.slope * own
        return np.append(self.by_level, np.nan)[np.fmin(own, n_levels).astype(np.intp)]

    def fits(self, columns: Sequence[Column]) -> bool:
        return (
            self.column < len(columns)
            and len(self.by_level) == len(columns[self.column].levels)
            and bool(np.isfinite([self.slope, *self.by_level]).all())
        )


class Horizon(Struct, frozen=True, forbid_unknown_fields=True):
    """A factor on the range: 1 until the last training date, and then rising in a line.

    Time is counted in spans of the training rows.
    """

    terms: Annotated[list[TimeTerm], Meta(min_length=1)]  # their sum is a row's time
    last: float  # the time of the last training row
    growth: Size
    usual: Size  # the distance that is assumed for a row without a time

    def at(self, distances: Array) -> Array:
        known = np.where(np.isnan(distances), self.usual, distances)
        return 1 + self.growth * np.clip(known, 0, FURTHEST)

    def of(self, values: Values) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.at(np.sum([term.of(values) for term in self.terms], axis=0) - self.last)

    def fits(self, columns: Sequence[Column]) -> bool:
        return bool(np.isfinite(self.last)) and all(term.fits(columns) for term in self.terms)


class Ranges(Struct, frozen=True, forbid_unknown_fields=True):
    """From `below` under the prediction to `above` over it, each times all the row's factors."""

    below: Size
    above: Size
    widenings: list[Widening] = []
    stops_at_zero: bool = False  # as the target was never negative
    horizon: Horizon | None = None  # with a split in time

    @property
    def columns(self) -> set[int]:
        """The columns that its width depends on."""
        parts: list[Widening | TimeTerm] = [*self.widenings]
        parts += self.horizon.terms if self.horizon else []
        return {part.column for part in parts if part.column is not None}

    def fits(self, columns: Sequence[Column]) -> bool:
        """Whether ranges that came from a file are sound."""
        tables_fit = all(widening.fits(len(columns)) for widening in self.widenings)
        return tables_fit and (self.horizon is None or self.horizon.fits(columns))

    def around(self, values: Values, predictions: Array) -> tuple[Array, Array]:
        scale = self.horizon.of(values) if self.horizon else np.ones(len(predictions))
        for widening in self.widenings:
            scale *= widening.of(values, predictions)
        return self.scaled(scale, predictions)

    def scaled(self, scale: Array, predictions: Array) -> tuple[Array, Array]:
        """The low and high ends. They always hold the prediction."""
        low, high = predictions - self.below * scale, predictions + self.above * scale
        if self.stops_at_zero:
            low = np.maximum(low, np.minimum(predictions, 0))
        return low, high
