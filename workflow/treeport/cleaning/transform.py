"""What every transform of a column offers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from msgspec import Meta, Struct

from treeport.table.columns.column import Column, Values

Place = Annotated[int, Meta(ge=0)]
Columns = Sequence[Column]


class Transform(Struct, frozen=True, tag_field="transform", tag=str.lower):
    """Its fields say what the config asks for and, after `learn`, what was learned.

    They are saved with the model. Columns are given by their place in `columns`.
    """

    column: Place

    @property
    def reads(self) -> list[int]:
        return [self.column]

    def learn(self, values: Values, columns: Columns) -> Self | None:
        """The transform as these training rows settle it, or None if they give it nothing to do."""
        raise NotImplementedError

    def apply(self, values: Values) -> Values:
        """What takes the place of its column in these rows."""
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

    def fits(self, columns: Columns) -> bool:
        """Whether a transform that came from a file is sound."""
        return max(self.reads) < len(columns)
