"""Whether a short text has a word, such as the title in a name."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.derivation import Derivation, Source
from treeport.cleaning.sql_text import Cell, SqlSource, case, fits, one_of, sql_text
from treeport.table.association import Outcomes
from treeport.table.columns import CATEGORY, Column
from treeport.table.spellings import Rows

_BREAKS = " \t\r\n.,;:!?()'\"/-_"
_BREAK = f"[{re.escape(_BREAKS)}]"
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_FEWEST_ROWS, _RAREST = 10, 0.01
_MOST_TRIED, _MOST_KEPT = 200, 8
_BY_CHANCE = 0.01  # that any word of a column is kept, if none has to do with the outcome
ABSENT, PRESENT = LEVELS = ("absent", "present")


class Word(Derivation, frozen=True):
    of: str
    word: str

    @classmethod
    def learn(cls, of: str, text: pa.Array, rows: Rows, outcomes: Outcomes) -> Iterator[Self]:
        """The frequent words of these rows that most clearly go with the outcome."""
        texts = text.take(rows).to_pylist()
        words = [set(re.split(_BREAK, one[:1000].translate(_TO_LOWER))) for one in texts]
        counts = Counter(word for own in words for word in own if any(map(str.isalpha, word)))
        least = max(_FEWEST_ROWS, _RAREST * len(rows))
        usable = [word for word, count in counts.items() if least <= count <= len(rows) - least]
        tried = sorted(usable, key=lambda word: (-counts[word], word))[:_MOST_TRIED]
        marks = {word: np.array([word in own for own in words], np.int8) for word in tried}
        chances = {word: outcomes.p_value(rows, marks[word]) for word in tried}
        kept: list[str] = []
        for word in sorted(tried, key=chances.__getitem__):
            is_new = not any(np.array_equal(marks[word], marks[other]) for other in kept)
            if chances[word] < _BY_CHANCE / len(tried) and is_new and len(kept) < _MOST_KEPT:
                kept.append(word)
                yield cls(f'word "{word}" in {of}', of, word)

    @property
    def reads(self) -> list[str]:
        return [self.of]

    @property
    def column(self) -> Column:
        return Column(self.name, CATEGORY, LEVELS)

    def apply(self, source: Source) -> pa.Array:
        pattern = f"(^|{_BREAK}){re.escape(self.word)}($|{_BREAK})"
        found = pc.match_substring_regex(pc.ascii_lower(source.text(self.of)), pattern)
        return pa.array(LEVELS, pa.large_string()).take(found.fill_null(False).cast(pa.int8()))

    def to_sql(self, row: SqlSource) -> Cell:
        either_case = (
            one + one.upper() if one in string.ascii_lowercase else one for one in self.word
        )
        mark = one_of(_BREAKS.replace("-", "") + "-")  # at the end, it makes no range
        pattern = f"*{mark}{''.join(map(one_of, either_case))}{mark}*"
        found = fits(f"' ' || {row.text(self.of)} || ' '", pattern)
        return Cell(case([(found, sql_text(PRESENT))], sql_text(ABSENT)))
