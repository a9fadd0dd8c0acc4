"""Whether a short text has a word, such as the title in a name."""

import re
import string

import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.derivation import SourceTable, TextDerivation
from treeport.cleaning.sql_text import SqlSource, SqlValue, case, fits, one_of, sql_text
from treeport.table.columns.column import CATEGORY, Column

_BREAKS = " \t\r\n.,;:!?()'\"/-_"
BREAK = f"[{re.escape(_BREAKS)}]"
ABSENT, PRESENT = LEVELS = ("absent", "present")


class Word(TextDerivation, frozen=True):
    word: str
    anywhere: bool = False  # whether it counts without a break on either side, as in Chinese

    @property
    def column(self) -> Column:
        return Column(self.name, CATEGORY, LEVELS)

    @property
    def _cases(self) -> list[str]:
        """What each letter matches. Only A to Z match in either case, as in every SQL engine."""
        return [c + c.upper() if c in string.ascii_lowercase else c for c in self.word]

    def is_in(self, texts: pa.Array) -> pa.Array:
        pattern = "".join(f"[{cases}]" if cases[1:] else re.escape(cases) for cases in self._cases)
        if not self.anywhere:
            pattern = f"(?:^|{BREAK}){pattern}(?:$|{BREAK})"
        return pc.match_substring_regex(texts, pattern).fill_null(False)

    def apply(self, source: SourceTable) -> pa.Array:
        has_word = self.is_in(source.text(self.of))
        return pa.array(LEVELS, pa.large_string()).take(has_word.cast(pa.int8()))

    def to_sql(self, row: SqlSource) -> SqlValue:
        # At the end, a hyphen makes no range.
        mark = "" if self.anywhere else one_of(_BREAKS.replace("-", "") + "-")
        pattern = f"*{mark}{''.join(map(one_of, self._cases))}{mark}*"
        has_word = fits(f"' ' || {row.text(self.of)} || ' '", pattern)
        return SqlValue(case([(has_word, sql_text(PRESENT))], sql_text(ABSENT)))
