"""The base classes of derived columns, and the table that they are computed from."""

from collections.abc import Mapping

import pyarrow as pa
from msgspec import Struct

from treeport.cleaning.sql_text import SqlSource, SqlValue
from treeport.table.columns.column import Column, Values
from treeport.table.columns.parser import Parser
from treeport.wording import joined


class SourceTable:
    """A table's cells by column, to which derived columns are added in turn."""

    def __init__(self, cells: Mapping[str, pa.Array], parser: Parser) -> None:
        self.cells, self.parser = dict(cells), parser
        self.parsed: dict[Column, Values] = {}

    def values(self, column: Column) -> Values:
        """Numbers, seconds since 1970 or categories' codes. Each column is parsed once."""
        if column not in self.parsed:
            self.parsed[column] = self.parser.values(column, self.cells[column.name])
        return self.parsed[column]

    def text(self, name: str) -> pa.Array:
        return self.cells[name].cast(pa.large_string())


class Derivation(Struct, frozen=True, tag_field="derivation", tag=str.lower):
    """A new column, computed row by row from others. Its fields are saved with the model.

    Its cells are then typed, checked for leaks and cleaned like those of the file's own columns.
    Each kind has a `learn` that makes its instances from training rows or from the config.
    """

    name: str

    @property
    def reads(self) -> list[str]:
        """Columns of the file, or derived ones that come earlier."""
        raise NotImplementedError

    @property
    def typed_inputs(self) -> list[Column]:
        """The columns that it reads as numbers, dates or categories, not as bare text."""
        return []

    @property
    def column(self) -> Column | None:
        """Its type, if that is known beforehand. Otherwise it is inferred from its cells."""
        return None

    @property
    def origin(self) -> str:
        """How the data profile says that it was made."""
        return f"made from {joined(self.reads)}"

    def apply(self, source: SourceTable) -> pa.Array:
        """Its cells: text as large strings, and null where a value is missing."""
        raise NotImplementedError

    def to_sql(self, row: SqlSource) -> SqlValue:
        """Its cells in portable SQL."""
        raise NotImplementedError


class TextDerivation(Derivation, frozen=True):
    """A column that is made from the text of one other."""

    of: str

    @property
    def reads(self) -> list[str]:
        return [self.of]
