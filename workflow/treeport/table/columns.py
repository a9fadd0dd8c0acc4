"""What a column means, and how cells become the engine's numbers under that meaning."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from treeport.errors import InputError
from treeport.table.cells import Cells, missing_words
from treeport.table.dates import date_text, read_dates
from treeport.table.files import cell_text
from treeport.table.names import sort_key, tidy, truth_key, value_key
from treeport.table.numbers import decimal_mark, read_numbers
from treeport.trees.nodes import UNSEEN

ColumnKind = Literal["number", "category", "boolean", "date"]
NUMBER: Final = "number"
CATEGORY: Final = "category"
BOOLEAN: Final = "boolean"
DATE: Final = "date"
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    levels: tuple[str, ...] = ()  # categories in their commonest spelling, sorted
    whole: bool = False  # whole numbers, or whole days
    day_first: bool | None = None
    has_missing: bool = False  # whether the training rows had any

    @property
    def has_levels(self) -> bool:
        return self.kind in (CATEGORY, BOOLEAN)

    @property
    def key(self) -> Callable[[object], str]:
        return truth_key if self.kind == BOOLEAN else value_key

    @cached_property
    def codes(self) -> dict[str, int]:
        return {self.key(level): code for code, level in enumerate(self.levels)}

    def text(self, value: float, digits: int = 6) -> str:
        """A value in the user's terms."""
        if np.isnan(value):
            return "missing"
        if self.has_levels:
            return self.levels[int(value)] if value < len(self.levels) else "a new value"
        if self.kind == DATE:
            return date_text(value, not self.whole)
        if abs(value) < 1e15:  # digits before the point are never rounded away
            digits = max(digits, len(str(int(abs(value)))) + (value % 1 == 0.5))
        return cell_text(float(f"{value:.{digits}g}") + 0.0)


class Distinct:
    """A column's distinct cells as text, and which of them each row holds (-1 if missing)."""

    def __init__(self, column: pa.Array) -> None:
        encoded = column.dictionary_encode()
        self.texts = [cell_text(cell) for cell in encoded.dictionary.to_pylist()]
        self.of_row = np.asarray(encoded.indices.fill_null(-1))

    def levels(
        self, rows: NDArray[np.intp], key: Callable[[object], str] = value_key
    ) -> tuple[str, ...]:
        """The categories of these rows."""
        counts = np.bincount(self.of_row[rows] + 1, minlength=len(self.texts) + 1)[1:]
        spellings: dict[str, str] = {}
        for _, text in sorted((-counts[i], self.texts[i]) for i in np.flatnonzero(counts)):
            spellings.setdefault(key(text), tidy(text))
        return tuple(spellings[one] for one in sorted(spellings, key=sort_key))

    def values(self, column: Column) -> Values:
        codes = [column.codes.get(column.key(text), UNSEEN) for text in self.texts]
        return np.array([*codes, np.nan])[self.of_row]


def identities(column: pa.Array) -> NDArray[np.intp]:
    """A number for each row, equal where the cells mean the same. Missing values get -1."""
    distinct = Distinct(column)
    keys = np.array([value_key(text) for text in distinct.texts], object)
    return np.append(pd.factorize(keys)[0], -1)[distinct.of_row]


class Parser:
    """Reads the cells of one file, and keeps count of those that it could not place."""

    def __init__(self, source: str, options: dict[str, Any], usual_mark: str | None = None) -> None:
        self.source, self.options, self.missing = source, options, missing_words(options)
        self.mark: str | None = options.get("decimal")
        self._usual_mark, self._separator = usual_mark, ""
        self._day_first: dict[str, bool | None] = {}
        self.new_values: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()

    def look_at(self, cells: Cells) -> None:
        self.mark = self.mark or decimal_mark(cells.columns.values())
        self._separator = cells.separator

    def numbers(self, column: pa.Array) -> tuple[Values, str | None]:
        """The values, and what to ask if they turn out to be needed."""
        # Semicolons hint at decimal commas, and commas at points. The training file's mark holds
        # unless this file hints at the other.
        hint, usual = {";": ",", ",": "."}.get(self._separator), self._usual_mark
        mark = self.mark or (usual if hint in (None, usual) else None)
        doubt_points = hint == "," and usual != "."
        values, unclear = read_numbers(column, mark, "decimal" in self.options, doubt_points)
        advice = 'Set `read.decimal` (or --decimal) to the decimal mark of this file, "." or ",".'
        return values, unclear and f"{unclear!r} can be read in two ways. {advice}"

    def dates(
        self, name: str, column: pa.Array, usual: bool | None = None
    ) -> tuple[Values, str | None]:
        assumed = self._day_first.get(name, self.options.get("day_first", usual))
        values, shown, question = read_dates(column, assumed)
        if shown is not None and self._day_first.get(name) not in (None, shown):
            return (
                values,
                "later rows show another order of day and month. Write dates as 2024-01-31.",
            )
        self._day_first[name] = assumed if shown is None else shown
        return values, question

    def day_first(self, name: str) -> bool | None:
        return self._day_first.get(name)

    def ask(self, name: str, question: str | None) -> None:
        if question:
            raise InputError(f"In column {name!r} of {self.source}, {question}")

    def values(self, column: Column, cells: pa.Array) -> Values:
        if column.has_levels:
            values = Distinct(cells).values(column)
            self.new_values[column.name] += int(np.count_nonzero(values == UNSEEN))
            return values
        if column.kind == DATE:
            values, question = self.dates(column.name, cells, column.day_first)
        else:
            values, question = self.numbers(cells)
            if column.whole and np.count_nonzero(np.isnan(values)) > cells.null_count:
                truths = Distinct(cells).values(Column("", BOOLEAN, ("false", "true")))
                values = np.where(np.isnan(values) & (truths != UNSEEN), truths, values)
        self.ask(column.name, question)
        self.strays[column.name] += int(np.count_nonzero(np.isnan(values))) - cells.null_count
        return values

    def matrix(self, columns: Sequence[Column], cells: Sequence[pa.Array]) -> Values:
        return np.column_stack(list(map(self.values, columns, cells)))

    def warnings(self) -> list[str]:
        notes = []
        for counts, what in (
            (self.new_values, "categories that training never saw"),
            (self.strays, "cells that are no number or date, taken as missing"),
        ):
            found = ", ".join(f"{count:,} in {name}" for name, count in counts.items() if count)
            notes += [f"{self.source} has {what}: {found}."] * bool(found)
        return notes
