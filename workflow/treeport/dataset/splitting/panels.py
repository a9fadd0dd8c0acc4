"""Finds a panel: the same subjects recur across shared periods, about one row for each pair."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import groups_of
from treeport.dataset.splitting.periods import Period, PeriodSearch
from treeport.table.columns.spellings import value_codes
from treeport.table.rows.cells import cell_codes, is_text
from treeport.table.text.column_names import hints_at_id, names_a_subject
from treeport.trees.compiled import Array

_FEWEST_CLASHES = 12  # that chance would give; it then gives none once in 160,000 tables
_ALLOWED = 0.1  # of those clashes, and of the rows
_RECURRING = 0.75  # of the rows share their subject with another, and their period too
_PRESENT = 0.1  # subjects have a row in this part of the periods from their first to their last
_MOST_SAMPLED = 50_000
_MOST_COMBINED = {2: 12, 3: 7}  # columns to choose from, for a subject that takes so many


class Panel(NamedTuple):
    subject: tuple[str, ...]
    period: Period


def combined(codes: Iterable[Array]) -> Array:
    """One code for each combination, or -1 where any is."""
    first, *others = codes
    for other in others:
        pairs = pd.factorize(first.astype(np.int64) * (other.max() + 2) + other)[0]
        first = np.where((first < 0) | (other < 0), -1, pairs)
    return first


def _n_pairs(counts: Array) -> float:
    return float(np.sum(counts * (counts - 1.0))) / 2


def _keeps_apart(subjects: Array, periods: Array) -> bool:
    """Whether a subject's rows share a period far less often than chance would have it.

    This holds in a random sample of a panel's rows too.
    """
    known = (subjects >= 0) & (periods >= 0)
    subjects, periods = subjects[known], periods[known]
    if len(subjects) < max(2, _RECURRING * len(known)):
        return False
    same_subject, same_period = _n_pairs(np.bincount(subjects)), _n_pairs(np.bincount(periods))
    by_chance = same_subject * same_period / _n_pairs(np.array(len(subjects)))
    if by_chance < _FEWEST_CLASHES:
        return False
    clashes = _n_pairs(np.bincount(combined([subjects, periods])))
    return clashes <= _ALLOWED * min(by_chance, len(subjects))


def _recurs(codes: Array) -> bool:
    groups = groups_of(codes)
    return bool(np.mean(np.bincount(groups)[groups] > 1) >= _RECURRING)


def _is_regular(subjects: Array, periods: Array) -> bool:
    """Unlike a log of events, in which each subject has few of the moments."""
    known = (subjects >= 0) & (periods >= 0)
    of_subject = pd.Series(periods[known]).groupby(subjects[known])
    return bool(known.sum() >= _PRESENT * (of_subject.max() - of_subject.min() + 1).sum())


class PanelSearch:
    """`originals` leaves out copied rows, which would clash with their twins."""

    def __init__(self, table: DataTable, originals: Array) -> None:
        self._table, self._originals = table, originals
        self._rows = np.sort(np.random.default_rng(0).permutation(originals)[:_MOST_SAMPLED])
        self.periods = PeriodSearch(table)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """The columns that may name a subject, the likeliest first."""
        roles = self._table.roles
        unfit = {roles.target, roles.weight, *self.periods.about_time}
        unfit.update(roles.time.reads if roles.time else ())
        ranks = {name: self._rank(name) for name in self._table.cells.columns if name not in unfit}
        return dict(sorted(ranks.items(), key=lambda pair: pair[1]))

    @cached_property
    def _codes(self) -> dict[str, Array]:
        """The sample's codes in those of them that vary."""
        columns = self._table.cells.columns
        codes = {name: cell_codes(columns[name].take(self._rows)) for name in self._ranks}
        return {name: codes[name] for name in codes if codes[name].max() > 0}

    def _rank(self, name: str) -> int:
        """0 for names, 1 for identifiers, 2 for other whole numbers, and 3 for measurements."""
        cells = self._table.cells.columns[name].take(self._rows[:: 1 + len(self._rows) // 200])
        numbers = self._table.parser.numbers(cells)
        if is_text(cells) and np.isnan(numbers).all():
            return 0
        if np.any(numbers % 1 > 0):
            return 3
        return 1 if hints_at_id(name) or names_a_subject(name) else 2

    def _subjects(self, n_columns: int) -> Iterator[tuple[str, ...]]:
        if n_columns == 1:
            return ((name,) for name in self._codes)
        names = [name for name in self._codes if self._ranks[name] < 3]
        return combinations(names[: _MOST_COMBINED[n_columns]], n_columns)

    def _subject(self, times: Array, n_columns: int) -> tuple[str, ...] | None:
        periods, columns = pd.factorize(times, sort=True)[0], self._table.cells.columns
        sampled, periods = periods[self._rows], periods[self._originals]
        if not _recurs(periods):
            return None
        for names in self._subjects(n_columns):
            if _keeps_apart(combined(map(self._codes.__getitem__, names)), sampled):
                subjects = combined(value_codes(columns[name]) for name in names)[self._originals]
                is_panel = _keeps_apart(subjects, periods) and _is_regular(subjects, periods)
                if is_panel and _recurs(subjects):
                    return names
        return None

    def _first(self, periods: Sequence[Period], most_columns: int) -> Panel | None:
        for n_columns in range(1, most_columns + 1):
            for period in periods:
                if subject := self._subject(period.times, n_columns):
                    return Panel(subject, period)
        return None

    def subject_over(self, times: Array) -> tuple[str, ...]:
        """The columns that name the subject, if the rows form a panel over these times."""
        panel = self._first([Period((), times)], max(_MOST_COMBINED))
        return panel.subject if panel else ()

    def find(self) -> Panel | None:
        """Of a survey's year and its interviews' dates, the period is the coarser.

        Over a `time` or a `day`, the subject must be one column: the factors of an experiment
        also give one row for each combination.
        """
        dated = sorted(
            self.periods.on_the_calendar, key=lambda period: len(pd.unique(period.times))
        )
        return self._first(dated, max(_MOST_COMBINED)) or self._first(self.periods.counted, 1)
