"""Prediction intervals: the range around a predicted number, stored as a few small tables."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treeport.table.columns.column import Values
from treeport.trees.compiled import Array

COVERAGE = 0.9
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


class Ranges(Struct, frozen=True, forbid_unknown_fields=True):
    """From `below` under the prediction to `above` over it, each times all the row's factors."""

    below: Size
    above: Size
    widenings: list[Widening] = []
    stops_at_zero: bool = False  # as the target was never negative

    def around(self, values: Values, predictions: Array) -> tuple[Array, Array]:
        scale = np.ones(len(predictions))
        for widening in self.widenings:
            scale *= widening.of(values, predictions)
        return self.scaled(scale, predictions)

    def scaled(self, scale: Array, predictions: Array) -> tuple[Array, Array]:
        """The low and high ends. They always hold the prediction."""
        low, high = predictions - self.below * scale, predictions + self.above * scale
        if self.stops_at_zero:
            low = np.maximum(low, np.minimum(predictions, 0))
        return low, high
