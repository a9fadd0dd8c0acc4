"""One-hot encoding: a 0/1 column for each category that the training rows have.

Rules and SQL test the category itself, so in a query the column stays as it is.
"""

from typing import Self

import numpy as np
from msgspec import structs

from treeport.cleaning.transform import Columns, Index, Transform
from treeport.table.columns.column import Values


class Dummies(Transform, frozen=True):
    levels: tuple[Index, ...] = ()

    def learn(self, values: Values, columns: Columns) -> Self:
        codes = values[:, self.column]
        known = codes[codes < len(columns[self.column].levels)].astype(np.intp)
        present = np.flatnonzero(np.bincount(known, minlength=1)).tolist()
        return structs.replace(self, levels=tuple(present or [0]))

    def apply(self, values: Values) -> Values:
        return values[:, self.column, None] == np.array(self.levels)

    def describe(self, columns: Columns) -> str:
        return f"The models see one 0/1 column for each category of {columns[self.column].name}."

    def is_valid(self, columns: Columns) -> bool:
        if not super().is_valid(columns) or not self.levels:
            return False
        return max(self.levels) < len(columns[self.column].levels)
