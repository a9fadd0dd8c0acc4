"""Decides from the training rows whether a column holds numbers, dates, booleans or categories."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.errors import listed
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import BOOLEAN, CATEGORY, DATE, NUMBER, Column, Style, Values
from treeport.table.columns.parser import Parser
from treeport.table.columns.spellings import DistinctCells, RowIndices, Spellings, levels_of, merges
from treeport.table.rows.cells import cell_text, is_text
from treeport.table.text.names import TRUTH_PAIRS, truth_key
from treeport.table.values.clocks import AS_WRITTEN, IN_UTC
from treeport.table.values.conventions import are_strays
from treeport.table.values.dates import (
    dates_from_numbers,
    first_year_around,
    looks_like_dates,
    number_date_style,
)
from treeport.table.values.durations import duration_style
from treeport.table.values.missing_codes import find_missing_codes, numbers_among
from treeport.table.values.numbers import are_plain_numbers
from treeport.table.values.units import find_units
from treeport.wording import joined

_FEW_VALUES = 10
_FEW_CODES = 100
_SAMPLE = 2000


class TypedColumn(NamedTuple):
    """A column's type and values, with what the user should know of them."""

    column: Column
    values: Values  # for every row, not just the training rows
    warning: str = ""
    question: str | None = None  # what must be answered before the column can be used
    later_levels: tuple[str, ...] = ()  # those that only test rows have; their codes come last
    note: str = ""  # what was merged or converted, for the profile
    found_codes: tuple[str, ...] = ()  # the missing codes that the config does not name
    strays: pa.Array | None = None  # the cells that are filled, but not of the column's type


def _only_a_few_stray(values: Values, strays: pa.Array) -> bool:
    n_read = int(np.count_nonzero(~np.isnan(values)))
    if are_strays(len(strays), n_read):
        return True
    proportion = len(strays) / (len(strays) + n_read)
    if proportion > 0.1 and (proportion > 0.9 or len(strays.unique()) > _FEW_VALUES):
        return False
    # In 0, 1, 2, 3+ the odd one is a level like the others. Among many numbers it is a slip.
    return len(np.unique(values[~np.isnan(values)])) > _FEW_VALUES


def _examples(cells: pa.Array) -> str:
    return listed(sorted(map(cell_text, cells.unique()[:50].to_pylist())), 3)


def _are_yes_and_no(keys: set[str]) -> bool:
    return any(pair <= keys for pair in TRUTH_PAIRS) and len(set(map(truth_key, keys))) == 2


def _has_leading_zeros(cells: pa.Array) -> bool:
    return pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py()


def _conversion(column: Column) -> str:
    if column.units:
        return f"read as numbers of {joined(column.units, 'or')}"
    if column.is_duration:
        return "read as a duration or a time of day"
    return f"numbers read as dates ({column.style})" if column.style else ""


