"""The parts of a code, such as B, 12 and P in B/12/P or C and 85 in C85; and a number's unit."""

import re
import string
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta

from treeport.cleaning.derivation import Derivation, Source
from treeport.cleaning.sql_text import sql_text
from treeport.table.columns import Column
from treeport.table.units import unit_of_cells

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


def _start(text: str, characters: str) -> str:
    """SQL for the run of these characters with which the text begins."""
    return f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH(LTRIM({text}, {sql_text(characters)})))"


class CodePart(Derivation, frozen=True):
    of: str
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
            yield [
                whole,
                *(cls(_PIECES[one][1].format(name), of, separator, index, one) for one in pieces),
            ]

    @property
    def reads(self) -> list[str]:
        return [self.of]

    def cut(self, text: pa.Array) -> pa.Array:
        if self.separator:
            mark = re.escape(self.separator)
            pattern = rf"^(?:[^{mark}]*{mark}){{{self.index}}}(?P<part>[^{mark}]*)"
            text = pc.utf8_trim(pc.extract_regex(text, pattern).flatten()[0], " ")
        if self.piece != "all":
            text = pc.extract_regex(text, _PIECES[self.piece][0]).flatten()[0]
        return pc.if_else(pc.equal(text, ""), None, text)

    def apply(self, source: Source) -> pa.Array:
        return self.cut(source.text(self.of))

    def to_sql(self, typed: Mapping[str, str], text: Mapping[str, str]) -> str:
        part = text[self.of]
        if self.separator:
            # Each separator becomes a run of spaces longer than the code, so that the parts lie
            # at known places. Nested INSTR calls would double the query with each part.
            width = f"LENGTH({part})"
            spaces = f"REPLACE(HEX(ZEROBLOB({width})), '00', ' ')"
            spread = f"REPLACE({part}, {sql_text(self.separator)}, {spaces})"
            part = f"TRIM(SUBSTR({spread}, {self.index} * {width} + 1, {width}))"
        if self.piece == "letters":
            part = _start(part, _LETTERS)
        elif self.piece == "number":
            part = _start(f"LTRIM({part}, {sql_text(_LETTERS)})", string.digits)
        elif self.piece == "ending":
            part = f"SUBSTR({part}, LENGTH(RTRIM({part}, {sql_text(_LETTERS)})) + 1)"
        return part


class Unit(Derivation, frozen=True):
    """For a column of numbers that has several."""

    of: str

    @classmethod
    def learn(cls, of: Column) -> Iterator[Self]:
        if len(of.units) > 1:
            yield cls(f"unit of {of.name}", of.name)

    @property
    def reads(self) -> list[str]:
        return [self.of]

    def apply(self, source: Source) -> pa.Array:
        return unit_of_cells(source.text(self.of))

    def to_sql(self, typed: Mapping[str, str], text: Mapping[str, str]) -> str:
        cell, number = text[self.of], sql_text(string.digits + "-+−$€£., ")
        return f"NULLIF(LTRIM({cell}, {number}), {cell})"
