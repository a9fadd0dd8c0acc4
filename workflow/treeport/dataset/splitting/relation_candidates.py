"""The columns that might relate a table's rows: those that name a subject, or give a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.timestamps import read_timestamps
from treeport.dataset.splitting.periods import FILLED, PeriodSearch
from treeport.table.columns.column import DATE
from treeport.table.columns.spellings import value_codes
from treeport.table.rows.cells import cell_codes
from treeport.table.text import column_names as names
from treeport.table.values.dates import looks_like_dates
from treeport.trees.compiled import Array
from treeport.wording import joined

FEWEST_SUBJECTS = 20  # values of a column, such as stores, for it to be tried as a group
_FEWEST_MOMENTS = 8  # values of a column, for it to be tried as the time
_SAMPLE_CELLS = 1_000_000


class RelationCandidate(NamedTuple):
    """A column that may have to serve as `split.group` or `split.time`."""

    name: str
    values: Array  # each row's subject (-1 for none), or its time (NaN for none)
    why: str
    time_columns: tuple[str, ...] = ()
    is_identifier: bool = False
    # It determines only the target, as a category that gives the outcome away does. It is a
    # subject only if the other columns tell its values apart.
    may_be_a_category: bool = False

    @property
    def is_time(self) -> bool:
        return bool(self.time_columns)


def _time_column(name: str, table: DataTable, sample: pa.Array) -> RelationCandidate | None:
    """A date says when its row happened, unless its name makes it an attribute or it is a year."""
    may_be_one = looks_like_dates(sample) or names.names_a_moment(name)
    if not may_be_one or names.names_an_attribute_date(name):
        return None
    typed = read_timestamps(name, table.cells, table.parser)
    known = typed.values[~np.isnan(typed.values)]
    moments = np.unique(known)
    if typed.column.has_levels or typed.question:
        return None
    if len(moments) < _FEWEST_MOMENTS or len(known) < FILLED * len(typed.values):
        return None
    if typed.column.kind == DATE:
        seconds = moments.astype("int64").astype("datetime64[s]")
        is_time = bool(np.any(seconds != seconds.astype("datetime64[Y]")))
    else:
        is_year = typed.column.whole and moments[0] >= 1000 and moments[-1] < 3000
        is_time = names.names_a_date(name) and not is_year
    why = f"{name} says when each row happened"
    return RelationCandidate(name, typed.values, why, (name,)) if is_time else None


def _pairs(codes: Array, most: int) -> Array:
    """2 x pairs of rows that have the same code, spread over all the codes."""
    order = np.argsort(codes, kind="stable")
    indices = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0))
    indices = indices[:: 1 + len(indices) // most]
    return np.stack([order[indices], order[indices + 1]])


class _Sample:
    """Some rows, with every cell as a code, to see which columns determine which."""

    def __init__(self, table: DataTable, originals: Array) -> None:
        self.table, self.names = table, list(table.cells.columns)
        n_rows = max(_SAMPLE_CELLS // len(self.names), 1000)
        rows = np.random.default_rng(0).permutation(originals)[:n_rows]
        self.cells = table.cells.take(rows).columns
        self.codes = np.column_stack([cell_codes(column) for column in self.cells.values()])
        self._most_pairs = int(np.clip(2e8 / len(self.names) ** 2, 50, 2000))
        counts = [np.bincount(codes + 1)[1:] for codes in self.codes.T]
        self.n_values = np.array(list(map(len, counts)))
        # The chance that two rows, drawn at random, differ.
        self._variety = np.array([1 - np.square(n / max(n.sum(), 1)).sum() for n in counts])

    def numbers(self, index: int) -> Array:
        return self.table.parser.numbers(self.cells[self.names[index]])

    def holds_numbers(self, index: int) -> bool:
        return bool(np.isnan(self.numbers(index)[self.codes[:, index] >= 0]).mean() < 0.1)

    def determined_by(self, index: int) -> list[int]:
        """The columns that vary in the table, yet all but never within one value of this one."""
        first, second = self.codes[_pairs(self.codes[:, index], self._most_pairs)]
        known = (first >= 0) & (second >= 0)
        changes = np.count_nonzero(known & (first != second), axis=0)
        by_chance = np.count_nonzero(known, axis=0) * self._variety
        is_fixed = (by_chance >= 10) & (changes <= 0.02 * by_chance)
        return [other for other in np.flatnonzero(is_fixed).tolist() if other != index]

    def follows_order(self, other: int, index: int) -> bool:
        """Whether neighbouring numbers have like values in `other`, as a band of ages has."""
        one_of_each = np.unique(self.numbers(index), return_index=True)[1]
        if self.holds_numbers(other):
            values = self.numbers(other)[one_of_each]
            values = values[~np.isnan(values)]
            return np.mean(np.abs(np.diff(values))) < np.mean(np.abs(values - values.mean())) * 0.8
        return np.mean(np.diff(self.codes[one_of_each, other]) != 0) < self._variety[other] / 2


def _looks_like_a_code(numbers: Array) -> bool:
    """Codes are whole, and count up or have one length. Measurements spread as they please."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if not len(distinct) or np.any(distinct % 1) or distinct[0] < 0:
        return False
    return np.ptp(distinct) < 50 * len(distinct) or distinct[-1] < 20 * distinct[0]


