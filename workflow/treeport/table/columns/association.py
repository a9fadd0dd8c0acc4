"""Whether the outcome differs between groups of rows by more than chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats


class Outcomes(NamedTuple):
    values: NDArray[np.float64]  # for every row: its class's index, or its number
    has_classes: bool

    def take(self, rows: NDArray[np.intp]) -> "Outcomes":
        return self._replace(values=self.values[rows])

    def p_value(self, rows: NDArray[np.intp], groups: NDArray[np.integer]) -> float:
        """By chi-square for classes and Kruskal-Wallis for numbers. Each row has one group."""
        values = self.values[rows]
        if not len(rows) or np.ptp(values) == 0 or groups.min() == groups.max():
            return 1.0
        if self.has_classes:
            table = stats.contingency.crosstab(groups, values).count
            return float(stats.chi2_contingency(table).pvalue)
        samples = (values[groups == group] for group in np.unique(groups))
        return float(stats.kruskal(*samples).pvalue)
