"""What a saved model records of the run that made it, for checking later rows."""

from typing import Annotated

from msgspec import Meta, Struct

from treeport.dataset.rows.time_columns import TimeColumns
from treeport.models.fitted.training_summary import TrainingSummary
from treeport.table.columns.column import Column


class Provenance(Struct):
    summary: TrainingSummary
    group: str | None  # the columns that relate its rows
    time: TimeColumns | None
    weight: str | None  # the column that weighs them
    positive: Annotated[int, Meta(ge=0, le=1)] | None
    seed: Annotated[int, Meta(ge=0)]
    fingerprint: str | None = None  # of its training rows
    subject: tuple[str, ...] = ()  # the columns that name a panel's subject

    def fits(self, columns: tuple[Column, ...], target: Column) -> bool:
        """Whether a record that came from a file is sound."""
        has_positive = self.positive is not None
        return self.summary.fits(columns) and has_positive == (len(target.levels) == 2)