class TypeInference:
    """Infers types from training rows. Spellings whose `outcomes` differ stay apart."""

    def __init__(
        self,
        parser: Parser,
        train: RowIndices,
        outcomes: Outcomes | None = None,
        expand: bool = True,
    ) -> None:
        self._parser, self._train, self._outcomes, self._expand = parser, train, outcomes, expand
        self._declared = tuple(map(cell_text, numbers_among(parser.missing)))

    def categories(
        self, name: str, cells: pa.Array, style: Style = "", apart: bool = False
    ) -> TypedColumn:
        distinct = DistinctCells(cells, self._declared)
        column = Column(name, CATEGORY, style=style, missing_codes=self._declared)
        spellings = distinct.spellings(self._train, column.key)
        apart = apart or self._spelling_matters(distinct, spellings)
        if not apart and _are_yes_and_no(set(spellings)):
            column = replace(column, kind=BOOLEAN)
            spellings = distinct.spellings(self._train, column.key)
        column = replace(column, levels=levels_of(spellings, apart))
        everywhere = distinct.spellings(slice(None), column.key)
        later = levels_of({key: everywhere[key] for key in everywhere if key not in spellings})
        whole_column = replace(column, levels=column.levels + later)
        values, merged = distinct.values(whole_column), merges(everywhere, whole_column)
        notes = [f"read {joined(merged, most=8)}"] if merged else []
        if len(column.levels) > len(spellings):
            notes.append("spellings are kept apart, since their outcomes differ")
        column = replace(column, has_missing=bool(np.isnan(values[self._train]).any()))
        return TypedColumn(column, values, later_levels=later, note="; ".join(notes))

    def _first_guess(self, name: str, sample: pa.Array, forced: str | None) -> Column:
        if is_text(sample) and are_plain_numbers(sample):
            return Column(name, NUMBER)
        if forced is None and looks_like_dates(sample):
            return Column(name, DATE)
        if self._expand and (style := duration_style(sample)):
            return Column(name, NUMBER, style=style)
        return Column(name, NUMBER, units=find_units(sample) if self._expand else ())

    def _spelling_matters(self, distinct: DistinctCells, spellings: Spellings) -> bool:
        outcomes = self._outcomes
        return bool(outcomes and distinct.spelling_matters(spellings, self._train, outcomes))

    def _as_codes(
        self, name: str, cells: pa.Array, sample: pa.Array, trained: Values
    ) -> TypedColumn | None:
        """The column as categories, if reading it as numbers would lose what its cells say."""
        known = trained[~np.isnan(trained)]
        if not len(sample) or not len(known):
            return None
        is_digits = pc.mean(pc.ascii_is_decimal(sample.cast(pa.large_string()))).as_py() > 0.98
        is_long = is_digits and np.abs(known).max() >= 2**53
        is_padded = is_digits and is_text(sample) and _has_leading_zeros(sample)
        n_values = pc.count_distinct(cells.take(self._train)).as_py() if is_long or is_padded else 0
        if is_long and n_values > len(np.unique(known)):
            return self.categories(name, cells)
        # Codes repeat. What does not is a padded amount, or an identifier either way.
        if is_padded and n_values <= max(len(known) / 2, _FEW_CODES):
            return self.categories(name, cells, "digits")
        sampled = trained[:_SAMPLE][~np.isnan(trained[:_SAMPLE])]
        if len(np.unique(sampled)) < len(sample.unique()) <= _FEW_CODES:  # as with 1.1 and 1.10
            distinct = DistinctCells(cells)
            if self._spelling_matters(distinct, distinct.spellings(self._train)):
                return self.categories(name, cells)
        return None

    def _mixed(
        self, column: Column, cells: pa.Array, trained: Values, strays: pa.Array
    ) -> TypedColumn:
        typed = self.categories(column.name, cells)
        if np.count_nonzero(~np.isnan(trained)) < len(strays) or column.units:
            return typed
        warning = (
            f"{column.name} mixes {column.kind}s with text ({_examples(strays)}), so it is taken "
            "as categories."
        )
        if column.kind == NUMBER:
            warning += " Listing it under clean.numeric would change that."
        return typed._replace(warning=warning)

    def _with_codes(self, column: Column, values: Values) -> tuple[Column, tuple[str, ...]]:
        """The column with its missing codes, and those of them that were not declared."""
        if column.kind != NUMBER or column.is_duration:
            return column, ()
        column = replace(column, missing_codes=self._declared)
        real = numbers_among(self._parser.options.not_missing)
        codes = find_missing_codes(column.settled(values[self._train]))
        found_codes = tuple(cell_text(code) for code in codes if code not in real)
        return replace(column, missing_codes=self._declared + found_codes), found_codes

    def _described(self, column: Column, known: Values) -> Column:
        """`known` are the values of the training rows that have one."""
        whole = bool(np.all(known / column.step == np.floor(known / column.step)))
        return replace(column, whole=whole, has_missing=len(known) < len(self._train))

    def computed(self, name: str, values: Values) -> TypedColumn:
        """A formula's numbers mean what they say: none is a missing code or a date in disguise."""
        trained = values[self._train]
        column = self._described(Column(name, NUMBER), trained[~np.isnan(trained)])
        return TypedColumn(column, values)

    def column(self, name: str, cells: pa.Array, forced: str | None = None) -> TypedColumn:
        train, parser = self._train, self._parser
        if forced == CATEGORY:
            return self.categories(name, cells)
        sample = cells.take(train[:_SAMPLE]).drop_null()
        column = self._first_guess(name, sample, forced)
        is_plain = forced is None and column == Column(name, NUMBER)
        column, raw, question = parser.learn(column, cells, train)
        is_stray = np.isnan(raw) & np.asarray(cells.is_valid())
        trained, trained_strays = raw[train], cells.take(train[is_stray[train]])
        if forced is None and not _only_a_few_stray(trained, trained_strays):
            return self._mixed(column, cells, trained, trained_strays)
        if is_plain and (as_codes := self._as_codes(name, cells, sample, trained)):
            return as_codes

        column, found_codes = self._with_codes(column, raw)
        values = column.settled(raw)
        known = values[train][~np.isnan(values[train])]
        if is_plain and self._expand and (style := number_date_style(name, known)):
            column, values = Column(name, DATE, style=style), dates_from_numbers(values, style)
            known = dates_from_numbers(known, style)
            clock = IN_UTC if style.startswith("unix") else AS_WRITTEN
            column = replace(column, clock=clock, first_year=first_year_around(known))
        column = self._described(column, known)
        notes = [_conversion(column)]
        for code in column.missing_codes:
            if count := np.count_nonzero(raw == float(code)):
                notes.append(f"{code} ({count}) is taken as missing")
        warnings = parser.notes_on(name)
        if len(strays := cells.filter(is_stray)):
            notes.append(f"text that is not a {column.kind} ({len(strays):,}) is taken as missing")
            warnings.append(
                f"{name} holds {column.kind}s, but {len(strays):,} of its cells do not "
                f"({_examples(strays)}). Those count as missing."
            )
        if found_codes:
            warnings.append(
                f"In {name}, {joined(found_codes)} lies far from all other values, and is taken as "
                "missing. If it is a real value, list it under read.not_missing."
            )
        note, warning = "; ".join(filter(None, notes)), " ".join(warnings)
        return TypedColumn(column, values, warning, question, (), note, found_codes, strays)
