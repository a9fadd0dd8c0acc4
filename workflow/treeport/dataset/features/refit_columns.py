"""How a refitted model's columns differ, since the test rows may complete a calendar's cycle."""

from dataclasses import dataclass, replace

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.date_parts import DatePart, numbered
from treeport.trees.compiled import Array


@dataclass(frozen=True)
class RefitColumns:
    parts: tuple[DatePart, ...] = ()  # that only the refitted model gets
    raw_dates: tuple[str, ...] = ()  # that it then does without

    def applied(self, cleaning: Cleaning, values: Array) -> tuple[Cleaning, Array]:
        """The cleaning and the rows' values, with the new columns after the others."""
        if not self.parts:
            return cleaning, values
        columns = cleaning.columns
        added = [numbered(part.part, values[:, columns.index(part.of)]) for part in self.parts]
        cleaning = replace(
            cleaning,
            columns=(*columns, *(part.column for part in self.parts)),
            plain=(*cleaning.plain, *range(len(columns), len(columns) + len(added))),
            derived=(*cleaning.derived, *self.parts),
        )
        return cleaning.without(self.raw_dates), np.column_stack([values, *added])
