"""The parts of a code, such as B, 12 and P in B/12/P or C and 85 in C85; and a number's unit."""

import re
import string
from collections.abc import Iterator
from typing import Annotated, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta

from treeport.cleaning.derivation import SourceTable, TextDerivation
from treeport.cleaning.sql_text import (
    DIGITS,
    SqlSource,
    SqlValue,
    after,
    case,
    first_run,
    fits,
    last_run,
    sql_text,
    up_to,
)
from treeport.table.columns.column import Column
from treeport.table.values.units import unit_of_cells

Piece = Literal["all", "letters", "number", "ending"]
_SEPARATORS = "/-_|:#.@, "
_MOST_PARTS = 6
_USUAL = 0.8  # of the cells
_LETTERS = string.ascii_letters
_PIECES = {
    "letters": (r"^(?P<piece>[A-Za-z]+)", "first letters of {}"),
    "number": (r"^[A-Za-z]*(?P<piece>\d+)", "number in {}"),
    "ending": (r"(?P<piece>[A-Za-z]+)$", "last letters of {}"),
}


def _separator(sample: pa.Array) -> tuple[str, int]:
    """The mark that divides nearly all cells into the same number of parts, and that number."""
    for mark in _SEPARATORS:
        counts = np.bincount(np.asarray(pc.count_substring(pc.utf8_trim(sample, mark), mark)))
        if 0 < counts.argmax() < _MOST_PARTS and counts.max() >= _USUAL * len(sample):
            return mark, int(counts.argmax()) + 1
    return "", 1


def number_and_unit(row: SqlSource, name: str, text: str) -> tuple[str, str]:
    """SQL for the two parts of a text such as 70 kg. Without a number, the unit is NULL."""
    rest = row.let(f"{name} rest", f"trim_start({text}, '{DIGITS}-+−$€£.,')")
    number = f"SUBSTRING({text}, 1, n_characters({text}) - n_characters({rest}))"
    number = row.let(f"{name} amount", number)
    is_sound = f"{fits(number, '[0-9]*', '[+−$€£-][0-9]*')} AND NOT {fits(number, '?*[^0-9.,]*')}"
    unit = case([(fits(rest, " *"), after(rest, 1))], rest)
    return number, row.let(f"{name} unit", case([(is_sound, f"NULLIF({unit}, '')")]))


class CodePart(TextDerivation, frozen=True):
    separator: Annotated[str, Meta(max_length=1)]  # empty if the code is not divided
    index: Annotated[int, Meta(ge=0, lt=_MOST_PARTS)]
    piece: Piece

    @classmethod
    def learn(cls, of: str, sample: pa.Array) -> Iterator[list[Self]]:
        """For each part: the part itself, and then its pieces, for use if it does not repeat."""
        separator, n_parts = _separator(sample)
        for index in range(n_parts):
            name = f"part {index + 1} of {of}" if separator else of
            whole = cls(name, of, separator, index, "all")
            cells = whole.cut(sample).drop_null()
            has_digits = pc.mean(pc.match_substring_regex(cells, r"\d")).as_py() or 0
            pieces: list[Piece] = ["letters", "number", "ending"] if has_digits >= _USUAL else []
            names = {piece: _PIECES[piece][1].format(name) for piece in pieces}
            yield [whole, *(cls(names[piece], of, separator, index, piece) for piece in pieces)]

    def cut(self, text: pa.Array) -> pa.Array:
        if self.separator:
            mark = re.escape(self.separator)
            pattern = rf"^(?:[^{mark}]*{mark}){{{self.index}}}(?P<part>[^{mark}]*)"
            text = pc.utf8_trim(pc.extract_regex(text, pattern).flatten()[0], " ")
        if self.piece != "all":
            text = pc.extract_regex(text, _PIECES[self.piece][0]).flatten()[0]
        return pc.if_else(pc.equal(text, ""), None, text)

    def apply(self, source: SourceTable) -> pa.Array:
        return self.cut(source.text(self.of))

    def to_sql(self, row: SqlSource) -> SqlValue:
        part = row.text(self.of)
        if self.separator:
            for _ in range(self.index):
                position = f"NULLIF(STR_POSITION({part}, {sql_text(self.separator)}), 0)"
                part = row.let(f"{self.of} rest", after(part, position))
            part = row.let(f"{self.of} part", f"trim_both({up_to(part, self.separator)}, ' ')")
        if self.piece == "letters":
            part = first_run(part, _LETTERS)
        elif self.piece == "number":
            rest = row.let(f"{self.of} rest", f"trim_start({part}, {sql_text(_LETTERS)})")
            part = first_run(rest, DIGITS)
        elif self.piece == "ending":
            part = last_run(part, _LETTERS)
        return SqlValue(f"NULLIF({part}, '')")


class Unit(TextDerivation, frozen=True):
    """Each cell's unit, in a column of numbers that has several units."""

    @classmethod
    def learn(cls, of: Column) -> Iterator[Self]:
        if len(of.units) > 1:
            yield cls(f"unit of {of.name}", of.name)

    def apply(self, source: SourceTable) -> pa.Array:
        return unit_of_cells(source.text(self.of))

    def to_sql(self, row: SqlSource) -> SqlValue:
        unit = number_and_unit(row, self.of, row.text(self.of))[1]
        stem = row.let(f"{self.of} stem", f"trim_end(trim_end({unit}, '.'), '23')")
        is_unit = (
            f"{fits(stem, '[A-Za-z°µ]*')} AND NOT {fits(stem, '*[^A-Za-z°µ/²³]*')} "
            f"AND n_characters({stem}) <= 12 AND NOT {fits(unit, '*..', '*[23][23]*')}"
        )
        row.give_up(self.of, f"NOT ({is_unit}) AND {fits(unit, '*[^ -~]*')}")
        return SqlValue(case([(is_unit, unit)]))
