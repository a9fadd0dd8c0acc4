"""A text column that gave words, kept so that each fold can choose its own."""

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
        own = {
            one.name for one in cleaning.derived if isinstance(one, Word) and one.of == self.name
        }
        names = {place: cleaning.columns[place].name for place in cleaning.used}
        places = {name: place for place, name in names.items() if name in own}
        barred = {*self.refused, *(own - places.keys())}  # with suspects that are done without
        learning = rows[: len(outcomes.values)]
        filled = np.flatnonzero(self.offsets[learning + 1] > self.offsets[learning])
        texts = self._texts(rows)
        found = select_words(self.name, texts, filled, outcomes, barred) if len(filled) else ()
        chosen = {word.name: word for word in islice(found, len(places))}
        new = (word for name, word in chosen.items() if name not in places)
        for name, place in places.items():
            if name not in chosen:
                word = next(new, None)
                values[:, place] = np.asarray(word.is_in(texts)) if word else 0
