"""Keeps a text column's cells, so that each cross-validation fold can select its own words."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.words import Word
from treeport.dataset.features.word_selection import select_words
from treeport.table.columns.association import Outcomes
from treeport.trees.compiled import Array


@dataclass(frozen=True)
class WordSource:
    name: str
    utf8: Array  # the texts of the training rows, end to end; a missing one is empty
    offsets: Array
    refused: list[str]  # the columns that `clean.drop` names, or that failed a check

    @classmethod
    def of(cls, name: str, texts: pa.Array, refused: list[str]) -> Self:
        _, offsets, utf8 = texts.cast(pa.large_string()).fill_null("").buffers()
        starts = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
        return cls(name, np.frombuffer(utf8, np.uint8)[: starts[-1]], starts, refused)

    def _texts(self, rows: Array) -> pa.Array:
        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.utf8)
        return pa.LargeStringArray.from_buffers(len(self.offsets) - 1, *buffers).take(rows)

    def choose_again(
        self, cleaning: Cleaning, values: Array, rows: Array, outcomes: Outcomes
    ) -> None:
        """Overwrite this text's word columns in `values`, which holds these training rows.

        The words are chosen from the first of the rows, which are those that `outcomes` covers.
        A word that is chosen again keeps its column, and a column left over is all `absent`.
        """
        words = (derived for derived in cleaning.derived if isinstance(derived, Word))
        earlier = {word.name for word in words if word.of == self.name}
        names = {index: cleaning.columns[index].name for index in cleaning.used}
        indices = {name: index for index, name in names.items() if name in earlier}
        barred = {*self.refused, *(earlier - indices.keys())}  # with suspects that are done without
        learning = rows[: len(outcomes.values)]
        filled = np.flatnonzero(self.offsets[learning + 1] > self.offsets[learning])
        texts = self._texts(rows)
        selected = select_words(self.name, texts, filled, outcomes, barred) if len(filled) else ()
        chosen = {word.name: word for word in islice(selected, len(indices))}
        new = (word for name, word in chosen.items() if name not in indices)
        for name, index in indices.items():
            if name not in chosen:
                word = next(new, None)
                values[:, index] = np.asarray(word.is_in(texts)) if word else 0
