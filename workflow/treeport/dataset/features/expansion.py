"""`clean.expand`: finds the columns that lie inside dates, codes and short text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.cleaning import Derived
from treeport.cleaning.code_parts import CodePart, Unit
from treeport.cleaning.date_parts import DatePart
from treeport.cleaning.derivation import SourceTable
from treeport.dataset.features.leak_checks import Finding
from treeport.dataset.features.word_selection import select_words
from treeport.dataset.quick_model import tree_outputs
from treeport.dataset.rows.timestamps import is_time_of_day
from treeport.dataset.splitter import Splitter
from treeport.scores.metrics import score_once
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.columns.infer import TypedColumn
from treeport.table.rows.cells import cell_codes, is_text
from treeport.table.text import column_names as names
from treeport.table.text.unspaced import is_unspaced
from treeport.trees.compiled import Array
from treeport.trees.encode import encode

_SAMPLE = 5000
_MANY_LEVELS = 30  # a category with more may be a code, and a part may have no more
_FEWEST_ROWS = 20
_MEMORISED = 0.1  # of AUC or R2


def _has_words(texts: pa.Array) -> bool:
    has_spaces = pc.mean(pc.match_substring(texts, " ")).as_py() > 0.5
    return bool(has_spaces) or is_unspaced(texts[:100].to_pylist())


def is_event_date(column: Column) -> bool:
    """Whether it says when something happened, unlike a date of birth."""
    return column.kind == DATE and not names.names_an_attribute_date(column.name)


class Expansion:
    """Proposes derived columns for each column, from the training rows alone."""

    def __init__(self, source: SourceTable, train: Array, outcomes: Outcomes) -> None:
        self._source, self._train, self._outcomes = source, train, outcomes

    def _is_memorised(self, rows: Array, numbers: Values) -> bool:
        """Whether a number predicts only the rows of values it has seen, as a subject's does."""
        target = self._outcomes.values[rows]
        n_classes = int(target.max()) + 1 if self._outcomes.has_classes else 0
        if np.ptp(target) == 0:
            return False
        data = encode(numbers[:, None], np.zeros(1), target, n_classes)
        splitter = Splitter(len(rows))
        seen, unseen = (
            score_once("auc" if n_classes else "r2", target, tree_outputs(data, folds, depth=30))
            for folds in (splitter.folds(3, 0), splitter._replace(groups=numbers).folds(3, 0))
        )
        return seen - max(unseen, 0.5 if n_classes else 0) > _MEMORISED

    def _is_usable(self, part: CodePart, rows: Array, codes: pa.Array) -> bool:
        """A part must repeat, and must not be the code's identifier over again."""
        cells = part.cut(codes)
        has_it = cells.is_valid()
        rows, cells, codes = rows[np.asarray(has_it)], cells.drop_null(), codes.filter(has_it)
        n_values, n_codes = len(cells.unique()), len(codes.unique())
        is_identifier = names.named_as_id(part.of) or names.names_a_subject(part.of)
        most_values = n_codes * (0.1 if is_identifier else 0.8)
        if len(rows) < _FEWEST_ROWS or not 1 < n_values <= most_values:
            return False
        if n_values <= min(_MANY_LEVELS, len(rows) / 5):
            # What an identifier is made of is seldom about its subject, so it must show that.
            return not is_identifier or self._outcomes.p_value(rows, cell_codes(cells)) < 0.001
        numbers = self._source.parser.numbers(cells)
        if is_identifier or np.isnan(numbers).mean() > 0.02:
            return False
        return not self._is_memorised(rows[~np.isnan(numbers)], numbers[~np.isnan(numbers)])

    def _of_text(self, name: str, with_words: bool) -> Iterator[Derived]:
        text = self._source.text(name)
        filled = self._train[np.asarray(text.is_valid())[self._train]]
        rows = filled[:: 1 + len(filled) // _SAMPLE]
        codes, has_parts = text.take(rows), False
        for whole, *pieces in CodePart.learn(name, codes):
            usable = [whole] if self._is_usable(whole, rows, codes) else []
            usable = usable or [piece for piece in pieces if self._is_usable(piece, rows, codes)]
            has_parts = has_parts or bool(usable)
            yield from usable
        if with_words and (not has_parts or _has_words(codes)):
            yield from select_words(name, text, filled, self._outcomes)

    def of(self, typed: TypedColumn, finding: Finding | None) -> Iterator[Derived]:
        """`finding` says why the column itself is left out. Nothing is made from a leak."""
        column = typed.column
        if finding and not finding.is_too_varied:
            return
        if is_event_date(column) or is_time_of_day(typed):
            seen = typed.values[self._train]
            yield from DatePart.learn(column, typed.values, self._train, self._outcomes, seen)
        yield from Unit.learn(column)
        if column.has_levels and is_text(self._source.cells[column.name]):
            has_digits = [any(map(str.isdigit, level)) for level in column.levels[:100]]
            if finding or (np.mean(has_digits) > 0.8 and len(column.levels) > _MANY_LEVELS):
                is_prose = bool(finding) and not names.named_as_id(column.name)
                yield from self._of_text(column.name, is_prose)
