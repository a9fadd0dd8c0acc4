"""A column's distinct cells, and which of them mean the same category."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import Column, Values
from treeport.table.rows.cells import cell_text
from treeport.table.text.names import sort_key, tidy, value_key

RowIndices = NDArray[np.intp]
Spellings = dict[str, Counter[str]]  # by key, each spelling with its rows
_COMMON_ROWS, _COMMON_PART = 5, 0.02  # of the rows that have any of the key's spellings
_BY_CHANCE = 1e-3  # that spellings of one meaning are kept apart for their outcomes


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda text: (-counts[text], text))


def _common(counts: Counter[str]) -> list[str]:
    least = max(_COMMON_ROWS, _COMMON_PART * counts.total())
    return sorted(text for text, count in counts.items() if count >= least)


def levels_of(spellings: Spellings, apart: bool = False) -> tuple[str, ...]:
    """Each category in its commonest spelling or, with `apart`, in all its common ones."""
    levels = []
    for key in sorted(spellings, key=sort_key):
        first = _commonest(spellings[key])
        levels += [first, *(text for text in _common(spellings[key]) if apart and text != first)]
    return tuple(levels)


def merges(spellings: Spellings, column: Column) -> list[str]:
    """In words, the spellings that were taken for another."""
    return [
        f"{text} ({count}) as {column.levels[column.code_of(text)]}"
        for counts in spellings.values()
        if len(counts) > 1
        for text, count in sorted(counts.items())
        if text not in column.levels
    ]


class DistinctCells:
    """A column's distinct cells as text, and which of them each row holds (-1 if missing)."""

    def __init__(self, column: pa.Array, missing_codes: Collection[str] = ()) -> None:
        encoded = column.dictionary_encode()
        self.texts = [tidy(cell_text(cell)) for cell in encoded.dictionary.to_pylist()]
        self.of_row = np.asarray(encoded.indices.fill_null(-1))
        if missing_codes:
            missing = [index for index, key in enumerate(self.keys) if key in missing_codes]
            self.of_row = np.where(np.isin(self.of_row, missing), -1, self.of_row)

    @cached_property
    def keys(self) -> list[str]:
        return list(map(value_key, self.texts))

    def _keys(self, key: Callable[[object], str]) -> list[str]:
        return self.keys if key is value_key else list(map(key, self.texts))

    def spellings(
        self, rows: RowIndices | slice, key: Callable[[object], str] = value_key
    ) -> Spellings:
        counts = np.bincount(self.of_row[rows] + 1, minlength=len(self.texts) + 1)[1:].tolist()
        by_key: Spellings = {}
        for text_key, text, count in zip(self._keys(key), self.texts, counts, strict=True):
            if count:
                by_key.setdefault(text_key, Counter())[text] += count
        return by_key

    def spelling_matters(self, spellings: Spellings, rows: RowIndices, outcomes: Outcomes) -> bool:
        """Whether the outcome clearly differs between common spellings of one key."""
        several = (_common(counts) for counts in spellings.values() if len(counts) > 1)
        rivals = [texts for texts in several if len(texts) > 1]
        for texts in rivals[:100]:
            codes = [texts.index(text) if text in texts else -1 for text in self.texts]
            spelling = np.array([*codes, -1])[self.of_row[rows]]
            has_one = spelling >= 0
            if outcomes.p_value(rows[has_one], spelling[has_one]) < _BY_CHANCE / len(rivals):
                return True
        return False

    def values(self, column: Column) -> Values:
        codes = map(column.code_of, self.texts, self._keys(column.key))
        return np.array([*codes, np.nan], np.float64)[self.of_row]


def value_codes(column: pa.Array) -> NDArray[np.intp]:
    """A number for each row, equal where the cells mean the same. Missing values get -1."""
    distinct = DistinctCells(column)
    return np.append(pd.factorize(np.array(distinct.keys, object))[0], -1)[distinct.of_row]
