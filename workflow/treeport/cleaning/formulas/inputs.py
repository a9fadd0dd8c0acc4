"""How a formula reads a column of the table: as the model does, or as the text of its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.formulas import dates
from treeport.cleaning.formulas.terms import (
    ARROW,
    BOOLEAN,
    DATE,
    NULL,
    NUMBER,
    TEXT,
    Operation,
    Scope,
    Type,
    by_distinct,
    numbers,
)
from treeport.cleaning.formulas.text import number_text
from treeport.cleaning.sql_text import case, fits, sql_list
from treeport.table.columns import column as columns
from treeport.table.columns.column import Column, Values
from treeport.table.text.names import truth_key

_HUGE = 1e300  # engines disagree about sums that overflow


class Input(Struct, frozen=True):
    # Its levels are only the spellings that are kept apart, so a list of names is never saved.
    column: Column
    type: Type  # "null" if the training rows had nothing in it
    has_numbers: bool = False  # whether its categories are all numbers

    @classmethod
    def learn(cls, column: Column, trained: Values, source: SourceTable) -> Self:
        if np.isnan(trained).all():
            return cls(replace(column, levels=()), NULL)
        if not column.has_levels:
            return cls(column, DATE if column.kind == columns.DATE else NUMBER)
        levels = pa.array(column.levels, ARROW[TEXT])
        has_numbers = not any(
            np.isnan(source.parser.numbers(texts)).any() for texts in (levels[:9], levels)
        )
        are_truths = not has_numbers and all(
            truth_key(level) in ("true", "false") for level in column.levels
        )
        n_spellings = Counter(map(column.key, column.levels))
        apart = tuple(level for level in column.levels if n_spellings[column.key(level)] > 1)
        kind = columns.BOOLEAN if are_truths else column.kind
        column = replace(column, kind=kind, levels=apart)
        return cls(column, BOOLEAN if are_truths else TEXT, has_numbers)

    @property
    def typed(self) -> Column:
        """The column whose values are its numbers or dates."""
        raw = self.column
        return Column(raw.name, NUMBER, missing_codes=raw.missing_codes) if raw.has_levels else raw

    def read(self, source: SourceTable, wanted: Type) -> pa.Array:
        column, cells = self.column, source.cells[self.column.name]
        if wanted == DATE:
            step = column.step if column.whole else 1
            return numbers(dates.in_range(source.values(column) // step * step))
        if wanted == NUMBER and column.has_levels:
            return numbers(self.typed.settled(source.parser.numbers(cells)))
        if wanted == NUMBER:
            return numbers(source.values(column))
        text = number_text(cells) if pa.types.is_floating(cells.type) else source.text(column.name)
        if self._is_numeric:  # one file has 3 where another has 3.0
            text = pc.replace_substring_regex(text, r"\.0$", "")
        return pc.if_else(pc.is_in(text, pa.array(column.missing_codes, ARROW[TEXT])), None, text)

    @property
    def _is_numeric(self) -> bool:
        return self.type == NUMBER or self.has_numbers

    def to_sql(self, scope: Scope, wanted: Type) -> str:
        column, row = self.column, scope.row
        if wanted == DATE:
            step = column.step if column.whole else 1
            return dates.in_range_sql(f"FLOOR({row.value(column)} / {step}) * {step}")
        if wanted == NUMBER:
            number = row.value(self.typed)
            row.give_up(column.name, f"ABS({number}) > {_HUGE}")
            return case([(f"ABS({number}) <= {_HUGE}", number)])
        text = row.text(column.name)
        if self._is_numeric:
            whole = f"SUBSTRING({text}, 1, n_characters({text}) - 2)"
            text = scope.let(case([(fits(text, "*.0"), whole)], text))
        if column.missing_codes:
            text = case([(f"NOT {text} IN {sql_list(column.missing_codes)}", text)])
        return text

    def matching(self, categories: Sequence[str]) -> Operation:
        """Whether its text means one of these, as a cell means a category."""
        exact = [text for text in categories if text in self.column.levels]
        loose = replace(self.column, levels=tuple(text for text in categories if text not in exact))

        def compute(text: pa.Array) -> pa.Array:
            def answer(cell: str) -> str:
                return str(cell in exact or loose.code_of(cell) < len(loose.levels))

            return pc.equal(by_distinct(text, answer), "True")

        def sql(scope: Scope, text: str) -> str:
            tests = [f"{text} IN {sql_list(exact)}"] if exact else []
            if loose.levels:
                tests.append(scope.row.is_among(scope.name, text, replace(loose, missing_codes=())))
            return f"flag({' OR '.join(tests)})"

        return Operation((TEXT,), BOOLEAN, compute, sql, in_steps=True)