def _subject_traits(index: int, sample: _Sample) -> list[str]:
    """The columns which show that this one names a subject, if it does.

    A plain category also determines columns: its other spellings, and broader categories.
    """
    name, fixed = sample.names[index], sample.determined_by(index)
    cells = sample.cells[name]
    if not fixed or names.names_an_attribute(name) or looks_like_dates(cells):
        return []
    if sample.holds_numbers(index):
        if not _looks_like_a_code(sample.numbers(index)):
            return []
        return [sample.names[other] for other in fixed if not sample.follows_order(other, index)]
    traits = [
        other
        for other in fixed
        if sample.holds_numbers(other) or sample.n_values[other] < sample.n_values[index]
    ]
    traits_named = [sample.names[other] for other in traits]
    if any(map(sample.holds_numbers, traits)):  # a category too may have one number, as its price
        is_code = pc.mean(pc.match_substring_regex(cells, r"\d")).as_py() > 0.9
        is_subject = is_code or len(traits) > 1
    else:
        is_subject = all(set(traits) - {other, *sample.determined_by(other)} for other in traits)
    return traits_named if is_subject or sample.table.roles.target in traits_named else []


def _subject_column(index: int, table: DataTable, sample: _Sample) -> RelationCandidate | None:
    name = sample.names[index]
    is_identifier = name == table.roles.id or names.named_as_id(name)
    traits: list[str] = []
    if sample.n_values[index] < FEWEST_SUBJECTS:
        return None
    if is_identifier or names.names_a_subject(name):
        if sample.holds_numbers(index) and np.nanmax(sample.numbers(index) % 1) > 0:
            return None
        why = f"{name} names a subject that has several rows"
    elif traits := _subject_traits(index, sample):
        why = f"rows with the same {name} have the same {joined(traits, most=3)}"
    else:
        return None
    cells = table.cells.columns[name]
    if pc.count_distinct(cells).as_py() == len(cells) - cells.null_count:
        return None
    may_be_a_category = traits == [table.roles.target]
    return RelationCandidate(name, value_codes(cells), why, (), is_identifier, may_be_a_category)


def find_candidates(table: DataTable, originals: Array) -> Iterator[RelationCandidate]:
    """Columns under `clean.drop` count too: dropping one does not make its rows unrelated."""
    sample = _Sample(table, originals)
    for index, name in enumerate(sample.names):
        if name != table.roles.target:
            time = _time_column(name, table, sample.cells[name])
            if candidate := time or _subject_column(index, table, sample):
                yield candidate


def times_in_parts(periods: PeriodSearch) -> Iterator[RelationCandidate]:
    for columns, times in periods.in_parts:
        if len(np.unique(times[~np.isnan(times)])) >= _FEWEST_MOMENTS:
            name, verb = joined(columns), "say" if columns[1:] else "says"
            yield RelationCandidate(name, times, f"{name} {verb} when each row happened", columns)
