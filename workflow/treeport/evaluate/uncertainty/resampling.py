"""The independent sampling units of some rows, and bootstrap draws of them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from treeport.dataset.splitter import Splitter
from treeport.trees.compiled import Array

CONFIDENCE = 0.95
TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_MOST_UNITS = 2000
_FEWEST_BLOCKS = 6
_SHORTEST_BLOCK = 32  # rows; shorter blocks are too like their neighbours
FEWEST_GROUPS = 4


def t_quantile(degrees: float) -> float:
    return float(special.stdtrit(degrees, TAILS[1]))


def efficiency(weights: Array) -> float:
    """Kish's effective sample size for these weights, as a proportion of the rows."""
    relative = weights / weights.max()
    return float(relative.mean() ** 2 / np.square(relative).mean())


class Units(NamedTuple):
    """The independent sampling units: single rows, whole groups, or blocks of time."""

    of_row: Array
    n_units: int

    @classmethod
    def of(cls, splitter: Splitter) -> "Units":
        n_rows = splitter.n_rows
        if splitter.groups is not None:
            of_row = pd.factorize(splitter.groups)[0]
        elif splitter.times is not None:
            n_blocks = min(round(math.cbrt(n_rows)) * 2, n_rows // _SHORTEST_BLOCK)
            n_blocks = max(n_blocks, _FEWEST_BLOCKS)
            of_row = pd.factorize(
                np.searchsorted(np.sort(splitter.times), splitter.times) * n_blocks // n_rows
            )[0]
            if splitter.subjects is not None and of_row.max() + 1 < FEWEST_GROUPS:
                of_row = pd.factorize(splitter.subjects)[0]  # a panel with too few periods
        else:
            of_row = np.arange(n_rows)
        return cls(of_row, int(of_row.max()) + 1)

    @property
    def are_rows(self) -> bool:
        return self.n_units == len(self.of_row)

    @property
    def are_enough(self) -> bool:
        """Whether there are enough units to estimate a variance."""
        return self.n_units >= (2 if self.are_rows else FEWEST_GROUPS)

    def take(self, rows: Array) -> "Units":
        of_row, distinct = pd.factorize(self.of_row[rows])
        return self._replace(of_row=of_row, n_units=len(distinct))

    def pooled(self) -> "Units":
        """The units bundled into fewer, which are still independent and far quicker to draw."""
        return Units(self.of_row % _MOST_UNITS, min(self.n_units, _MOST_UNITS))

    def count(self, rows: Array) -> int:
        """How many units have any of the rows in this mask."""
        return int(np.count_nonzero(self.totals(rows)))

    def totals(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, self.n_units)

    def draws(self, n_draws: int, rng: np.random.Generator) -> Array:
        """Units x draws: how often each unit is drawn."""
        drawn = rng.integers(self.n_units, size=(self.n_units, n_draws))
        cells = drawn * n_draws + np.arange(n_draws)
        counts = np.bincount(cells.ravel(), minlength=self.n_units * n_draws)
        return counts.reshape(self.n_units, n_draws).astype(float)
