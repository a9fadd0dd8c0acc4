"""The base class of transforms, which are learned from training rows and change one column."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from msgspec import Meta, Struct

from treeport.table.columns.column import Column, Values

Index = Annotated[int, Meta(ge=0)]
Columns = Sequence[Column]


class Transform(Struct, frozen=True, tag_field="transform", tag=str.lower):
    """A cleaning step. Its fields hold its settings and, after `learn`, what it learned.

    They are saved with the model. Columns are given by their index in `columns`.
    """

    column: Index

    @property
    def reads(self) -> list[int]:
        return [self.column]

    def learn(self, values: Values, columns: Columns) -> Self | None:
        """A copy that has learned from these training rows, or None if it has nothing to do."""
        raise NotImplementedError

    def apply(self, values: Values) -> Values:
        """Its column's new values in these rows."""
        raise NotImplementedError

    def to_sql(self, columns: Columns, values: Mapping[int, str]) -> str:
        """Its column afterwards in portable SQL, given the SQL of the columns that it reads."""
        return values[self.column]

    def describe(self, columns: Columns) -> str:
        """A sentence for the report."""
        raise NotImplementedError

    def changed(self, column: Column) -> Column:
        """Its column's description afterwards."""
        return column

    def without(self, gone: set[int]) -> Self:
        """The transform, not yet learned, if it may not read these columns."""
        return self

    def is_valid(self, columns: Columns) -> bool:
        """Whether a transform that was read from a file suits these columns."""
        return max(self.reads) < len(columns)
