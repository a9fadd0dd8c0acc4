"""The size of a table, on which the default hyperparameters and folds depend."""

from typing import NamedTuple

LARGE = 10_000  # training rows
MOST_CV_ROWS = 50_000  # a larger table is sampled
_MANY_CELLS = 200_000
_ROWS_IN_ALL_REPEATS = 3000


class TableShape(NamedTuple):
    """All that default hyperparameters and a run's plan may know about the table."""

    n_rows: int  # to train on
    n_columns: int
    n_classes: int

    @property
    def cv_rows(self) -> int:
        return min(self.n_rows, MOST_CV_ROWS)

    def search_folds(self, asked: int | None) -> int:
        return asked or (10 if self.n_rows <= LARGE else 5)

    def cv_repeats(self, asked: int | None) -> int:
        """Repeats average out the luck of the folds, of which more rows leave less."""
        if self.n_rows * self.n_columns * max(self.n_classes - 1, 1) > _MANY_CELLS:
            return asked or 1
        return asked or min(max(_ROWS_IN_ALL_REPEATS // self.n_rows, 1), 3)
