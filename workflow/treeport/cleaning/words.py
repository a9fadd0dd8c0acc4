"""Whether a short text has a word, such as the title in a name."""

import re
import string

import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.derivation import Derivation, Source
from treeport.cleaning.sql_text import Cell, SqlSource, case, fits, one_of, sql_text
from treeport.table.columns.column import CATEGORY, Column

_BREAKS = " \t\r\n.,;:!?()'\"/-_"
BREAK = f"[{re.escape(_BREAKS)}]"
ABSENT, PRESENT = LEVELS = ("absent", "present")


class Word(Derivation, frozen=True):
    of: str
    word: str
    anywhere: bool = False  # whether it counts without a break on either side, as in Chinese

    @property
    def reads(self) -> list[str]:
        return [self.of]

    @property
    def column(self) -> Column:
        return Column(self.name, CATEGORY, LEVELS)

    def is_in(self, texts: pa.Array) -> pa.Array:
        # Only A to Z match in either case, as they do in every SQL engine.
        pattern = "".join(
            f"[{one}{one.upper()}]" if one in string.ascii_lowercase else re.escape(one)
            for one in self.word
        )
        if not self.anywhere:
            pattern = f"(?:^|{BREAK}){pattern}(?:$|{BREAK})"
        return pc.match_substring_regex(texts, pattern).fill_null(False)

    def apply(self, source: Source) -> pa.Array:
        found = self.is_in(source.text(self.of))
        return pa.array(LEVELS, pa.large_string()).take(found.cast(pa.int8()))

    def to_sql(self, row: SqlSource) -> Cell:
        either_case = (
            one + one.upper() if one in string.ascii_lowercase else one for one in self.word
        )
        # At the end, a hyphen makes no range.
        mark = "" if self.anywhere else one_of(_BREAKS.replace("-", "") + "-")
        pattern = f"*{mark}{''.join(map(one_of, either_case))}{mark}*"
        found = fits(f"' ' || {row.text(self.of)} || ' '", pattern)
        return Cell(case([(found, sql_text(PRESENT))], sql_text(ABSENT)))
